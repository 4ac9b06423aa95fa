// Compares terms with limits, and limits with each other.
import type { Limit, Limits, Terms, Value } from "../model.ts";
import { holds, positionOf, rangeOf, valueAt } from "./ranges.ts";

/** Looks up `name`, skipping inherited properties, since a term may be named `constructor`. */
export function ownValue<T>(
  table: Record<string, T> | null | undefined,
  name: string,
): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

export function allowsValue(limit: Limit, value: Value | undefined): boolean {
  if (limit.oneOf) return value !== undefined && limit.oneOf.includes(value);
  const range = rangeOf(limit);
  return holds(range, positionOf(range, value));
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

function contains(outer: Limit, inner: Limit): boolean {
  if (inner.oneOf) return inner.oneOf.every((value) => allowsValue(outer, value));
  if (outer.oneOf) return inner.min === inner.max && allowsValue(outer, inner.min);
  const [wide, narrow] = [rangeOf(outer), rangeOf(inner)];
  return wide.isDates === narrow.isDates && narrow.min >= wide.min && narrow.max <= wide.max;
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
  const limit = options
    ? { oneOf: options.filter((value) => allowsValue(a, value) && allowsValue(b, value)) }
    : sharedRange(a, b);
  const ideal = [a.ideal, b.ideal].find((value) => allowsValue(limit, value));
  const weight = a.weight ?? b.weight;
  return {
    ...limit,
    ...(ideal !== undefined && { ideal }),
    ...(weight !== undefined && { weight }),
  };
}

function sharedRange(a: Limit, b: Limit): Limit {
  const [first, second] = [rangeOf(a), rangeOf(b)];
  if (first.isDates !== second.isDates) return { oneOf: [] };
  const [min, max] = [Math.max(first.min, second.min), Math.min(first.max, second.max)];
  return {
    ...(min > -Infinity && { min: valueAt(first, min) }),
    ...(max < Infinity && { max: valueAt(first, max) }),
  };
}
