// The slash commands for run modes and deferred resumes.

import type { RunChange } from "../api/types";

export type Order =
  | { to: "run"; change: RunChange }
  | { to: "defer"; delay: number; prompt: string }
  /** Resumes the paused run, or else fires the next resume. */
  | { to: "go" };

export const USUAL_TURNS = 20;
export const MAX_TURNS = 1000;

export const ORDERS = [
  {
    name: "nudge",
    takes: "[prompt]",
    description: "Review each turn, and go on if work remains",
    early: true,
  },
  {
    name: "mission",
    takes: "goal",
    description: "Keep a task list, and go on until it is done",
    early: true,
  },
  {
    name: "goal",
    takes: "goal",
    description: "Start a mission, or pause, resume, complete or clear it",
    early: true,
  },
  {
    name: "loop",
    takes: "times and prompt",
    description: "Send one prompt a number of times",
    early: true,
  },
  { name: "manual", description: "Begin turns only with your messages" },
  { name: "defer", takes: "delay and prompt", description: "Send a prompt later, such as in 30m" },
  {
    name: "resume",
    takes: "[delay and prompt]",
    description: "Go on with what waits, now or after a delay",
  },
] as const;

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const GOAL_WORDS = new Map<string, "pause" | "resume" | "complete" | "manual">([
  ["pause", "pause"],
  ["resume", "resume"],
  ["complete", "complete"],
  ["clear", "manual"],
]);

/** What one of `ORDERS` asks for, or a sentence on what is wrong with it. */
export function orderOf(name: string, rest: string): Order | string {
  const [, first = "", prompt = ""] = /^(\S*)\s*(.*)$/s.exec(rest) ?? [];
  const word = name === "goal" ? GOAL_WORDS.get(rest) : name === "manual" && name;
  if (word) return { to: "run", change: { is: word } };
  if (name === "defer" || name === "resume") {
    if (!rest) return { to: "go" };
    const delay = delayOf(first);
    if (delay === undefined) return `Begin with a delay, as in \`/${name} 30m check the build\`.`;
    return { to: "defer", delay, prompt };
  }
  if (name === "loop") {
    if (!/^\d{1,9}$/.test(first) || !prompt)
      return "Give a number and a prompt, as in `/loop 5 fix a test`.";
    return { to: "run", change: { is: "start", mode: "loop", prompt, limit: Number(first) } };
  }
  const mode = name === "nudge" ? name : "mission";
  return { to: "run", change: { is: "start", mode, prompt: rest, limit: null } };
}

/** The milliseconds of a span such as "90s" or "1h30m". */
function delayOf(text: string): number | undefined {
  if (!/^(\d{1,5}[smhd]){1,4}$/.test(text)) return undefined;
  const parts = [...text.matchAll(/(\d+)(\D)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}
