// Times as the page shows them; all arguments are in milliseconds.

import { count } from "./text.logic";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const UNITS = [
  { length: 365 * DAY, short: "y", name: "year" },
  { length: 30 * DAY, short: "mo", name: "month" },
  { length: DAY, short: "d", name: "day" },
  { length: 60 * MINUTE, short: "h", name: "hour" },
  { length: MINUTE, short: "m", name: "minute" },
] as const;

/** "3h", or "3 hours ago" in the long style. A time ahead of this clock counts as now. */
export function age(elapsed: number, style: "short" | "long"): string {
  const unit = UNITS.find(({ length }) => elapsed >= length);
  if (!unit) return style === "short" ? "now" : "just now";
  const amount = Math.floor(elapsed / unit.length);
  return style === "short" ? `${amount}${unit.short}` : `${count(amount, unit.name)} ago`;
}

/** Minutes and seconds, such as "9:05". */
export function countdown(left: number): string {
  const seconds = Math.max(0, Math.ceil(left / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
