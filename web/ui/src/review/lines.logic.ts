// A patch as numbered lines, one under the other or side by side.

import type { Patch } from "../api/types";

export type Side = "old" | "new";

export interface Line {
  sign: "+" | "-" | " ";
  text: string;
  /** Its number on each side that has it. */
  old?: number;
  new?: number;
  /** The side that colours it and takes its comments, and which of that side's shown lines it is. */
  side: Side;
  index: number;
  /** It is the file's last, and has no line ending. */
  unended: boolean;
}

export interface Run {
  /** How many unchanged lines were left out before it. */
  skipped: number;
  lines: Line[];
}

/** The runs, and the text of each side for highlighting. */
export function numbered({ hunks }: Patch): { runs: Run[]; code: Record<Side, string> } {
  const shown: Record<Side, string[]> = { old: [], new: [] };
  // Carriage returns are worth seeing only where lines differ in them.
  const isDos = hunks.every(({ lines }) => lines.every((line) => !/[^\r]\n$/.test(line)));
  let reached = 0;
  const runs = hunks.map((hunk) => {
    const at = { old: hunk.old, new: hunk.new };
    const lines = hunk.lines.map((whole): Line => {
      const sign = whole[0] as Line["sign"];
      const text = visible(whole.slice(1).replace(isDos ? /\r?\n$/ : /\n$/, ""));
      const side = sign === "-" ? "old" : "new";
      const line: Line = {
        sign,
        text,
        side,
        index: shown[side].length,
        unended: !whole.endsWith("\n"),
      };
      for (const on of sign === " " ? (["old", "new"] as const) : ([side] as const)) {
        line[on] = ++at[on];
        shown[on].push(text);
      }
      return line;
    });
    const skipped = hunk.old - reached;
    reached = at.old;
    return { skipped, lines };
  });
  return { runs, code: { old: shown.old.join("\n"), new: shown.new.join("\n") } };
}

/** Each removed line beside the added one in its place, and each unchanged line beside itself. */
export function sideBySide(lines: readonly Line[]): Partial<Record<Side, Line>>[] {
  const rows: Partial<Record<Side, Line>>[] = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line.sign === " ") unpaired = rows.push({ old: line, new: line });
    else if (line.sign === "-") rows.push({ old: line });
    else rows[unpaired] = { ...rows[unpaired++], new: line };
  }
  return rows;
}

/** Shows the characters that would otherwise hide, or reorder the line. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, (hidden) => {
    const code = hidden.charCodeAt(0);
    return code < 32
      ? String.fromCharCode(0x2400 + code)
      : `<U+${code.toString(16).toUpperCase()}>`;
  });
}
