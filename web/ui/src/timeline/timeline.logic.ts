// Rows and lines derived from a timeline's items.

import type { Item } from "../api/types";

/** An item; for a tool call, with what it gave. */
export interface Row {
  item: Item;
  result?: Item;
}

export interface DiffRun {
  start: number;
  kind: "added" | "removed" | "hunk" | "same";
  text: string;
}

/** Folds each result into its call; one whose call is not loaded keeps a row of its own. */
export function timelineRows(items: readonly Item[]): Row[] {
  const rows: Row[] = [];
  const unanswered = new Map<string | undefined, Row>();
  for (const item of items) {
    const caller = item.kind === "result" && unanswered.get(item.call);
    if (caller) {
      caller.result = item;
      unanswered.delete(item.call);
      continue;
    }
    const row = { item };
    rows.push(row);
    if (item.kind === "tool" && item.call) unanswered.set(item.call, row);
  }
  return rows;
}

/** The row shows this item. */
export function holds(row: Row, id: string | undefined): boolean {
  return id !== undefined && (row.item.id === id || row.result?.id === id);
}

/** A summary that is a path below the conversation's folder, without that folder. */
export function relativeTo(cwd: string | null, summary: string): string {
  return (cwd && summary.startsWith(`${cwd}/`) && summary.slice(cwd.length + 1)) || summary;
}

/** A diff as runs of lines of one kind. */
export function diffRuns(diff: string): DiffRun[] {
  const runs: DiffRun[] = [];
  diff
    .replace(/\n$/, "")
    .split("\n")
    .forEach((line, start) => {
      const kind = line.startsWith("@@")
        ? "hunk"
        : line[0] === "+"
          ? "added"
          : line[0] === "-"
            ? "removed"
            : "same";
      const last = runs.at(-1);
      if (last?.kind === kind) last.text += `${line}\n`;
      else runs.push({ start, kind, text: `${line}\n` });
    });
  return runs;
}

/** How many lines a diff adds and removes. */
export function diffSize(diff: string): { added: number; removed: number } {
  return { added: diff.match(/^\+/gm)?.length ?? 0, removed: diff.match(/^-/gm)?.length ?? 0 };
}

/** The address if a link may lead there: only the web and mail, never a script or this origin's paths. */
export function safeLink(address: string | undefined): string | undefined {
  return address && /^(https?:\/\/|mailto:)/i.test(address) ? address : undefined;
}
