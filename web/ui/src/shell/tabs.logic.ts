// Which conversations are open as tabs.

export const MOST_TABS = 12;

/** The tabs with `id` among them, in the place of `passing` or else last. */
export function withTab(tabs: readonly string[], id: string, passing?: string): readonly string[] {
  if (tabs.includes(id)) return tabs;
  if (passing && tabs.includes(passing)) return tabs.map((tab) => (tab === passing ? id : tab));
  return [...tabs, id];
}

/**
 * The tabs without the oldest that are too many, of those that need not stay.
 * It stops at one of which that is not known yet.
 */
export function trimmed(
  tabs: readonly string[],
  stays: (id: string) => boolean | undefined,
): readonly string[] {
  let left = tabs;
  for (const id of tabs) {
    if (left.length <= MOST_TABS || stays(id) === undefined) break;
    if (!stays(id)) left = left.filter((tab) => tab !== id);
  }
  return left;
}

/** The tab to show once `id` is closed: the one to its right, else to its left. */
export function heir(tabs: readonly string[], id: string): string | undefined {
  const index = tabs.indexOf(id);
  return tabs[index + 1] ?? tabs[index - 1];
}

/** One step around a ring; from outside it, the end that the step faces away from. */
export function around<T>(ring: readonly T[], from: T | undefined, step: 1 | -1): T | undefined {
  const index = from === undefined ? -1 : ring.indexOf(from);
  if (index < 0) return ring.at(step === 1 ? 0 : -1);
  return ring.at((index + step) % ring.length);
}
