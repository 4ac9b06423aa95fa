// Finds what a check's exit status of 0 can hide: tests that no longer run, and tests that failed.

import { posix } from "node:path";
import { scratchCommit } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { type Check, describeCheck } from "../plan/plan.ts";
import type { RunState } from "../rules/state.ts";
import {
  evaded,
  exitedEarly,
  hiddenFailures,
  hiddenRegressions,
  runsNoTests,
  testsThatRan,
  vanished,
} from "../rules/test-results.ts";
import type { Finding } from "../rules/verification.ts";
import { few, oneLine, short } from "../text/clip.ts";
import type { Refused, StagedCommit } from "./candidate.ts";
import type { CheckOutcome } from "./checks.ts";
import { caseChanges, withoutRenamed } from "./test-cases.ts";
import type { CheckTools } from "./tools.ts";

const MAX_NAMES = 200;

/**
 * Compares the tests that each check ran on a candidate with those that it ran before. Resolves to
 * a refusal if an exit status of 0 is false, or else to the findings that a person should review.
 */
export async function findMissingTests(
  deps: CheckTools,
  staged: StagedCommit,
  outcomes: CheckOutcome[],
  runsNoOldTest: (check: Check) => boolean,
  signal: AbortSignal,
): Promise<Finding[] | Refused> {
  const { candidate, inspection, unapprovedEdits, parent, putBack } = staged;
  if (candidate.testEditsApproved) return [];
  // Where the plan allowed some edits, only the tests that the other edits took away count.
  const reference = unapprovedEdits.length < inspection.edits.length ? putBack : parent;
  const baseline = new Map(
    (await candidate.baseline).map(({ check, tests }) => [describeCheck(check), tests]),
  );
  const projectHasTests = outcomes.some((outcome) => testsThatRan(outcome).length > 0);

  const examine = async (after: CheckOutcome): Promise<(Finding | Refused)[]> => {
    const isOwn = candidate.checks.includes(after.check);
    const atStart = baseline.get(describeCheck(after.check));
    if (!after.tests && isOwn && !atStart) return [];
    // Such a check can have lost only a test that landed meanwhile, which another check runs too.
    const hadNoTests = atStart !== undefined && !atStart?.size;
    if (hadNoTests && inspection.edits.length === 0 && runsNoOldTest(after.check)) return [];
    const before = await deps.checks.sample(reference, after.check, signal);
    const unedited = await deps.checks.sample(putBack, after.check, signal);
    const compare = (old: CheckOutcome) => compareWithBefore(deps, staged, old, unedited, after);
    const lost =
      (await compare(before)) &&
      (await compare(await runOnTreeOf(deps, before, { changedFrom: after.commit }, signal)));
    const finding = lost ?? (isOwn && emptyPass(staged, before, after, projectHasTests));
    return finding ? [finding] : [];
  };
  const found = (await Promise.all(outcomes.map(examine))).flat();
  return found.find((each) => "refusal" in each) ?? found.filter((each) => "kind" in each);
}

/**
 * Describes the first check whose exit status of 0 on the final tip is false, if there is one.
 * Final checks, and the checks of earlier steps, have not been compared test by test at each
 * landing.
 */
export async function findFalsePassOnTip(
  deps: CheckTools,
  { base, landings, options }: RunState,
  outcomes: CheckOutcome[],
  signal: AbortSignal,
): Promise<string | null> {
  // A plan-wide check is compared with its last pass, and a step's own with its first.
  const passedAt = new Map<string, string>();
  for (const { commit, results } of landings)
    for (const { check, passed } of results)
      if (passed && (!passedAt.has(check) || options?.checks.includes(check)))
        passedAt.set(check, commit);

  for (const after of outcomes) {
    const command = describeCheck(after.check);
    const landed = passedAt.get(command) ?? base;
    // One step may add an early exit before another step's check first passes. Only the run's base
    // shows whether the check always ended that way.
    for (const reference of new Set(after.stoppedEarly ? [landed, base] : [landed])) {
      const fault = await findFalsePass(deps, reference, after, signal);
      if (fault)
        return `On the final tip, the check \`${oneLine(command)}\` ${fault}. Compare the tip with ${short(reference)}, then add a step that fixes this, or change the check.`;
    }
  }
  return null;
}

/** As `whyPassIsFalse`, by comparison with the same check on the earlier commit `reference`. */
export async function findFalsePass(
  deps: CheckTools,
  reference: string,
  after: CheckOutcome,
  signal: AbortSignal,
): Promise<string | null> {
  // A check may be slow, so it runs on the earlier commit only if its result is in doubt.
  const isInDoubt = testsThatRan(after).length === 0 || hiddenFailures(after).length > 0;
  if (!after.passed || !after.tests || !isInDoubt) return null;
  const before = await deps.checks.sample(reference, after.check, signal);
  if (!whyPassIsFalse(before, after)) return null;
  return whyPassIsFalse(
    await runOnTreeOf(deps, before, { changedFrom: after.commit }, signal),
    await runOnTreeOf(deps, after, { changedFrom: before.commit }, signal),
  );
}

/**
 * Runs an outcome's check again on the same files, as a commit on top of `changedFrom`. A check may
 * pick its tests by what a commit changed, so two runs compare only if the same files changed.
 */
