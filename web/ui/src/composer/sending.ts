// Carries out what was written to a conversation: a message, a shell command or one of pan's commands.

import { call } from "../api/client";
import type { Conversation } from "../api/types";
import { branch } from "../branching/actions";
import { exportConversation, rename } from "../conversation/actions";
import { Store } from "../lib/store";
import { layer } from "../shell/layer";
import { report, tell } from "../ui/Toasts";
import { messageOf } from "./bytes";
import { draftOf } from "./drafts";
import type { Intent } from "./input.logic";
import type { Local } from "./input.logic";

/** The `!` commands that this page waits for. */
export const runningCommands = new Store<readonly { id: string; line: string }[]>([]);

/** The conversation that this page last wrote to; it is set at every send. */
export const lastWritten = new Store<string | null>(null);

/** A turn is under way, so a message would wait or steer. */
export function isBusy({ state }: Conversation): boolean {
  return state === "running" || state === "blocked" || state === "input";
}

/** Sends a conversation's draft, with `text` for its words. */
export async function sendDraft(id: string, text: string, steer: boolean): Promise<void> {
  lastWritten.set(id);
  const { notes } = await draftOf(id).send(async ({ files }) =>
    call({ type: "send", id, message: await messageOf({ text, files }, id), steer }),
  );
  for (const note of notes) tell(note);
}

/** Runs a command in a conversation's folder. If it cannot be run, it returns to the composer. */
export async function runShell(
  id: string,
  { command, shared }: Extract<Intent, { is: "shell" }>,
): Promise<void> {
  lastWritten.set(id);
  const run = { id, line: `${shared ? "!" : "!!"}${command}` };
  runningCommands.set([...runningCommands.get(), run]);
  await call({ type: "shell", id, command, shared }).catch((error: Error) => {
    report(error);
    draftOf(id).restore([{ text: run.line, attachments: [] }]);
  });
  runningCommands.set(runningCommands.get().filter((other) => other !== run));
}

/** Carries out a command that needs nothing of the composer. */
export async function runLocal(row: Conversation, name: Local, rest: string) {
  if (name === "fork" || name === "rewind" || name === "tree") layer.set({ is: name, row });
  if (name === "handoff") layer.set({ is: name, row, focus: rest });
  if (name === "clone") await branch(row.id, {});
  if (name === "export") await exportConversation(row);
  if (name === "name") await rename(row.id, rest);
  if (name === "copy") {
    await navigator.clipboard.writeText(await lastReply(row.id));
    tell("The last reply is on the clipboard.");
  }
}

async function lastReply(id: string, before?: string): Promise<string> {
  const window = before ? { at: "before" as const, item: before } : { at: "last" as const };
  const page = await call({
    type: "timeline",
    id,
    subagent: null,
    window,
    limit: 50,
    whole: false,
  });
  const reply = page.items.findLast(({ kind }) => kind === "assistant");
  if (reply) return (reply.cut ? await call({ type: "item", id, item: reply.id }) : reply).text;
  if (page.earlier && page.items[0] && !page.restarted) return lastReply(id, page.items[0].id);
  throw new Error("The agent has not replied yet.");
}
