// A conversation's use of tokens and money, in few characters.

/** Such as "950", "12.3k" or "1.2M". */
export function tokens(number: number): string {
  if (number < 1000) return String(number);
  const [scaled, unit] = number < 999_500 ? [number / 1e3, "k"] : [number / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${unit}`;
}

export function dollars(cost: number): string {
  return cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
}
