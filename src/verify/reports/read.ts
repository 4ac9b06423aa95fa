import { stripVTControlCharacters } from "node:util";
import type { Status } from "./outcome.ts";
import { readTap } from "./tap.ts";

export type TestResults = Map<string, Status>;

/** Each test's result in what a suite printed. Null if there are none, or if they stop early. */
export function readTestResults(output: string): TestResults | null {
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .map((line) => line.trimEnd());
  const outcomes = readTap(lines);
  if (!outcomes?.length) return null;
  const results: TestResults = new Map();
  const seen = new Map<string, number>();
  for (const { name, status } of outcomes) {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    results.set(count === 1 ? name : `${name} (${count})`, status);
  }
  return results;
}
