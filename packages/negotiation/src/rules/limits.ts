// Compares terms with limits, and limits with each other.
import type { Limit, Limits, Terms, Value } from "../model.ts";

/** Looks up `name`, skipping inherited properties, since a term may be named `constructor`. */
export function ownValue<T>(
  table: Record<string, T> | null | undefined,
  name: string,
): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

export function allowsValue(
  { min = -Infinity, max = Infinity, oneOf }: Limit,
  value: Value | undefined,
): boolean {
  if (oneOf) return value !== undefined && oneOf.includes(value);
  return typeof value === "number" && value >= min && value <= max;
}

/** The limited terms that are missing, of the wrong type or out of range. */
export function breaches(limits: Limits, terms: Terms): string[] {
  return Object.entries(limits).flatMap(([name, limit]) =>
    allowsValue(limit, ownValue(terms, name)) ? [] : name,
  );
}

export function unlimitedTerms(limits: Limits, terms: Terms): string[] {
  return Object.keys(terms).filter((name) => !ownValue(limits, name));
}

/** The terms on which `next` allows something that `ceiling` does not. */
export function widenings(ceiling: Limits, next: Limits): string[] {
  return Object.entries(ceiling).flatMap(([name, outer]) => {
    const inner = ownValue(next, name);
    return inner && contains(outer, inner) ? [] : name;
  });
}

function contains(outer: Limit, { min = -Infinity, max = Infinity, oneOf }: Limit): boolean {
  if (oneOf) return oneOf.every((value) => allowsValue(outer, value));
  return (!outer.oneOf || min === max) && allowsValue(outer, min) && allowsValue(outer, max);
}

/**
 * The limits that allow only what both `first` and `second` allow. For a term, that may be nothing.
 */
export function intersection(first: Limits, second: Limits): Limits {
  const shared = Object.entries(first).map(([name, limit]) => [
    name,
    overlap(limit, ownValue(second, name) ?? limit),
  ]);
  return { ...second, ...Object.fromEntries(shared) };
}

function overlap(a: Limit, b: Limit): Limit {
  const options = a.oneOf ?? b.oneOf;
  const min = Math.max(a.min ?? -Infinity, b.min ?? -Infinity);
  const max = Math.min(a.max ?? Infinity, b.max ?? Infinity);
  const limit = options
    ? { oneOf: options.filter((value) => allowsValue(a, value) && allowsValue(b, value)) }
    : { ...(min > -Infinity && { min }), ...(max < Infinity && { max }) };
  const ideal = [a.ideal, b.ideal].find((value) => allowsValue(limit, value));
  return ideal === undefined ? limit : { ...limit, ideal };
}
