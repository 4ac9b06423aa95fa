// Merges package.json key by key, and leaves the rest of its layout alone.

import { isDeepStrictEqual } from "node:util";
import { applyEdits, modify } from "jsonc-parser";
import { parseJson } from "../../text/data.ts";
import { CONFLICT, isTable, mergeData, mergeSets, type Table } from "./data.ts";
import type { Resolver } from "./resolver.ts";

const UNORDERED_LISTS = /^(workspaces|keywords|bundled?Dependencies|onlyBuiltDependencies)$/;

export const packageJson: Resolver = {
  how: "merged key by key",
  handles: (path) => /(^|\/)package\.json$/.test(path),
  async resolve(file) {
    const merged = mergeData(file, parseJson, (values, keys) => {
      if (hasConditions(keys, values.ours)) return CONFLICT;
      return Array.isArray(values.ours) && UNORDERED_LISTS.test(keys.at(-1) ?? "")
        ? mergeSets(values)
        : undefined;
    });
    if (!merged || file.ours === "") return null;
    return { text: rewrite(file.ours, parseJson(file.ours), merged, []) };
  },
};

/** Node takes the first condition that matches, so their order is for an agent to decide. */
function hasConditions([field]: string[], value: unknown): boolean {
  if (field !== "exports" && field !== "imports") return false;
  return isTable(value) && Object.keys(value).some((key) => !/^[.#]/.test(key));
}

/** Edits `text` so that the table at `keys`, which holds `before`, holds `after`. */
function rewrite(text: string, before: Table, after: Table, keys: string[]): string {
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol: "\n" };
  let result = text;
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, value] = [before[key], after[key]];
    if (isDeepStrictEqual(old, value)) continue;
    if (isTable(old) && isTable(value)) {
      result = rewrite(result, old, value, [...keys, key]);
      continue;
    }
    const getInsertionIndex = (names: string[]) =>
      /dependencies$/i.test(keys.at(-1) ?? "") ? sortedPlace(names, key) : names.length;
    const options = { formattingOptions, getInsertionIndex };
    result = applyEdits(result, modify(result, [...keys, key], value, options));
  }
  return result;
}

/** Where a package manager would put `name`. */
function sortedPlace(names: string[], name: string): number {
  const next = names.findIndex((other) => other.localeCompare(name, "en") > 0);
  return next < 0 ? names.length : next;
}
