import type { ParsedReport, TestOutcome, TestStatus } from "./outcome.ts";

const WORD = "(?<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)";
const PLAIN = new RegExp(`^(?<name>[^\\s:]+::\\S.*?)(?: <- \\S+)? ${WORD}(?: |$)`);
const XDIST = new RegExp(`^\\[gw\\d+\\](?: \\[[ \\d%/]+\\])? ${WORD} (?<name>.+)`);
const SUBTEST_FAILED = /^SUBFAILED.*? ([^\s:]+::\S.*?)(?: - |$)/;
const TOTALS = /^=+ .* in [\d.]+s(?: \([\d:]+\))? =+$/;

/** Parses the output of `pytest -v`. */
export function readPytest(lines: string[]): ParsedReport {
  const outcomes: TestOutcome[] = [];
  let tests = new Map<string, TestStatus>();
  let [isListing, failedSubtests] = [false, 0];
  for (const line of lines) {
    if (/^=+ test session starts =+$/.test(line)) isListing = true;
    else if (/^=+ (FAILURES|ERRORS|PASSES|short test summary info) =+$/.test(line))
      isListing = false;
    if (/^!{3,} (Interrupted|stopping after|KeyboardInterrupt|_pytest\.outcomes\.Exit)/.test(line))
      return null;

    const { name, word } =
      (isListing && (XDIST.exec(line) ?? PLAIN.exec(line.slice(0, 2000)))?.groups) || {};
    // pytest 9 may list a test as passed though a subtest failed. Its summary names those.
    const parent = SUBTEST_FAILED.exec(line.slice(0, 2000))?.[1];
    if (parent && tests.has(parent)) {
      tests.set(parent, "failed");
      failedSubtests++;
    }
    // A test whose teardown fails is listed twice.
    if (name && tests.get(name) !== "failed") {
      tests.set(
        name,
        word === "PASSED" ? "passed" : word === "FAILED" || word === "ERROR" ? "failed" : "skipped",
      );
    }
    if (tests.size === 0 || !TOTALS.test(line.slice(0, 500))) continue;
    // With -s, what a test prints can come between its name and its result.
    const counted = [...line.matchAll(/ (\d+) (?:passed|failed)/g)].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    );
    if (tests.size + failedSubtests < counted) return null;
    for (const [name, status] of tests) outcomes.push({ name, status });
    [tests, isListing, failedSubtests] = [new Map(), false, 0];
  }
  return tests.size > 0 ? null : outcomes;
}

/**
 * Parses the output of `python -m unittest -v`. A docstring, or a test's own output, can come
 * between its name and its result.
 */
export function readUnittest(lines: string[]): ParsedReport {
  const outcomes: TestOutcome[] = [];
  let tests: TestOutcome[] = [];
  let name: string | undefined;
  for (const line of lines) {
    const [, method, place = ""] = /^(\w+) \(([\w.]+)\)(?: \.\.\.|$)/.exec(line) ?? [];
    if (method) name = place.endsWith(`.${method}`) ? place : `${place}.${method}`;
    const word =
      name &&
      /(?:^|\.\.\. )(ok$|FAIL$|ERROR$|skipped ['"]|expected failure$|unexpected success$)/.exec(
        line,
      )?.[1];
    if (name && word) {
      tests.push({
        name,
        status: word === "ok" ? "passed" : /^(skipped|expected)/.test(word) ? "skipped" : "failed",
      });
      name = undefined;
    }
    const ran = /^Ran (\d+) tests? in /.exec(line)?.[1];
    if (!ran || tests.length === 0) continue;
    if (tests.length < Number(ran)) return null;
    for (const test of tests) outcomes.push(test);
    tests = [];
  }
  return tests.length > 0 ? null : outcomes;
}
