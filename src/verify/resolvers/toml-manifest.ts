// Merges pyproject.toml and Cargo.toml. Lines are merged, so that comments and layout survive, and
// the result is taken only if it parses to the same data as a merge key by key.

import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import {
  joinParts,
  linesOf,
  mapVersions,
  mergeText,
  textOf,
  type Versions,
} from "../../git/merge-text.ts";
import { parseBounded } from "../../text/data.ts";
import { isStrings, isTable, mergeData, mergeSets, parsed } from "./data.ts";
import type { Resolver } from "./resolver.ts";

const REQUIREMENT_LISTS = /(^|-)dependencies$|^dependency-groups$|^requires$/;
const OTHER_UNORDERED_LISTS = /^(features|members|keywords|classifiers)$/;
/** A whole key and value, or a whole item of a list, on one line. */
const ONE_LINE_ENTRY = /^\s*(["'].*["'],|[\w.-]+\s*=.*[^[{,\s])\s*$/;
const ONE_LINE_LIST = /^([\w.-]+\s*=\s*\[)(.*)\]\s*$/;

const parse = (text: string) => parseBounded(text, parseToml);

export const tomlManifest: Resolver = {
  how: "merged key by key",
  handles: (path) => /(^|\/)(pyproject|Cargo)\.toml$/.test(path),
  async resolve(file) {
    const expected = mergeData(file, parse, (values, keys) => {
      if (!Array.isArray(values.ours) || !isUnordered(keys)) return undefined;
      const isFeatures = keys.slice(-2).includes("features");
      return mergeSets(values, holdsRequirements(keys) && !isFeatures ? packageOf : undefined);
    });
    if (!expected) return null;
    const parts = await mergeText(file.repository, file);
    for (const layout of [interleave, appendTheirs, interleaveItems]) {
      const text = joinParts(parts, (hunk) => textOf(layout(mapVersions(hunk, linesOf))));
      if (isDeepStrictEqual(comparable(parsed(text, parse)), comparable(expected))) return { text };
    }
    return null;
  },
};

const holdsRequirements = (keys: string[]) =>
  keys.slice(-2).some((key) => REQUIREMENT_LISTS.test(key));
const isUnordered = (keys: string[]) =>
  holdsRequirements(keys) || keys.slice(-2).some((key) => OTHER_UNORDERED_LISTS.test(key));

/** The normalised name in a Python requirement such as `Foo_Bar[extra]>=1`. */
function packageOf(requirement: string): string {
  const name = requirement.match(/^\s*([\w.-]+)/)?.[1] ?? requirement;
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** The data as plain objects, with each list whose order means nothing sorted. */
function comparable(value: unknown, keys: string[] = []): unknown {
  if (isStrings(value) && isUnordered(keys)) return value.toSorted();
  if (!isTable(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, comparable(inner, [...keys, key])]),
  );
}

/** Each side's lines, without those that the other side removed. */
function survivors({ base, ours, theirs }: Versions<string[]>): [string[], string[]] {
  const kept = (own: string[], other: string[]) =>
    own.filter((line) => !base.includes(line) || other.includes(line));
  return [kept(ours, theirs), kept(theirs, ours)];
}

/** Both sides' lines, with those that they share, such as a new table's header, written once. */
function interleave(hunk: Versions<string[]>): string[] {
  const [ours, theirs] = survivors(hunk);
  const merged: string[] = [];
  let waiting: string[] = [];
  for (const line of theirs) {
    const shared = ours.indexOf(line);
    if (shared < 0) {
      waiting.push(line);
      continue;
    }
    merged.push(...together(ours.splice(0, shared), waiting), ...ours.splice(0, 1));
    waiting = [];
  }
  return [...merged, ...together(ours, waiting)];
}

/** Two runs of lines as one. The entries at their start stay in the table that they were added to. */
function together(ours: string[], theirs: string[]): string[] {
  const [ourEntries, theirEntries] = [leadingEntries(ours), leadingEntries(theirs)];
  const entries = [...ourEntries, ...theirEntries];
  const wereSorted = [ourEntries, theirEntries].every(
    (lines) => lines.length > 0 && isDeepStrictEqual(lines, lines.toSorted()),
  );
  return [
    ...(wereSorted ? entries.toSorted() : entries),
    ...ours.slice(ourEntries.length),
    ...theirs.slice(theirEntries.length),
  ];
}

function leadingEntries(lines: string[]): string[] {
  const end = lines.findIndex((line) => !ONE_LINE_ENTRY.test(line));
  return end < 0 ? lines : lines.slice(0, end);
}

/** For new tables that only happen to have lines in common. */
function appendTheirs(hunk: Versions<string[]>): string[] {
  const [ours, theirs] = survivors(hunk);
  const added = theirs.filter((line) => !hunk.base.includes(line));
  return together(ours, added);
}

/** For lists that are on one line, or lack a final comma: each item first gets its own line. */
function interleaveItems(hunk: Versions<string[]>): string[] {
  const spread = (line: string): string[] => {
    const [, opening, items = ""] = line.match(ONE_LINE_LIST) ?? [];
    if (!opening) return [line.replace(/^(\s+("[^"]*"|'[^']*'))$/, "$1,")];
    const strings = items.match(/"(\\.|[^"\\])*"|'[^']*'/g) ?? [];
    return [opening, ...strings.map((item) => `    ${item},`), "]"];
  };
  return interleave(mapVersions(hunk, (lines) => lines.flatMap(spread)));
}
