// The words and choices of the Continue here dialog.

import type {
  CodeOutcome,
  ContinueOptions,
  ContinuePlan,
  Question,
  SnapshotSummary,
} from "../api/types";
import { agentNames, count } from "../lib/text.logic";

export const NO_OPTIONS: ContinueOptions = {
  cwd: null,
  near: null,
  no_code: false,
  worktree: false,
  clone: false,
  fork: false,
  on_drift: null,
  harness: null,
  supervised: true,
};

export const outcomes: Record<CodeOutcome, string> = {
  "in-place": "The code is restored in your checkout.",
  worktree: "The code is restored in a new worktree.",
  unchanged: "Your checkout already had the code.",
  none: "No code was restored.",
};

export interface Choice {
  label: string;
  set: Partial<ContinueOptions>;
}

export interface Asking {
  text: string;
  details: string[];
  choices: Choice[];
}

/** A question in words, with the options that settle it; a folder is typed, not chosen. */
export function asking(
  question: Question,
  { from, agents }: ContinuePlan,
  machine?: string,
): Asking {
  switch (question.about) {
    case "agent":
      return {
        text: question.reason,
        details: [],
        choices: agents.map((harness) => ({
          label: `Use ${agentNames[harness]}`,
          set: { harness },
        })),
      };
    case "running":
      return {
        text: `A turn is running on ${from}. Wait here for it to end, or go on now in a fork.`,
        details: [],
        choices: [{ label: "Use a fork", set: { fork: true } }],
      };
    case "clone":
      return {
        text: `${machine ?? "This machine"} does not have the project. Clone it, or give the folder of a checkout below.`,
        details: [`From ${question.from}`, `Into ${question.into}`],
        choices: [{ label: "Clone it", set: { clone: true } }],
      };
    case "folder":
      return {
        text: `The conversation's folder has no match on ${machine ?? "this machine"}. Give a folder below.`,
        details: question.was ? [`It was ${question.was}`] : [],
        choices: [],
      };
    case "without_code":
      return {
        text: question.reason,
        details: [],
        choices: [{ label: "Go on without code", set: { no_code: true } }],
      };
    case "drift":
      return {
        text: `The code ${machine ? `on ${machine}` : "here"} is not the code that the conversation knew.`,
        details: question.differences,
        choices: [
          { label: "Tell the agent", set: { on_drift: "note" } },
          { label: "Do not tell it", set: { on_drift: "continue" } },
        ],
      };
  }
}

/** The answers given so far, each with the options that take it back. */
export function answers({ fork, clone, on_drift }: ContinueOptions): Choice[] {
  const drift =
    on_drift === "note" ? "Tell the agent how the code differs" : "Go on although the code differs";
  return [
    fork && { label: "Continue in a fork", set: { fork: false } },
    clone && { label: "Clone the project", set: { clone: false } },
    on_drift !== null && { label: drift, set: { on_drift: null } },
  ].filter((choice) => choice !== false);
}

/** The work in a snapshot that is not pushed. */
export function changes({ commits, staged, unstaged, untracked }: SnapshotSummary): string {
  const files = Object.entries({ staged, unstaged, untracked }).filter(([, number]) => number > 0);
  const parts = files.map(([kind, number]) => count(number, `${kind} file`));
  if (commits > 0) parts.unshift(count(commits, "unpushed commit"));
  return parts.join(", ") || "None";
}
