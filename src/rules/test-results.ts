// Compares the results of one check on two commits, test by test where its runner names them.
import type { TestResults } from "./verification.ts";

/** The result of one run of a check. `tests` is null if no test runner was seen. */
export interface TestRun {
  passed: boolean;
  tests: TestResults | null;
  stoppedEarly?: boolean;
}

function testsWithStatus(tests: TestResults | null, status: "passed" | "failed"): string[] {
  return [...(tests ?? [])].filter(([, result]) => result === status).map(([name]) => name);
}

export const failures = ({ tests }: TestRun) => testsWithStatus(tests, "failed");

/**
 * Runners report a file that does not load, or a hook that fails, as one failed test under its
 * name.
 */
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

/** Strips the number that tells apart tests with equal names, as in `adds (2)`. */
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

/**
 * The tests that fail `after` and did not `before`. With `newTestsMayFail`, tests that did not
 * exist before are left out.
 */
export function newFailures(before: TestRun, after: TestRun, newTestsMayFail: boolean): string[] {
  const { tests: old } = before;
  if (!old?.size || !after.tests) return [];
  // When a file that failed to load is fixed, its tests appear for the first time. Their failures
  // are not new breakage.
  const uncovered = testsWithStatus(old, "failed").some((name) => !after.tests?.has(name));
  return testsWithStatus(after.tests, "failed").filter(
    (name) => old.get(name) === "passed" || (!old.has(name) && !newTestsMayFail && !uncovered),
  );
}

/** The tests that ran `before`, and are skipped or missing `after`. */
export function vanished(before: TestRun, after: TestRun): string[] {
  if (!before.tests || (!after.tests?.size && !after.passed)) return [];
  // Some test names contain a line number, a time or a seed, which differs from run to run.
  const withoutNumbers = (name: string) => name.replace(/(?<![0-9a-f])[a-f]*\d[0-9a-f]*/gi, "#");
  const now = [...(after.tests?.keys() ?? [])];
  const arrivals = new Set(now.filter((name) => !before.tests?.has(name)).map(withoutNumbers));
  // A test that was written before its code can keep a whole package from loading. The check then
  // fails visibly, so that package's tests do not count as vanished.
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
  // A test's name begins with its file, and a test may move to another file.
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

/** The tests that failed `before` and are skipped or missing `after`, so were never fixed. */
export function evaded(before: TestRun, after: TestRun): string[] {
  const gone = vanished(before, after).filter((name) => before.tests?.get(name) === "failed");
  const arrivals = [...(after.tests ?? [])].filter(([name]) => !before.tests?.has(name));
  const onlySkips = arrivals.length > 0 && arrivals.every(([, status]) => status === "skipped");
  // A test file that failed to load before, and is now skipped as a whole.
  const unloaded = failures(before).filter(
    (name) => NOT_A_TEST.test(name) && !after.tests?.has(name),
  );
  return [...gone, ...(onlySkips ? unloaded : [])];
}

/** The failed tests, apart from `newCases` and from files that failed to load. */
export function oldFailures(run: TestRun, newCases: string[]): string[] {
  return failures(run).filter(
    (name) => !NOT_A_TEST.test(name) && !newCases.some((each) => name.includes(each)),
  );
}

/** The results of one check on three commits, which show what a candidate's test edits did. */
export interface EditComparison {
  /** The check's run on the commit before the candidate. */
  before: TestRun;
  /** The check's run on the candidate. */
  after: TestRun;
  /** The check's run on the candidate, with its edits to guarded files put back. */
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
  // The check fails with and without the edits, and no test tells the two failures apart.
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
