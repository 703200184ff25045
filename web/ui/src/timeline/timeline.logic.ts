// Words and lines derived from a timeline's items.

import type { Page } from "../api/types";
import { clean, firstLine } from "../lib/text.logic";
import type { Entry } from "./handover";

export interface DiffRun {
  start: number;
  kind: "added" | "removed" | "hunk" | "same";
  text: string;
}

const names: Partial<Record<Entry["kind"], string>> = {
  reasoning: "Thinking",
  compaction: "Context compacted",
  notice: "Notice",
  result: "Result",
};

/** What a folded entry's line says; of a thought still being written, its newest line. */
export function captionOf({ kind, name, text, draft }: Entry, cwd: string | null) {
  const thought = kind === "reasoning";
  const line = firstLine(
    thought && draft ? text.slice(text.trimEnd().lastIndexOf("\n") + 1) : text,
  );
  return {
    name: clean(names[kind] ?? name ?? "Tool"),
    summary:
      kind === "compaction" ? "" : thought ? line.replaceAll("**", "") : relativeTo(cwd, line),
  };
}

/** Which part of a conversation is loaded. Rounding never makes a part read as none or all. */
export function shareShown(page: Pick<Page, "before" | "after" | "earlier" | "later">): string {
  const { before, after, earlier, later } = page;
  if (!later) return `Showing the last ${percent(1 - before)}%`;
  if (!earlier) return `Showing the first ${percent(1 - after)}%`;
  const from = Math.min(percent(before), 98);
  return `Showing ${from}–${Math.max(percent(1 - after), from + 1)}%`;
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

function percent(share: number): number {
  return Math.min(Math.max(Math.round(100 * share), 1), 99);
}
