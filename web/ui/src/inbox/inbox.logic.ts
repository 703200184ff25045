// The lines of the Inbox, and which rows want the user.

import type { Conversation, Project } from "../api/types";
import { groupBy } from "../lib/group.logic";
import { urgencyRank } from "../lib/state.logic";

const folds = ["Snoozed", "Settled", "Archived"] as const;

export type Fold = (typeof folds)[number];

export type Line = { key: string } & (
  | { kind: "project"; project: Project; size: number }
  | { kind: "fold"; fold: Fold; size: number; open: boolean }
  | { kind: "conversation"; row: Conversation; fold: Fold | null }
  | { kind: "clear" }
);

export function isSnoozed({ snoozed_until, woke }: Conversation, now: number): boolean {
  return !woke && snoozed_until !== null && Date.parse(snoozed_until) > now;
}

/** Where a row has been put away, if it has. */
export function foldOf(row: Conversation, now: number): Fold | null {
  if (row.archived) return "Archived";
  if (row.settled) return "Settled";
  return isSnoozed(row, now) ? "Snoozed" : null;
}

/** An agent that cannot go on without the user counts wherever its row is. */
export function needsUser(row: Conversation, now: number): boolean {
  if (row.state === "blocked" || row.state === "input") return true;
  return !foldOf(row, now) && (row.woke || row.state === "error" || row.state === "unseen");
}

/** The most urgent first; equals keep their order. */
export function byUrgency(rows: readonly Conversation[]): Conversation[] {
  return rows.toSorted((a, b) => urgencyRank(a.state) - urgencyRank(b.state));
}

/** Projects in the order of their first row, and then the folds that hold anything. */
export function inboxLines(
  rows: readonly Conversation[],
  opened: readonly Fold[],
  now: number,
): Line[] {
  const places = groupBy(rows, (row) => foldOf(row, now));
  const projects = [...groupBy(places.get(null) ?? [], (row) => row.project.key).values()];
  const lines: Line[] = projects.length === 0 ? [{ kind: "clear", key: "clear" }] : [];
  const add = (own: Conversation[], fold: Fold | null) =>
    own.forEach((row) => lines.push({ kind: "conversation", key: row.id, row, fold }));

  for (const own of projects) {
    const { project } = own[0]!;
    lines.push({ kind: "project", key: `project ${project.key}`, project, size: own.length });
    add(own, null);
  }
  for (const fold of folds) {
    const [own, open] = [places.get(fold), opened.includes(fold)];
    if (own) lines.push({ kind: "fold", key: fold, fold, size: own.length, open });
    if (own && open) add(own, fold);
  }
  return lines;
}

/**
 * The next row of a sweep, and the rows visited so far.
 *
 * Looking at a row changes its urgency, so a sweep goes by what it has visited and not by position.
 */
export function sweep(
  waiting: readonly string[],
  visited: readonly string[],
  open: string | undefined,
): { next: string | undefined; visited: string[] } {
  const behind = open !== undefined && open === visited.at(-1) ? visited : [];
  const others = waiting.filter((id) => id !== open);
  const fresh = others.find((id) => !behind.includes(id));
  const next = fresh ?? others[0];
  if (next === undefined) return { next, visited: [] };
  return { next, visited: fresh ? [...behind, next] : [next] };
}
