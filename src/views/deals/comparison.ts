// What a table of offers holds, in the terminal and on the dashboard alike.
import type { Limit, Limits, Offers, Value } from "@proctor/negotiation";

/** The limited terms, the weightiest first, and then every other term that was offered. */
export function termsByWeight({ limits, offers }: Offers): string[] {
  const limited = Object.entries(limits).sort(([, a], [, b]) => (b.weight ?? 1) - (a.weight ?? 1));
  const offered = offers.flatMap(({ terms }) => Object.keys(terms));
  return [...new Set([...limited.map(([term]) => term), ...offered])];
}

/** The rows that go below the offers, with a cell for each of `terms`. Empty rows are left out. */
export function limitRows(
  limits: Limits,
  terms: string[],
  valueText: (value: Value) => string,
): [title: string, cells: string[]][] {
  const shown = (value: Value | undefined) => (value === undefined ? "" : valueText(value));
  function rangeText({ min, max, oneOf }: Limit): string {
    if (oneOf) return oneOf.map(valueText).join(" or ");
    if (min === undefined) return `≤ ${shown(max)}`;
    return max === undefined ? `≥ ${shown(min)}` : `${shown(min)} to ${shown(max)}`;
  }
  const row = (title: string, text: (limit: Limit) => string): [string, string[]] => [
    title,
    terms.map((term) => (Object.hasOwn(limits, term) ? text(limits[term] as Limit) : "")),
  ];
  return [
    row("your limit", rangeText),
    row("your ideal", ({ ideal }) => shown(ideal)),
    row("your weight", ({ weight }) => shown(weight)),
  ].filter(([, cells]) => cells.some(Boolean));
}
