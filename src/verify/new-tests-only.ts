// Finds the checks that run new tests and no old one, as `vitest run new.test.ts` does. Experiments
// on the old tests could show nothing about such a check, so none is made.
import type { Repository } from "../git/repository.ts";
import type { Check } from "../plan/plan.ts";
import { checkId } from "../rules/checks.ts";
import type { CheckOutcome } from "./checks.ts";
import { testFilesIn } from "./old-tests.ts";

/**
 * Returns a function that says whether a check passed by `newTests` alone. `outcomes` are the
 * results of several checks on one commit.
 *
 * A check's own report is not enough to go by, since the check may also run an old test that reports
 * nothing, such as a shell script. So the other checks must have reported every old test file.
 */
export async function newTestsOnly(
  repository: Repository,
  outcomes: CheckOutcome[],
  newTests: string[],
): Promise<(check: Check) => boolean> {
  const isNew = new Set(newTests);
  const narrow = outcomes.filter((outcome) => passesOnlyTestsIn(isNew, outcome));
  const [first] = narrow;
  if (!first) return () => false;

  const reported = new Set(outcomes.flatMap(filesWithPassingTests));
  const files = await testFilesIn(repository, first.commit);
  const areAllReported = files.every((file) => isNew.has(file) || reported.has(file));
  const ids = new Set(narrow.map(({ check }) => checkId(check)));
  return (check) => areAllReported && ids.has(checkId(check));
}

/** Whether a check passed, and so did every test that it reported, and all of those are in `files`. */
export function passesOnlyTestsIn(files: Set<string>, { passed, tests, testFiles }: CheckOutcome) {
  if (!passed || !tests?.size) return false;
  return [...tests].every(
    ([name, status]) => status === "passed" && files.has(testFiles?.get(name) ?? ""),
  );
}

function filesWithPassingTests({ tests, testFiles }: CheckOutcome): string[] {
  return [...(testFiles ?? [])].flatMap(([name, file]) =>
    tests?.get(name) === "passed" ? file : [],
  );
}
