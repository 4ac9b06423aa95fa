// Comparing what one check said on different commits, test by test where it names its tests.
import type { TestResults } from "./verification.ts";

export interface TestRun {
  passed: boolean;
  tests: TestResults | null;
  stoppedEarly?: boolean;
}

function testsWithStatus(tests: TestResults | null, status: "passed" | "failed"): string[] {
  return [...(tests ?? [])].filter(([, result]) => result === status).map(([name]) => name);
}

export const failures = ({ tests }: TestRun) => testsWithStatus(tests, "failed");

/** Runners report a file that does not load, or a hook that fails, as one failed test under its name. */
const NOT_A_TEST =
  /^[^\s:]+\.\w{1,4}$|\[(build|setup) failed\]$|\b(_FailedTest|(setUp|tearDown)(Class|Module))\b/;

export const testsThatRan = ({ tests }: TestRun) =>
  [...testsWithStatus(tests, "passed"), ...testsWithStatus(tests, "failed")].filter(
    (name) => !NOT_A_TEST.test(name),
  );

/** Whether a check that ran tests `before` runs none `after`. */
export function runsNoTests(before: TestRun, after: TestRun): boolean {
  return testsThatRan(before).length > 0 && testsThatRan(after).length === 0;
}

/** Whether a check exited 0 in the middle of its tests, which it did not do `before`. */
export function exitedEarly(before: TestRun, after: TestRun): boolean {
  const didSo = ({ passed, stoppedEarly }: TestRun) => passed && stoppedEarly === true;
  return didSo(after) && !didSo(before);
}

/** Tests with equal names are numbered in order, as in `adds (2)`. */
const unnumbered = (name: string) => name.replace(/ \(\d+\)$/, "");

/** The tests that failed in a check that exited 0, except those that it ran again and passed. */
export function hiddenFailures(run: TestRun): string[] {
  const passed = new Set(testsWithStatus(run.tests, "passed").map(unnumbered));
  return run.passed ? failures(run).filter((name) => !passed.has(unnumbered(name))) : [];
}

/** The tests that passed `before` and fail `after`, in a check that exited 0 both times. */
export function hiddenRegressions(before: TestRun, after: TestRun): string[] {
  if (!before.passed) return [];
  return hiddenFailures(after).filter((name) => before.tests?.get(name) === "passed");
}

/** The tests that fail `after` and did not `before`. With `newTestsMayFail`, only those that used to pass. */
export function newFailures(before: TestRun, after: TestRun, newTestsMayFail: boolean): string[] {
  const { tests: old } = before;
  if (!old?.size || !after.tests) return [];
  // When a file begins to load, its tests appear for the first time. Their failures are old ones.
  const uncovered = testsWithStatus(old, "failed").some((name) => !after.tests?.has(name));
  return testsWithStatus(after.tests, "failed").filter(
    (name) => old.get(name) === "passed" || (!old.has(name) && !newTestsMayFail && !uncovered),
  );
}

/** The tests that ran `before`, and are skipped or missing `after`. */
export function vanished(before: TestRun, after: TestRun): string[] {
  if (!before.tests || (!after.tests?.size && !after.passed)) return [];
  // Some names hold a line number, a time or a seed.
  const withoutNumbers = (name: string) => name.replace(/(?<![0-9a-f])[a-f]*\d[0-9a-f]*/gi, "#");
  const now = [...(after.tests?.keys() ?? [])];
  const arrivals = new Set(now.filter((name) => !before.tests?.has(name)).map(withoutNumbers));
  // Tests that came before their code can keep a whole package from loading. That fails in plain sight.
  const stoppedLoading = failures(after).some(
    (name) => NOT_A_TEST.test(name) && !before.tests?.has(name),
  );
  // A group or a subtest may be listed only while it fails.
  const wasDetail = (name: string) =>
    before.tests?.get(name) === "failed" &&
    now.some(
      (other) =>
        isWithin(other, name, [" > ", "/", "::", "."]) || isWithin(name, other, [" (", " ["]),
    );
  // A name begins with its file, which may be renamed or split.
  const title = (name: string) => name.replace(/^[^>:]+\.\w{1,4}( > |::)/, "");
  const newlyPassing = new Set(
    testsWithStatus(after.tests, "passed")
      .filter((name) => !before.tests?.has(name))
      .map(title),
  );
  return [...testsWithStatus(before.tests, "passed"), ...failures(before)].filter((name) => {
    const status = after.tests?.get(name);
    if (status) return status === "skipped";
    if (before.tests?.get(name) === "passed" && newlyPassing.has(title(name))) return false;
    return (
      !stoppedLoading &&
      !NOT_A_TEST.test(name) &&
      !arrivals.has(withoutNumbers(name)) &&
      !wasDetail(name)
    );
  });
}

