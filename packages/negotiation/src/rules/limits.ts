import type { Limit, Limits, Terms, Value } from "../model.ts";

/** A term's name may be any word, `constructor` too. */
export function own<T>(table: Record<string, T> | null | undefined, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

export function admits(
  { min = -Infinity, max = Infinity, oneOf }: Limit,
  value: Value | undefined,
): boolean {
  if (oneOf) return value !== undefined && oneOf.includes(value);
  return typeof value === "number" && value >= min && value <= max;
}

/** The limited terms that are missing, of the wrong type or out of range. */
export function breaches(limits: Limits, terms: Terms): string[] {
  return Object.entries(limits).flatMap(([name, limit]) =>
    admits(limit, own(terms, name)) ? [] : name,
  );
}

export function unnamed(limits: Limits, terms: Terms): string[] {
  return Object.keys(terms).filter((name) => !own(limits, name));
}

/** The terms on which `next` allows something that `ceiling` does not. */
export function widenings(ceiling: Limits, next: Limits): string[] {
  return Object.entries(ceiling).flatMap(([name, outer]) => {
    const inner = own(next, name);
    return inner && contains(outer, inner) ? [] : name;
  });
}

function contains(outer: Limit, { min = -Infinity, max = Infinity, oneOf }: Limit): boolean {
  if (oneOf) return oneOf.every((value) => admits(outer, value));
  return (!outer.oneOf || min === max) && admits(outer, min) && admits(outer, max);
}

/** What both allow, which for some term may be nothing. */
export function intersection(first: Limits, second: Limits): Limits {
  const shared = Object.entries(first).map(([name, limit]) => [
    name,
    overlap(limit, own(second, name) ?? limit),
  ]);
  return { ...second, ...Object.fromEntries(shared) };
}

function overlap(a: Limit, b: Limit): Limit {
  const options = a.oneOf ?? b.oneOf;
  const min = Math.max(a.min ?? -Infinity, b.min ?? -Infinity);
  const max = Math.min(a.max ?? Infinity, b.max ?? Infinity);
  const limit = options
    ? { oneOf: options.filter((value) => admits(a, value) && admits(b, value)) }
    : { ...(min > -Infinity && { min }), ...(max < Infinity && { max }) };
  const ideal = [a.ideal, b.ideal].find((value) => admits(limit, value));
  return ideal === undefined ? limit : { ...limit, ideal };
}
