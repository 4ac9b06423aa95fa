import { stripVTControlCharacters } from "node:util";
import { readCargo } from "./cargo.ts";
import { readGo } from "./go.ts";
import { readJunit } from "./junit.ts";
import { readNodeSpec } from "./node-spec.ts";
import type { Status } from "./outcome.ts";
import { readPytest, readUnittest } from "./python.ts";
import { readTap } from "./tap.ts";

export type TestResults = Map<string, Status>;

const READERS = [readTap, readNodeSpec, readGo, readCargo, readPytest, readUnittest];

/** Each test's result, from every report in what a suite printed. Null if there are none, or if one stops early. */
export function readTestResults(output: string): TestResults | null {
  const junit = readJunit(stripVTControlCharacters(output));
  const lines = junit.rest.split("\n").map((line) => line.trimEnd());
  const results: TestResults = new Map();
  const repeats = new Map<string, number>();
  for (const outcomes of [junit.outcomes, ...READERS.map((read) => read(lines))]) {
    if (!outcomes) return null;
    for (const { name, status } of outcomes) {
      // Counted among its namesakes alone, so that other tests may come and go.
      let [key, count] = [name, repeats.get(name) ?? 1];
      while (results.has(key)) key = `${name} (${++count})`;
      repeats.set(name, count);
      results.set(key, status);
    }
  }
  return results.size > 0 ? results : null;
}
