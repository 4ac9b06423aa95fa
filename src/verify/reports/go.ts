import { parseJson } from "../../text/data.ts";
import type { ParsedReport, TestOutcome, TestStatus } from "./outcome.ts";

const STATUSES: Record<string, TestStatus> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok {2}|FAIL)\t(\S+)( \[\w+ failed\])?/;
const MAX_LOG_LINES = 40;

/**
 * Parses the output of `go test -v` or `go test -json`. Plain `go test` names only the failed
 * tests, so it gives no results.
 */
export function readGo(all: string[]): ParsedReport {
  if (!withoutJson(all).some((line) => line.startsWith("=== RUN "))) return [];
  const { outcomes, complete } = readGoRun(all);
  return complete ? outcomes : null;
}

/** Parses output known to come from `go test`, and keeps the results even if it stops early. */
export function readGoRun(all: string[]): { outcomes: TestOutcome[]; complete: boolean } {
  const outcomes: TestOutcome[] = [];
  let tests: TestOutcome[] = [];
  let logs = new Map<string, string[]>();
  let log: string[] = [];
  let [running, complete, panic] = [0, true, ""];

  for (const line of withoutJson(all)) {
    const [, frame, currentTest] = /=== (RUN|CONT|NAME) +(\S+)$/.exec(line.slice(-2000)) ?? [];
    const [, word = "", test] = RESULT.exec(line.slice(-2000)) ?? [];
    const [, verdict, name, cause] = PACKAGE.exec(line) ?? [];
    if (frame === "RUN") running++;
    if (currentTest) {
      log = logs.get(currentTest) ?? [];
      logs.set(currentTest, log);
    } else if (test) tests.push({ name: test, status: STATUSES[word] ?? "failed" });
    else if (line.startsWith("panic: ")) panic = line;
    else if (line.startsWith("    ") && log.push(line.slice(4)) > MAX_LOG_LINES) log.shift();
    if (!name) continue;

    // A panic ends a package's run, so its remaining tests have no result.
    if (tests.length < running || (panic && verdict === "FAIL")) complete = false;
    for (const each of leaves(tests)) {
      const message =
        each.status === "failed" ? [...(logs.get(each.name) ?? []), panic].join("\n") : undefined;
      outcomes.push({ ...each, name: `${name} > ${each.name}`, message });
    }
    if (verdict === "FAIL" && !tests.some(({ status }) => status === "failed"))
      outcomes.push({
        name: `${name}${cause ?? " [setup failed]"}`,
        status: "failed",
        message: panic,
      });
    [tests, running, logs, panic] = [[], 0, new Map(), ""];
  }
  return { outcomes, complete: complete && running === 0 };
}

/** The tests that have no subtests, and the parents that failed though no subtest did. */
function leaves(tests: TestOutcome[]): TestOutcome[] {
  const [parents, explained] = [new Set<string>(), new Set<string>()];
  for (const { name, status } of tests) {
    for (
      let slash = name.indexOf("/");
      slash >= 0 && slash < 500;
      slash = name.indexOf("/", slash + 1)
    ) {
      parents.add(name.slice(0, slash));
      if (status === "failed") explained.add(name.slice(0, slash));
    }
  }
  return tests.filter(
    ({ name, status }) => !parents.has(name) || (status === "failed" && !explained.has(name)),
  );
}

/** Turns `go test -json` events into the text that `-v` prints, one package after another. */
function withoutJson(lines: string[]): string[] {
  const packages = new Map<unknown, string>();
  const isEvent = (line: string) =>
    /^\{"(Time|Action|ImportPath)":/.test(line) && line.endsWith("}");
  for (const line of lines.filter(isEvent)) {
    try {
      const { Package, Output } = parseJson(line);
      if (Package && typeof Output === "string")
        packages.set(Package, (packages.get(Package) ?? "") + Output);
    } catch {
      // Not valid JSON, so the line came from another program.
    }
  }
  return lines
    .filter((line) => !isEvent(line))
    .concat([...packages.values()].join("\n").split("\n"));
}
