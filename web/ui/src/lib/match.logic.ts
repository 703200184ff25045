// Narrows a list to what was typed.

/** The entries whose text has every typed word: first those that begin with it, then at a word. */
export function matching<T>(
  entries: readonly T[],
  typed: string,
  textOf: (entry: T) => string,
): T[] {
  const whole = typed.trim().toLowerCase();
  const words = whole.split(/\s+/);
  const ranked = entries.flatMap((entry) => {
    const text = textOf(entry).toLowerCase();
    if (!words.every((word) => text.includes(word))) return [];
    return [{ entry, rank: text.startsWith(whole) ? 0 : text.includes(` ${whole}`) ? 1 : 2 }];
  });
  return ranked.toSorted((a, b) => a.rank - b.rank).map(({ entry }) => entry);
}