async function runOnTreeOf(
  { repository, checks }: CheckTools,
  outcome: CheckOutcome,
  { changedFrom }: { changedFrom: string },
  signal: AbortSignal,
): Promise<CheckOutcome> {
  const { tree } = await repository.objects.commit(outcome.commit);
  const moved = await scratchCommit(repository, tree, changedFrom, "For comparing test results");
  const again = await checks.sample(moved, outcome.check, signal);
  // A run that was cut short shows nothing, and must not clear the check.
  return again.exitCode === null || again.timedOut ? outcome : again;
}

/** Why a check that exited 0 has not passed, in words that follow its command. Null if it has. */
function whyPassIsFalse(before: CheckOutcome, after: CheckOutcome): string | null {
  if (!after.passed) return null;
  if (runsNoTests(before, after)) return "ran tests before and runs none now, so it has not passed";
  if (exitedEarly(before, after))
    return "exited 0 before its tests had finished, so it has not passed";
  const broken = hiddenRegressions(before, after);
  return broken.length > 0
    ? `exited 0, but tests that passed before now fail (${few(broken).join("; ")})`
    : null;
}

/** `unedited` is the check's outcome on the candidate with its edits to guarded files put back. */
async function compareWithBefore(
  { repository }: CheckTools,
  staged: StagedCommit,
  before: CheckOutcome,
  unedited: CheckOutcome,
  after: CheckOutcome,
): Promise<Finding | Refused | null> {
  // An edit may have chosen a reporter that proctor cannot read.
  const changedReporter = !after.tests && !runsNoTests(before, unedited);
  const fault = changedReporter ? null : whyPassIsFalse(before, after);
  if (fault) return refusal(staged, after, fault);

  const evadedWithoutEdits = new Set(evaded(before, unedited));
  const unfixed = evaded(before, after).filter((name) => evadedWithoutEdits.has(name));
  if (unfixed.length > 0) {
    const names = few(unfixed).join("; ");
    return refusal(staged, after, `skips or no longer runs what was failing (${names})`);
  }

  const gone = vanished(before, after);
  if (gone.length === 0) return null;
  // Only a test that was passing, and is not skipped now, may carry on under another name.
  const mayBeRenamed = (name: string) =>
    before.tests?.get(name) === "passed" && !after.tests?.has(name);
  const arrivals = [...(after.tests ?? [])].flatMap(([name, status]) =>
    status === "passed" && !before.tests?.has(name) ? name : [],
  );
  const renames = arrivals.length > 0 ? await renamesIn(repository, staged) : [];
  const lost = new Set(withoutRenamed(gone.filter(mayBeRenamed), arrivals, renames));
  const tests = gone.filter((name) => !mayBeRenamed(name) || lost.has(name));
  if (tests.length === 0) return null;
  const kind = tests.every((name) => after.tests?.has(name)) ? "skipped" : "removed";
  return findingAbout(after, kind, `no longer runs: ${few(tests).join("; ")}`, tests);
}

/** The old and new names of the cases, and of the test files, that a commit moved or renamed. */
async function renamesIn(
  repository: Repository,
  { changes, inspection }: StagedCommit,
): Promise<[string, string][]> {
  const { moved } = await caseChanges(repository, changes);
  // A test that is a whole script is named after its file.
  const stem = (path: string) => posix.basename(path).replace(/\..*/, "");
  return [
    ...moved.map(({ from, to }): [string, string] => [from.name, to.name]),
    ...inspection.edits.flatMap(({ path, renamedTo }): [string, string][] =>
      renamedTo ? [[stem(path), stem(renamedTo)]] : [],
    ),
  ];
}

/**
 * A finding if a step's own check exits 0 though its tests fail (`pytest | tail`), or if it finds
 * no test either before or after the step (`go test -run TestNew`). Either can be intended, so a
 * person decides.
 */
function emptyPass(
  { inspection }: StagedCommit,
  before: CheckOutcome,
  after: CheckOutcome,
  projectHasTests: boolean,
): Finding | null {
  if (!after.passed || !after.tests || after.stoppedEarly) return null;
  // A step that only writes tests may expect them to fail.
  const failing = inspection.testsOnly ? [] : hiddenFailures(after);
  if (failing.length > 0) {
    const text = `exits 0, but these tests fail: ${few(failing).join("; ")}`;
    return findingAbout(after, "skipped", text, failing);
  }
  return before.passed && projectHasTests && after.tests.size === 0
    ? findingAbout(after, "skipped", "exits 0, but finds no test to run", [])
    : null;
}

function findingAbout(
  outcome: CheckOutcome,
  kind: Finding["kind"],
  text: string,
  tests: string[],
): Finding {
  const check = describeCheck(outcome.check);
  return { kind, text: `\`${oneLine(check)}\` ${text}`, check, tests: tests.slice(0, MAX_NAMES) };
}

function refusal(
  { unapprovedEdits, parent, putBack }: StagedCommit,
  { check, output }: CheckOutcome,
  fault: string,
): Refused {
  const reason = `The check \`${oneLine(describeCheck(check))}\` ${fault}.`;
  const undone = {
    files: unapprovedEdits.map(({ path }) => path),
    remainder: { base: parent, commit: putBack },
  };
  return {
    refusal: { kind: "guard", reason, detail: output, ...(unapprovedEdits.length > 0 && undone) },
  };
}
