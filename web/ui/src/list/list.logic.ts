// The lines of the list by project.

import type { Known } from "../api/known.logic";
import type { Conversation, ProjectRow } from "../api/types";
import { groupBy } from "../lib/group.logic";

/** How many conversations a project shows at first. */
const FIRST_SHOWN = 5;

export interface Group {
  key: string;
  name: string;
  /** Another project has the same name. */
  ambiguous: boolean;
  /** Without the archived ones that are known. */
  total: number;
  /** How many of the newest to show; none when folded. */
  shown: number;
  /** How many of the newest to ask for, since some are archived. */
  wanted: number;
  excluded: boolean;
}

export type Line = { key: string; group: Group } & (
  | { kind: "project" }
  | { kind: "conversation"; row: Conversation; nested: boolean; children: number; open: boolean }
  | { kind: "pending" }
  | { kind: "more"; left: number }
);

/**
 * Projects by their newest conversation, each with its own newest first and children under parents.
 *
 * `folded` holds the keys of projects and the ids of parents.
 */
export function listLines(
  projects: readonly ProjectRow[],
  known: readonly Known[],
  shown: ReadonlyMap<string, number>,
  folded: readonly string[],
): Line[] {
  const entries = groupBy(known, ({ row }) => row.project.key);
  const listed = new Map(projects.map((project) => [project.key, project]));
  const namesakes = groupBy(projects, ({ name }) => name);
  const groups = [...new Set([...listed.keys(), ...entries.keys()])].map((key) => {
    const [project, all] = [listed.get(key), entries.get(key) ?? []];
    const rows = all.map(({ row }) => row).filter((row) => !row.archived);
    const archived = all.length - rows.length;
    const name = (project ?? all[0]?.row.project)?.name ?? key;
    const count = folded.includes(key) ? 0 : (shown.get(key) ?? FIRST_SHOWN);
    const group: Group = {
      key,
      name,
      ambiguous: (namesakes.get(name)?.length ?? 0) > 1,
      total: Math.max((project?.conversations ?? 0) - archived, rows.length),
      shown: count,
      wanted: count && count + archived,
      excluded: project?.excluded ?? false,
    };
    const at = Math.max(project ? Date.parse(project.updated_at) : 0, all[0]?.at ?? 0);
    return { group, rows, at };
  });
  return groups
    .filter(({ group }) => group.total > 0)
    .toSorted((a, b) => b.at - a.at)
    .flatMap(({ group, rows }) => groupLines(group, rows, folded));
}

/** The index of the conversation one step from `id`, or of the first when `id` is not listed. */
export function neighbour(lines: readonly Line[], id: string | undefined, step: 1 | -1): number {
  const from = lines.findIndex((line) => line.kind === "conversation" && line.row.id === id);
  return step === 1 || from < 0
    ? lines.findIndex((line, index) => line.kind === "conversation" && index > from)
    : lines.findLastIndex((line, index) => line.kind === "conversation" && index < from);
}

/** It shows however old it is. */
function stays({ locked, holder, state }: Conversation): boolean {
  return locked || Boolean(holder) || state === "input" || state === "error";
}

function groupLines(group: Group, own: Conversation[], folded: readonly string[]): Line[] {
  const lines: Line[] = [{ kind: "project", key: `project ${group.key}`, group }];
  if (group.shown === 0) return lines;

  const byId = new Map(own.map((row) => [row.id, row]));
  const picked = own.filter((row, index) => index < group.shown || stays(row));
  const rows = new Set(picked.flatMap((row) => lineage(row, byId)));
  for (const [root, family] of groupBy([...rows], (row) => lineage(row, byId).at(-1) ?? row)) {
    const [children, open] = [family.filter((row) => row !== root), !folded.includes(root.id)];
    const add = (row: Conversation, nested: boolean) =>
      lines.push({
        kind: "conversation",
        key: row.id,
        group,
        row,
        nested,
        children: nested ? 0 : children.length,
        open,
      });
    add(root, false);
    if (open) for (const child of children) add(child, true);
  }

  const awaited = Math.max(0, Math.min(group.shown, group.total) - own.length);
  for (let index = 0; index < awaited; index++)
    lines.push({ kind: "pending", key: `pending ${index} ${group.key}`, group });
  const left = group.total - rows.size - awaited;
  if (left > 0) lines.push({ kind: "more", key: `more ${group.key}`, group, left });
  return lines;
}

/** A row and then its ancestors; parents that run in a circle are no parents. */
function lineage(row: Conversation, byId: ReadonlyMap<string, Conversation>): Conversation[] {
  const line = new Set([row]);
  for (const member of line) {
    const parent = member.parent && byId.get(member.parent);
    if (parent && line.has(parent)) return [row];
    if (parent) line.add(parent);
  }
  return [...line];
}
