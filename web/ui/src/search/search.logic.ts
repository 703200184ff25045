// Marks the searched words in a snippet.

import { clean } from "../lib/text.logic";

export interface Piece {
  start: number;
  text: string;
  found: boolean;
}

/** How much may come before the first match, so that it stays within the lines shown. */
const LEAD = 32;

/** The snippet on one line, cut at every occurrence of a word of the search. */
export function highlight(snippet: string, search: string): Piece[] {
  let text = clean(snippet).replace(/\s+/g, " ").trim();
  const words = search.match(/[\p{L}\p{N}]+/gu)?.toSorted((a, b) => b.length - a.length);
  if (!words) return [{ start: 0, text, found: false }];

  const pattern = new RegExp(`(${words.join("|")})`, "iu");
  const first = text.search(pattern);
  if (first > LEAD)
    text = `…${text
      .slice(first - LEAD, first)
      .replace(/^\S* /, "")
      .toWellFormed()}${text.slice(first)}`;
  let end = 0;
  return text
    .split(pattern)
    .map((part, index) => {
      end += part.length;
      return { start: end - part.length, text: part, found: index % 2 === 1 };
    })
    .filter((piece) => piece.text);
}
