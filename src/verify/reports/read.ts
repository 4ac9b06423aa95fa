// Combines everything that a check's test runners recorded or printed into one report.

import { stripVTControlCharacters } from "node:util";
import { logIgnored } from "../../debug.ts";
import { DataTooLarge, withFewValues } from "../../text/data.ts";
import { readCargo } from "./cargo.ts";
import { readGo } from "./go.ts";
import { readJunit } from "./junit.ts";
import { readNodeSpec } from "./node-spec.ts";
import type { ParsedReport, TestOutcome } from "./outcome.ts";
import { readPytest, readUnittest } from "./python.ts";
import type { RecordedRun } from "./records.ts";
import { readTap } from "./tap.ts";

/** Parsers for formats that only one runner prints, by the runner name that its hook records. */
const OWN_FORMATS = { go: readGo, cargo: readCargo, pytest: readPytest, unittest: readUnittest };

/** The most lines, XML elements and XML attributes in the output that a report is read from. */
const MAX_PARTS = 1_000_000;
const PART = /\n|<\w|=["']/g;

export interface TestReport {
  /** The tests that were reported, by a name that is unique among them. */
  outcomes: Map<string, TestOutcome>;
  /** False if a runner left tests out, or its report stops early. */
  complete: boolean;
}

/**
 * The results that the hooks recorded, plus any report that another runner printed. Null if there
 * are neither.
 */
export function readReport(
  recorded: RecordedRun[],
  stdout: string,
  stderr = "",
): TestReport | null {
  const reports = [
    ...recorded.map(({ outcomes }) => outcomes),
    ...printedWithinLimits(recorded, stdout, stderr),
  ];
  const outcomes = new Map<string, TestOutcome>();
  const repeats = new Map<string, number>();
  for (const outcome of reports.flatMap((report) => report ?? [])) {
    // Number a test only among those with the same name, so that adding or removing other tests
    // does not rename it.
    const { name } = outcome;
    let [key, count] = [name, repeats.get(name) ?? 1];
    while (outcomes.has(key)) key = `${name} (${++count})`;
    repeats.set(name, count);
    outcomes.set(key, outcome);
  }
  const complete = recorded.every((run) => run.complete) && !reports.includes(null);
  // Some other program may have printed what looks like the start of a report.
  return recorded.length > 0 || outcomes.size > 0 ? { outcomes, complete } : null;
}

function printedWithinLimits(recorded: RecordedRun[], stdout: string, stderr: string) {
  try {
    for (const output of [stdout, stderr]) withFewValues(output, MAX_PARTS, PART);
    return printedOnly(recorded, stdout, stderr);
  } catch (error) {
    if (!(error instanceof DataTooLarge)) throw error;
    logIgnored("reading a check's output as a test report", error);
    return [];
  }
}

function printedOnly(recorded: RecordedRun[], stdout: string, stderr: string): ParsedReport[] {
  const junit = readJunit(stripVTControlCharacters(stdout));
  const lines = linesOf(junit.rest);
  const isRecorded = (runner: string) => recorded.some((run) => run.runner === runner);
  const own = Object.entries(OWN_FORMATS).flatMap(([runner, read]) =>
    isRecorded(runner) ? [] : [read(lines)],
  );
  if (!isRecorded("unittest")) own.push(readUnittest(linesOf(stripVTControlCharacters(stderr))));

  // A runner that was recorded may have printed the same tests in a common format.
  const known = new Set(recorded.flatMap(({ outcomes }) => outcomes.flatMap(spellingsOf)));
  const common = [junit.outcomes, readTap(lines), readNodeSpec(lines)].map((report) => {
    if (recorded.length === 0) return report;
    return (report ?? []).filter(({ name }) => !known.has(lastPart(name)) && !SCRIPT.test(name));
  });
  return [...common, ...own];
}

/** `node --test` prints a file in which no test ran as a test. */
const SCRIPT = /^(test > )?[^>]+\.[cm]?[jt]sx?$/;

const linesOf = (text: string) => text.split("\n").map((line) => line.trimEnd());
const lastPart = (name: string) => name.split(" > ").at(-1)?.trim() ?? "";

/** The ways in which this test's name may end in a TAP, JUnit or `spec` report. */
function spellingsOf({ name }: TestOutcome): string[] {
  const asOneTitle = name.split(" > ").slice(1).join(" ");
  return [lastPart(name), asOneTitle, name.split("::").at(-1) ?? "", name.split(".").at(-1) ?? ""];
}
