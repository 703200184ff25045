// A conversation's use of tokens and money, in few characters.

import type { Usage } from "../api/types";

/** The tokens in the context, else all that were used, and how full the window is in percent. */
export function readout(usage: Usage | null | undefined) {
  if (!usage) return undefined;
  const { context, window, input, output } = usage;
  if (!context && input + output === 0) return undefined;
  const full = context !== null && window ? Math.round((100 * context) / window) : null;
  return { text: `${tokens(context ?? input + output)} tokens`, full };
}

/** Such as "950", "12.3k" or "1.2M". */
export function tokens(number: number): string {
  if (number < 1000) return String(number);
  const [scaled, unit] = number < 999_500 ? [number / 1e3, "k"] : [number / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${unit}`;
}

export function dollars(cost: number): string {
  return cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
}
