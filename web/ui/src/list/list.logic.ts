// The lines of the list by project.

import type { Known } from "../api/known.logic";
import type { Conversation, ProjectRow } from "../api/types";

/** How many conversations a project shows at first. */
export const FIRST_SHOWN = 5;

export interface Group {
  key: string;
  name: string;
  /** Another project has the same name. */
  ambiguous: boolean;
  total: number;
  /** How many conversations to show; none when folded. */
  shown: number;
  excluded: boolean;
}

export type Line = { key: string; group: Group } & (
  | { kind: "project" }
  | { kind: "conversation"; row: Conversation; nested: boolean }
  | { kind: "pending" }
  | { kind: "more" }
);

/** Projects by their newest conversation, each with its own newest first and forks under parents. */
export function listLines(
  projects: readonly ProjectRow[],
  known: readonly Known[],
  shown: ReadonlyMap<string, number>,
): Line[] {
  const entries = groupBy(known, ({ row }) => row.project.key);
  const listed = new Map(projects.map((project) => [project.key, project]));
  const namesakes = groupBy(projects, ({ name }) => name);
  const groups = [...new Set([...listed.keys(), ...entries.keys()])].map((key) => {
    const [project, own] = [listed.get(key), entries.get(key) ?? []];
    const name = (project ?? own[0]?.row.project)?.name ?? key;
    const group: Group = {
      key,
      name,
      ambiguous: (namesakes.get(name)?.length ?? 0) > 1,
      total: Math.max(project?.conversations ?? 0, own.length),
      shown: shown.get(key) ?? FIRST_SHOWN,
      excluded: project?.excluded ?? false,
    };
    return {
      group,
      own,
      at: Math.max(project ? Date.parse(project.updated_at) : 0, own[0]?.at ?? 0),
    };
  });
  return groups.toSorted((a, b) => b.at - a.at).flatMap(({ group, own }) => groupLines(group, own));
}

/** The index of the conversation one step from `id`, or of the first when `id` is not listed. */
export function neighbour(lines: readonly Line[], id: string | undefined, step: 1 | -1): number {
  const from = lines.findIndex((line) => line.kind === "conversation" && line.row.id === id);
  return step === 1 || from < 0
    ? lines.findIndex((line, index) => line.kind === "conversation" && index > from)
    : lines.findLastIndex((line, index) => line.kind === "conversation" && index < from);
}

function groupLines(group: Group, own: Known[]): Line[] {
  const rows = own.slice(0, group.shown).map(({ row }) => row);
  const lines: Line[] = [{ kind: "project", key: `project ${group.key}`, group }];
  for (const family of families(rows)) {
    family.forEach((row, index) =>
      lines.push({ kind: "conversation", key: row.id, group, row, nested: index > 0 }),
    );
  }
  for (let index = rows.length; index < Math.min(group.shown, group.total); index++) {
    lines.push({ kind: "pending", key: `pending ${index} ${group.key}`, group });
  }
  if (group.shown > 0 && group.total > group.shown)
    lines.push({ kind: "more", key: `more ${group.key}`, group });
  return lines;
}

/** Each row that has no parent among `rows`, followed by its descendants. */
function families(rows: Conversation[]): Conversation[][] {
  const byId = new Map(rows.map((row) => [row.id, row]));
  const rootOf = (row: Conversation) => {
    const line = new Set([row]);
    for (const member of line) {
      const parent = member.parent && byId.get(member.parent);
      if (parent) line.add(parent);
    }
    return [...line].at(-1) ?? row;
  };
  return [...groupBy(rows, rootOf)].map(([root, family]) =>
    family.toSorted((a, b) => Number(b === root) - Number(a === root)),
  );
}

/** `Map.groupBy`, which Node 20 lacks. */
function groupBy<K, V>(values: readonly V[], keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}
