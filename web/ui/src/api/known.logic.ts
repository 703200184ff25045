// Merges conversations from answers and events, which can overtake each other.

import type { Conversation } from "./types";

export interface Known {
  row: Conversation;
  /** `updated_at` in milliseconds. */
  at: number;
  /** Orders what was heard: a request is stamped when sent, an event when it arrives. */
  stamp: number;
}

/** Adds `rows` to a list sorted newest first, keeping whatever was heard after `stamp`. */
export function learn(known: readonly Known[], rows: Conversation[], stamp: number): Known[] {
  const fresh = new Map(rows.map((row) => [row.id, row]));
  const kept = known.filter((entry) => {
    if (entry.stamp > stamp) fresh.delete(entry.row.id);
    return !fresh.has(entry.row.id);
  });
  const added = [...fresh.values()].map((row) => ({ row, at: Date.parse(row.updated_at), stamp }));
  return kept.concat(added).toSorted((a, b) => b.at - a.at || (a.row.id < b.row.id ? -1 : 1));
}

/** The keys of the projects that `rows` were in, and are in no longer. */
export function projectsLeft(known: readonly Known[], rows: Conversation[]): Set<string> {
  const now = new Map(rows.map(({ id, project }) => [id, project.key]));
  const moved = known.filter(({ row }) => now.has(row.id) && now.get(row.id) !== row.project.key);
  return new Set(moved.map(({ row }) => row.project.key));
}

/** Each of `rows` was in a turn and still is, in the same project. */
export function onlyStreamed(known: readonly Known[], rows: Conversation[]): boolean {
  const running = known.filter(({ row }) => row.state === "running");
  const before = new Map(running.map(({ row }) => [row.id, row]));
  return rows.every(({ id, state, project, excluded }) => {
    const was = before.get(id);
    return was?.state === state && was.project.key === project.key && was.excluded === excluded;
  });
}
