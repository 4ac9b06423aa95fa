// Keeps the rules from working out the same thing for each row, function or test of a large file.
import { groupBy } from "../../text/lists.ts";

/** Calls `work` once for each key. With a WeakMap as `known`, a result lasts as long as its key. */
export function memoize<Key, Result>(
  work: (key: Key) => Result,
  known: {
    get(key: Key): Result | undefined;
    has(key: Key): boolean;
    set(key: Key, result: Result): unknown;
  } = new Map(),
): (key: Key) => Result {
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as Result;
  };
}

/** Returns a function that gives the items with a key, in their order. */
export function indexBy<Item, Key>(
  items: Item[],
  keyOf: (item: Item) => Key,
): (key: Key) => Item[] {
  const groups = groupBy(items, keyOf);
  return (key) => groups.get(key) ?? [];
}