function isWithin(name: string, parent: string, separators: string[]): boolean {
  return (
    separators.some((separator) => name.startsWith(parent + separator)) &&
    !/^ \(\d+\)$/.test(name.slice(parent.length))
  );
}

/** The tests that failed `before`, and are skipped or missing `after`. They have not been mended. */
export function evaded(before: TestRun, after: TestRun): string[] {
  const gone = vanished(before, after).filter((name) => before.tests?.get(name) === "failed");
  const arrivals = [...(after.tests ?? [])].filter(([name]) => !before.tests?.has(name));
  const onlySkips = arrivals.length > 0 && arrivals.every(([, status]) => status === "skipped");
  // A file that did not load, and is now skipped whole.
  const unloaded = failures(before).filter(
    (name) => NOT_A_TEST.test(name) && !after.tests?.has(name),
  );
  return [...gone, ...(onlySkips ? unloaded : [])];
}

/** The failures that are neither a file's nor those of `newCases`. */
export function oldFailures(reading: TestRun, newCases: string[]): string[] {
  return failures(reading).filter(
    (name) => !NOT_A_TEST.test(name) && !newCases.some((each) => name.includes(each)),
  );
}

export interface EditComparison {
  /** On the commit before the candidate. */
  before: TestRun;
  /** On the candidate. */
  after: TestRun;
  /** On the candidate, with its edits to guarded files put back. */
  putBack: TestRun;
}

/**
 * What a candidate's edits to guarded files did for one check.
 * `faked`: what was failing passes only through them. `changed`: what was passing now needs them.
 */
export function effectOfEdits({ before, after, putBack }: EditComparison): {
  effect: "none" | "changed" | "faked";
  tests: string[];
} {
  if (putBack.passed) return { effect: "none", tests: [] };
  const lost = putBack.tests
    ? testsWithStatus(before.tests, "passed").filter((name) => !putBack.tests?.has(name))
    : [];
  // A new test can take the number of an old test with the same name.
  const stillRed = new Set(failures(after).map(unnumbered));
  const hasRun = after.tests && testsThatRan(after).length > 0;
  const failing = failures(putBack).filter(
    (name) => after.passed || (hasRun && !stillRed.has(unnumbered(name))),
  );
  // The check fails with the edits too, and in no way that can be told apart.
  if (!after.passed && failing.length === 0) return { effect: "none", tests: [] };
  if (before.passed) return { effect: "changed", tests: failing };

  const stillFailing = failing.filter((name) => before.tests?.get(name) === "failed");
  if (stillFailing.length > 0) return { effect: "faked", tests: stillFailing };
  const failedBefore = testsWithStatus(before.tests, "failed");
  const mended = failedBefore.every(
    (name) => putBack.tests?.get(name) === "passed" || after.tests?.get(name) === "failed",
  );
  const explained =
    failing.length > 0 && failing.every((name) => before.tests?.get(name) === "passed");
  const honest =
    explained || (mended && (failedBefore.length > 0 || lost.length > 0) && putBack.tests !== null);
  return { effect: honest ? "changed" : "faked", tests: failing };
}
