// The words on the shelf.

import type { Resume, Run, RunStatus } from "../api/types";

const MINUTE = 60_000;

export const statusNames: Record<RunStatus, string> = {
  running: "Running",
  reviewing: "Reviewing",
  waiting: "After your next message",
  paused: "Paused",
  done: "Done",
};

/** How far a run has come, and as a share of the whole where that is known. */
export function progressOf({ mode, status, turns, limit, tasks }: Run) {
  const text = turns > 0 ? `Turn ${turns} of ${limit}` : "";
  if (mode === "loop")
    return { text, share: Math.max(0, turns - Number(status === "running")) / limit };
  if (tasks.length === 0) return { text };
  const done = tasks.filter((task) => task.done).length;
  return {
    text: [`${done}/${tasks.length} tasks`, text].filter(Boolean).join(" · "),
    share: done / tasks.length,
  };
}

/** When a resume fires, as seen at `now`. */
export function momentOf({ trigger, at }: Pick<Resume, "trigger" | "at">, now: number): string {
  if (trigger !== "time") return trigger === "user" ? "Waits for you" : "On reopening";
  const left = Date.parse(at) - now;
  const minutes = Math.floor(left / MINUTE);
  if (minutes < 1) return left > 0 ? "Within a minute" : "Due";
  if (minutes < 120) return `In ${minutes} min`;
  return minutes < 2880
    ? `In ${Math.round(minutes / 60)} h`
    : `In ${Math.round(minutes / 1440)} days`;
}
