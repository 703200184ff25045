// What typed text means: a message, a command, or the start of something to complete.

import type { SlashCommand } from "../api/types";
import { orderOf, ORDERS, type Order } from "../unattended/orders.logic";

/** The commands that the page carries out itself. */
export type Local =
  "handoff" | "fork" | "rewind" | "clone" | "tree" | "export" | "name" | "copy" | "session";

export type Intent =
  | { is: "message"; text: string }
  | { is: "compact"; text: string }
  | { is: "shell"; command: string; shared: boolean }
  | { is: Local; rest: string }
  | { is: "order"; order: Order }
  | { is: "mistake"; why: string };

export interface Slash extends SlashCommand {
  /** What follows the name; in brackets if it can be left out. */
  takes?: string;
  /** It can begin a conversation, although it is no message. */
  early?: boolean;
  /** Makes it a message to the agent. */
  prompt?: (rest: string) => string;
}

const OWN: readonly Slash[] = [
  { name: "compact", description: "Shorten the agent's context" },
  { name: "handoff", takes: "[focus]", description: "Hand the work to a fresh conversation" },
  { name: "export", description: "Download this conversation as Markdown" },
  { name: "name", takes: "title", description: "Rename this conversation" },
  { name: "copy", description: "Copy the agent's last reply" },
  { name: "session", description: "Show this conversation's ids, folder and usage" },
  { name: "fork", description: "Begin a new conversation from before one of the prompts" },
  { name: "rewind", description: "Begin a new conversation from before the last turn" },
  { name: "clone", description: "Copy this conversation, and go on in the copy" },
  { name: "tree", description: "Show the branches, and go on from any point" },
  ...ORDERS,
  {
    name: "run",
    takes: "command",
    description: "Have the agent run a command and explain the result",
    prompt: (rest) => `Run this command and explain the result: ${rest}`,
  },
  {
    name: "search",
    takes: "words",
    description: "Have the agent search the project, or else the web",
    prompt: (rest) => `Search the project, or else the web, and say what you find: ${rest}`,
  },
  {
    name: "summarize",
    takes: "[subject]",
    description: "Ask for a summary",
    prompt: (rest) =>
      rest ? `Summarize ${rest}` : "Summarize this conversation: what is done, decided and open.",
  },
  {
    name: "think",
    takes: "[question]",
    description: "Have the agent reason before it acts",
    prompt: (rest) =>
      `Think this through step by step before you change anything: ${rest || "what should come next?"}`,
  },
];

/** What sending `text` does. A slash command that is not pan's goes to the agent as typed. */
export function intent(text: string): Intent {
  const [, marks, line = ""] = /^(!!?)(.*)$/s.exec(text) ?? [];
  if (marks) {
    const command = line.trim();
    if (!command) return { is: "mistake", why: `Type a command after \`${marks}\`.` };
    return { is: "shell", command, shared: marks === "!" };
  }
  const [, name, after = ""] = /^\/(\S+)(.*)$/s.exec(text) ?? [];
  const [own, rest] = [OWN.find((command) => command.name === name), after.trim()];
  if (!own) return { is: "message", text: text.trimEnd() };
  if (!rest && own.takes && !own.takes.startsWith("["))
    return { is: "mistake", why: `Type the ${own.takes} after \`/${name}\`.` };
  if (ORDERS.some((order) => order.name === name)) {
    const order = orderOf(own.name, rest);
    return typeof order === "string" ? { is: "mistake", why: order } : { is: "order", order };
  }
  if (own.prompt) return { is: "message", text: own.prompt(rest) };
  return name === "compact" ? { is: name, text: text.trim() } : { is: name as Local, rest };
}

/** The first message of a conversation in which the agent asks before it acts. */
export function talkFirst(text: string): string {
  return `${text}\n\nLet's talk this through first. Ask me about whatever is unclear, say how you would go about it, and change nothing until I tell you to go ahead.`;
}

/** The word at the caret that a menu can complete. */
export interface Token {
  mark: "/" | "@";
  query: string;
  start: number;
  end: number;
}

export function tokenAt(text: string, caret: number): Token | null {
  if (text.startsWith("!")) return null;
  // Only the end is searched, so that a keystroke costs the same in a long text.
  const from = Math.max(0, caret - 200);
  const word = /[^\s(]*$/.exec(text.slice(from, caret))?.[0] ?? "";
  const [start, mark] = [caret - word.length, word[0]];
  if (mark !== "@" && (mark !== "/" || start > 0)) return null;
  const end = caret + (/^[^\s),]*/.exec(text.slice(caret, caret + 200))?.[0].length ?? 0);
  return { mark, query: word.slice(1), start, end };
}

/** pan's commands, then the agent's, whose names hold `query`; those that begin with it first. */
export function slashCommands(query: string, agents: SlashCommand[], begun: boolean): Slash[] {
  const theirs = agents.filter(({ name }) => !OWN.some((own) => own.name === name));
  const at = ({ name }: Slash) => name.toLowerCase().indexOf(query.toLowerCase());
  const rank = (command: Slash) => (command.name === query ? 0 : at(command) === 0 ? 1 : 2);
  return [...OWN.filter(({ prompt, early }) => begun || prompt || early), ...theirs]
    .filter((command) => at(command) >= 0)
    .toSorted((a, b) => rank(a) - rank(b));
}
