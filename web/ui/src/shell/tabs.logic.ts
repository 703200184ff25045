// Which conversations are open as tabs.

export const MOST_TABS = 12;

/** The tabs with `id` among them, in the place of `passing` or else last; the oldest makes room. */
export function withTab(tabs: readonly string[], id: string, passing?: string): readonly string[] {
  if (tabs.includes(id)) return tabs;
  if (passing && tabs.includes(passing)) return tabs.map((tab) => (tab === passing ? id : tab));
  return [...tabs, id].slice(-MOST_TABS);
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
