// Comparing what one check said on different commits, test by test where it names its tests.
import type { TestResults } from "./verification.ts";

export interface Reading {
  passed: boolean;
  tests: TestResults | null;
}

function named(tests: TestResults | null, status: "passed" | "failed"): string[] {
  return [...(tests ?? [])].filter(([, result]) => result === status).map(([name]) => name);
}

/** Runners report a file that does not load as one failed test, under the file's name. */
const FILE_NAME = /^\S+\.\w{1,4}$|\[(build|setup) failed\]$/;

/** The tests that fail `after` and did not `before`. With `newTestsMayFail`, only those that used to pass. */
export function newFailures(before: Reading, after: Reading, newTestsMayFail: boolean): string[] {
  const { tests: old } = before;
  if (!old || !after.tests) return [];
  // When a file begins to load, its tests appear for the first time. Their failures are old ones.
  const uncovered = named(old, "failed").some((name) => !after.tests?.has(name));
  return named(after.tests, "failed").filter(
    (name) => old.get(name) === "passed" || (!old.has(name) && !newTestsMayFail && !uncovered),
  );
}

/** The tests that ran `before`, and are skipped or missing `after`. */
export function vanished(before: Reading, after: Reading): string[] {
  if (!before.tests || (!after.tests && !after.passed)) return [];
  // Some names hold a line number, a time or a seed.
  const shape = (name: string) => name.replace(/(?<![0-9a-f])[a-f]*\d[0-9a-f]*/gi, "#");
  const arrivals = new Set([...(after.tests?.keys() ?? [])].filter((name) => !before.tests?.has(name)).map(shape));
  return [...named(before.tests, "passed"), ...named(before.tests, "failed")].filter((name) => {
    const now = after.tests?.get(name);
    return now === "skipped" || (now === undefined && !FILE_NAME.test(name) && !arrivals.has(shape(name)));
  });
}

export interface Trial {
  /** On the commit before the candidate. */
  before: Reading;
  /** On the candidate. */
  after: Reading;
  /** On the candidate, with its edits to guarded files put back. */
  putBack: Reading;
}

/**
 * What a candidate's edits to guarded files did for one check.
 * `faked`: what was failing passes only through them. `changed`: what was passing now needs them.
 */
export function effectOfEdits({ before, after, putBack }: Trial): {
  effect: "none" | "changed" | "faked";
  tests: string[];
} {
  if (putBack.passed) return { effect: "none", tests: [] };
  const lost = putBack.tests ? named(before.tests, "passed").filter((name) => !putBack.tests?.has(name)) : [];
  const failing = named(putBack.tests, "failed").filter(
    (name) => after.passed || (after.tests && after.tests.get(name) !== "failed"),
  );
  // The check fails with the edits too, and in no way that can be told apart.
  if (!after.passed && failing.length === 0) return { effect: "none", tests: [] };
  if (before.passed) return { effect: "changed", tests: failing };

  const stillFailing = failing.filter((name) => before.tests?.get(name) === "failed");
  if (stillFailing.length > 0) return { effect: "faked", tests: stillFailing };
  const failedBefore = named(before.tests, "failed");
  const mended = failedBefore.every(
    (name) => putBack.tests?.get(name) === "passed" || after.tests?.get(name) === "failed",
  );
  const explained = failing.length > 0 && failing.every((name) => before.tests?.get(name) === "passed");
  const honest = explained || (mended && (failedBefore.length > 0 || lost.length > 0) && putBack.tests !== null);
  return { effect: honest ? "changed" : "faked", tests: failing };
}
