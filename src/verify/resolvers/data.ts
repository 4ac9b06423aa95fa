// Three-way merging of parsed JSON, YAML and TOML, key by key.
import { isDeepStrictEqual } from "node:util";
import { logIgnored } from "../../debug.ts";
import { mapVersions, type Versions } from "../../git/merge-text.ts";

export type Table = Record<string, unknown>;

/** Stands for a value that the two sides changed in different ways. */
export const CONFLICT = Symbol("conflict");

/**
 * A format's own rule for a value that both sides changed. It returns the merged value or
 * `CONFLICT`, or undefined for the usual rule: tables merge by key, and anything else conflicts.
 */
type MergeRule = (values: Versions<unknown>, keys: string[]) => unknown;

export function isTable(value: unknown): value is Table {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date)
  );
}

/** Parses and merges a file's versions. Null if one cannot be parsed, or if they conflict. */
export function mergeData(
  versions: Versions,
  parse: (text: string) => unknown,
  rule: MergeRule = () => undefined,
): Table | null {
  const values = mapVersions(versions, (text) => (text === "" ? {} : parsed(text, parse)));
  if (!Object.values(values).every(isTable)) return null;
  const merged = mergeValues(values, [], rule);
  return isTable(merged) ? merged : null;
}

/** Null if the text cannot be parsed. */
export function parsed(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch (error) {
    logIgnored("parsing a file to merge it", error);
    return null;
  }
}

function mergeValues(values: Versions<unknown>, keys: string[], rule: MergeRule): unknown {
  const { base, ours, theirs } = values;
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  const ruled = rule(values, keys);
  if (ruled !== undefined) return ruled;
  if (!isTable(ours) || !isTable(theirs)) return CONFLICT;

  const tables = mapVersions(
    values,
    (table) => new Map(Object.entries(isTable(table) ? table : {})),
  );
  const entries = [...new Set([...tables.ours.keys(), ...tables.theirs.keys()])].map((key) => {
    const inner = mapVersions(tables, (table) => table.get(key));
    return [key, mergeValues(inner, [...keys, key], rule)] as const;
  });
  if (entries.some(([, value]) => value === CONFLICT)) return CONFLICT;
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/**
 * Merges lists of strings whose order means nothing. They conflict if the sides add different items
 * of one name, such as two ranges for one package, or if one changes an item that the other removes.
 */
export function mergeSets(values: Versions<unknown>, nameOf = (item: string) => item): unknown {
  const { base = [], ours, theirs } = values;
  if (!isStrings(base) || !isStrings(ours) || !isStrings(theirs)) return CONFLICT;
  const lists = { base, ours, theirs };
  const merged: string[] = [];
  for (const name of new Set([...ours, ...theirs].map(nameOf))) {
    const named = mapVersions(lists, (list) => list.filter((item) => nameOf(item) === name));
    const items = mergeValues(named, [], () => undefined);
    if (!isStrings(items)) return CONFLICT;
    merged.push(...items);
  }
  return merged;
}

export function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
