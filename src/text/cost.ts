/** Dollars and cents, with two more digits for an amount that would otherwise look like nothing. */
export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}
