// The filters of a search, as chosen and as the node takes them.

import type { SearchFilter } from "../api/types";

/** Each begins or ends at the midnight so many days before today's. */
export const periods = {
  Today: { since: 0 },
  "Past week": { since: 7 },
  "Past month": { since: 30 },
  "Past year": { since: 365 },
  "Over a month ago": { until: 30 },
  "Over a year ago": { until: 365 },
};

export type Period = keyof typeof periods;

export type Chosen = Omit<SearchFilter, "since" | "until"> & { period?: Period };

export function searchFilter({ period, ...rest }: Chosen, now: Date): SearchFilter {
  const bounds = Object.entries(period ? periods[period] : {}).map(([bound, days]) => [
    bound,
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - Number(days)).toISOString(),
  ]);
  return { ...rest, ...Object.fromEntries(bounds) };
}
