// Reads what the hooks wrote. Each run of a runner is one file of JSON lines:
//   {"runner": "pytest"}                       as it starts
//   {"name", "file", "status", "message"}      for each result; no name if a file did not load
//   {"printed": "..."}                         in their place, for each line from go or cargo
//   {"complete": true}                         as it ends, unless it left tests out

import fs from "node:fs";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { logIgnored } from "../../debug.ts";
import { parseJson } from "../../text/data.ts";
import { readCargo } from "./cargo.ts";
import { readGoRun } from "./go.ts";
import { MAX_REPORT_BYTES, type TestOutcome, type TestStatus } from "./outcome.ts";

const event = z.union([
  z.object({
    name: z.string(),
    file: z.string().nullish(),
    status: z.enum(["passed", "failed", "skipped"]),
    message: z.string().optional(),
  }),
  z.object({ printed: z.string() }),
  z.object({ runner: z.string() }),
  z.object({ complete: z.boolean() }),
]);

export interface RecordedRun {
  runner: string;
  outcomes: TestOutcome[];
  complete: boolean;
}

/** The runs recorded in `folder`, oldest first. Paths in them are made relative to `worktree`. */
export function readRecords(folder: string, worktree: string): RecordedRun[] {
  let bytesLeft = MAX_REPORT_BYTES;
  try {
    return fs
      .readdirSync(folder)
      .sort()
      .map((name) => {
        const file = path.join(folder, name);
        const stats = fs.lstatSync(file);
        bytesLeft -= stats.size;
        return parse(
          stats.isFile() && bytesLeft >= 0 ? fs.readFileSync(file, "utf8") : "",
          worktree,
        );
      });
  } catch (error) {
    // The check removed its records or made them unreadable, which counts as an unfinished run.
    logIgnored("reading a check's test records", error);
    return [parse("", worktree)];
  }
}

function parse(text: string, worktree: string): RecordedRun {
  const run: RecordedRun = { runner: "", outcomes: [], complete: false };
  const portable = (words: string) =>
    stripVTControlCharacters(words)
      .replaceAll(`file://${worktree}/`, "")
      .replaceAll(`${worktree}/`, "");
  const printed: string[] = [];
  for (const line of text.split("\n").filter(Boolean)) {
    const data = eventIn(line);
    if (!data) return { ...run, complete: false };
    if ("runner" in data) run.runner = data.runner;
    else if ("complete" in data) run.complete = data.complete;
    else if ("printed" in data) printed.push(portable(data.printed).trimEnd());
    else {
      const file = data.file?.startsWith(`${worktree}/`)
        ? path.relative(worktree, data.file)
        : undefined;
      const name =
        fullName(run.runner, file, portable(data.name)) || path.basename(data.file ?? "");
      run.outcomes.push({
        name,
        status: data.status,
        file,
        message: data.message && portable(data.message),
      });
    }
  }
  if (run.runner === "go") {
    const { outcomes, complete } = readGoRun(printed);
    return { ...run, outcomes, complete: complete && run.complete };
  }
  if (run.runner === "cargo") {
    const outcomes = readCargo(printed);
    return { ...run, outcomes: outcomes ?? [], complete: outcomes !== null && run.complete };
  }
  return /^(pytest|unittest)$/.test(run.runner) ? { ...run, outcomes: merged(run.outcomes) } : run;
}

function eventIn(line: string) {
  try {
    return event.parse(parseJson(line));
  } catch {
    return null; // Not a valid record, as when a runner was killed in mid-line.
  }
}

/** A test's name as its runner spells it. A unittest name already includes the module. */
function fullName(runner: string, file: string | undefined, name: string): string {
  if (runner === "unittest" && name) return name;
  return [file, name].filter(Boolean).join(runner === "pytest" ? "::" : " > ");
}

const SEVERITY: TestStatus[] = ["passed", "skipped", "failed"];

/**
 * Keeps the worst result for each test, since Python's runners report its subtests and its teardown
 * separately.
 */
function merged(outcomes: TestOutcome[]): TestOutcome[] {
  const worst = new Map<string, TestOutcome>();
  for (const outcome of outcomes) {
    const known = worst.get(outcome.name);
    if (!known || SEVERITY.indexOf(outcome.status) > SEVERITY.indexOf(known.status))
      worst.set(outcome.name, outcome);
  }
  return [...worst.values()];
}
