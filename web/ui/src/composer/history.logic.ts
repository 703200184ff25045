// The messages that ↑ brings back.

export interface Said {
  /** The key of the draft that it was written in. */
  key: string;
  text: string;
  /** In milliseconds. */
  at: number;
}

const MOST_ENTRIES = 200;
const MOST_CHARACTERS = 200_000;

/** The history with `said` in front, less the oldest entries that no longer fit. */
export function remembered(history: readonly Said[], said: Said): Said[] {
  const others = history.filter(({ key, text }) => key !== said.key || text !== said.text);
  let room = MOST_CHARACTERS;
  return [said, ...others].slice(0, MOST_ENTRIES).filter(({ text }) => (room -= text.length) >= 0);
}

/** Each text once, the newest first. */
export function recallable(history: readonly Said[]): string[] {
  const texts = history.toSorted((a, b) => b.at - a.at).map(({ text }) => text.trim());
  return [...new Set(texts)].filter(Boolean);
}
