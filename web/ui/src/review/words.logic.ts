// The words that changed within a line, where a line was edited rather than replaced.

import type { Token } from "../code/tokens.logic";
import { sideBySide, type Line } from "./lines.logic";

/** From one offset in a line up to another. */
export type Span = readonly [number, number];

/** Comparing takes time by the square of this. */
const MOST_WORDS = 120;

/** What differs in each removed line and the added one in its place. */
export function editsIn(lines: readonly Line[]): [Line, Span[]][] {
  return sideBySide(lines).flatMap(({ old, new: now }): [Line, Span[]][] => {
    const spans = old && now && old !== now && differing(old.text, now.text);
    return spans
      ? [
          [old, spans[0]],
          [now, spans[1]],
        ]
      : [];
  });
}

/** The spans that each line has alone; nothing if the two have too little in common to help. */
export function differing(before: string, after: string): [Span[], Span[]] | undefined {
  const [a, b] = [wordsOf(before), wordsOf(after)];
  if (Math.max(a.length, b.length) > MOST_WORDS) return undefined;
  const width = b.length + 1;
  const table = new Uint8Array((a.length + 1) * width);
  const common = (i: number, j: number) => table[i * width + j]!;
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      table[i * width + j] =
        a[i] === b[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));

  const [removed, added]: [Span[], Span[]] = [[], []];
  let [i, j, left, right, kept] = [0, 0, 0, 0, 0];
  while (i < a.length || j < b.length) {
    if (a[i] === b[j]) {
      kept += a[i]!.trim().length;
      left += a[i++]!.length;
      right += b[j++]!.length;
    } else if (j === b.length || (i < a.length && common(i + 1, j) >= common(i, j + 1)))
      left = extend(removed, left, a[i++]!);
    else right = extend(added, right, b[j++]!);
  }
  const shorter = Math.min(...[before, after].map((text) => text.replace(/\s/g, "").length));
  return kept > 0 && kept * 2 >= shorter ? [removed, added] : undefined;
}

/** The tokens, cut at the spans' ends, with the class `edited` on those inside. */
export function marked(tokens: readonly Token[], spans: readonly Span[]): Token[] {
  return tokens.flatMap(({ start, text, kind }) => {
    const inner = spans.flat().filter((at) => at > start && at < start + text.length);
    return [start, ...inner].map((from, index) => ({
      start: from,
      text: text.slice(from - start, (inner[index] ?? Infinity) - start),
      kind: spans.some(([first, end]) => first <= from && from < end)
        ? `${kind ?? ""} edited`.trim()
        : kind,
    }));
  });
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? [];
}

/** Adds the word at an offset to the spans, and gives the offset after it. */
function extend(spans: Span[], at: number, word: string): number {
  const from = spans.at(-1)?.[1] === at ? spans.pop()![0] : at;
  spans.push([from, at + word.length]);
  return at + word.length;
}
