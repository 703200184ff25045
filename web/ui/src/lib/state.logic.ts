// A conversation's state in words, and how much it wants of the user.

import type { Activity, Cause, Conversation, State } from "../api/types";

type Row = Pick<Conversation, "state" | "activity" | "trouble">;

/** The most urgent first. */
const stateNames: Record<State, string> = {
  blocked: "Needs approval",
  input: "Needs input",
  running: "Working",
  error: "Failed",
  unseen: "Finished",
  idle: "Idle",
  stopped: "Stopped",
};

export const troubleNames: Record<Cause, string> = {
  not_signed_in: "Not signed in",
  not_installed: "Not installed",
  too_old: "Agent too old",
  rate_limited: "Rate limited",
  context_full: "Context full",
  crashed: "Agent crashed",
  interrupted: "Interrupted",
  other: "Failed",
};

const activityNames: Record<Activity, string> = {
  writing: "Handing over…",
  preparing: "Preparing worktree…",
  starting: "Starting agent…",
  compacting: "Compacting…",
  stopping: "Stopping…",
};

const byUrgency = Object.keys(stateNames);

/** The state's name, or the more telling one of its activity or trouble. */
export function stateLabel({ state, activity, trouble }: Row): string {
  if (state === "running" && activity) return activityNames[activity];
  return state === "error" && trouble ? troubleNames[trouble.cause] : stateNames[state];
}

/** Zero for the most urgent. */
export function urgencyRank(state: State): number {
  return byUrgency.indexOf(state);
}
