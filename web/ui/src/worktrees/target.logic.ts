// Where a new conversation will run, in words.

import type { Target, Targets } from "../api/types";

export const LOCAL: Target = { is: "local" };

/** What was picked, unless the folder cannot offer it. Until `offered` is known, the pick stands. */
export function possible(picked: Target, offered: Targets | null | undefined): Target {
  if (offered === undefined) return picked;
  if (offered === null) return LOCAL;
  if (picked.is === "new_worktree") return { ...picked, fetch: picked.fetch && !!offered.remote };
  return picked;
}

export function targetName(target: Target, offered: Targets): string {
  switch (target.is) {
    case "local":
      return "Local";
    case "new_worktree":
      return "New worktree";
    case "pull_request":
      return `Pull request #${target.number}`;
    case "worktree":
      return offered.worktrees.find(({ folder }) => folder === target.name)?.branch ?? target.name;
  }
}

/** The number in "42", "#42" or "!42". */
export function pullNumber(typed: string): number | undefined {
  const digits = /^[#!]?([1-9]\d{0,8})$/.exec(typed.trim())?.[1];
  return digits ? Number(digits) : undefined;
}
