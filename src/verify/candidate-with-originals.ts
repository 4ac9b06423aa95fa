// Runs a passing candidate's checks again with the original tests put back, to find out whether it
// passes only because it changed or added tests.

import { variantOf } from "../git/commits.ts";
import { type Check, describeCheck } from "../plan/plan.ts";
import { stopsATest } from "../rules/originals.ts";
import { NO_FILE } from "../rules/review.ts";
import { effectOfEdits, failures, oldFailures } from "../rules/test-results.ts";
import type { GuardedEdit } from "../rules/verification.ts";
import { few, oneLine } from "../text/clip.ts";
import type { Refused, StagedCommit } from "./candidate.ts";
import type { CheckOutcome } from "./checks.ts";
import { type Blamed, EditBlame, type EditEffect, originalsOf } from "./edit-blame.ts";
import { matcherOf } from "./globs.ts";
import { findMissingTests } from "./missing-tests.ts";
import { newTestsOnly } from "./new-tests-only.ts";
import { type FileOverrides, runOldTests, without } from "./old-tests.ts";
import type { CheckTools } from "./tools.ts";

/**
 * Resolves to the candidate's edits to guarded files, each classified, or to a refusal. `measured`
 * holds the outcomes on the candidate of the step's own checks and the plan-wide ones.
 */
export async function tryWithOriginals(
  tools: CheckTools,
  staged: StagedCommit,
  measured: CheckOutcome[],
  signal: AbortSignal,
): Promise<GuardedEdit[] | Refused> {
  const { candidate, inspection, unapprovedEdits, putBack } = staged;
  const commands = measured.filter(({ check }) => check.kind === "command");
  const trial = new CandidateWithOriginals(tools, staged, commands, signal);
  const blame = new EditBlame(tools, staged, signal);
  const runsNoOldTest = await trial.findNewTestsOnly();
  const withOldTests = commands.filter(({ check }) => !runsNoOldTest(check));
  const outcomes = (await Promise.all(withOldTests.map((after) => trial.effectOn(after)))).filter(
    (each) => each !== null,
  );
  const faked = outcomes.find(({ effect }) => effect === "faked");
  if (faked) return trial.refusal(faked, blame);

  const missing = await findMissingTests(tools, staged, commands, runsNoOldTest, signal);
  if ("refusal" in missing) return missing;

  const newTests = inspection.added.filter(({ isTest }) => isTest);
  const needsEdits = async ({ check }: CheckOutcome) =>
    !(await tools.checks.sample(putBack, check, signal)).passed;
  const dependent =
    unapprovedEdits.length > 0 &&
    newTests.length > 0 &&
    (await Promise.all(commands.map(needsEdits))).includes(true);
  const allowed = matcherOf(candidate.step.edits);
  const added = newTests.map(({ path, before, after }): GuardedEdit => {
    const permitted = candidate.testEditsApproved || allowed(path);
    const rare = { ...(dependent && { dependent }), ...(permitted && { permitted }) };
    return { path, before, after, status: "allowed", findings: [], newTest: true, ...rare };
  });
  const blamed = await Promise.all([
    ...missing.map((finding) => blame.forMissing(finding, commands)),
    ...outcomes.map((outcome) => blame.forChange(outcome)),
  ]);
  return [...classifyEdits(staged, blamed.flat()), ...added];
}

class CandidateWithOriginals {
  readonly #tools: CheckTools;
  readonly #staged: StagedCommit;
  readonly #measured: CheckOutcome[];
  readonly #signal: AbortSignal;

  constructor(
    tools: CheckTools,
    staged: StagedCommit,
    measured: CheckOutcome[],
    signal: AbortSignal,
  ) {
    this.#tools = tools;
    this.#staged = staged;
    this.#measured = measured;
    this.#signal = signal;
  }

  /** Finds the checks that run only new tests, even with the edits put back. */
  async findNewTestsOnly(): Promise<(check: Check) => boolean> {
    const { repository, checks } = this.#tools;
    const { putBack, newTests } = this.#staged;
    if (newTests.length === 0) return () => false;
    const unedited = this.#measured.map(({ check }) => checks.sample(putBack, check, this.#signal));
    return newTestsOnly(repository, await Promise.all(unedited), newTests);
  }

  /** What the candidate's test edits and new tests did for one check. Null if nothing. */
  async effectOn(after: CheckOutcome): Promise<EditEffect | null> {
    const { commit, parent, inspection, unapprovedEdits, originals, newTests } = this.#staged;
    if ((unapprovedEdits.length === 0 && newTests.length === 0) || (!after.passed && !after.tests))
      return null;
    // If the check already passed before this step, new tests cannot have faked a fix. They are
    // examined on the final tip instead, all at once.
    const holds = async (on: string) =>
      (await this.#tools.checks.sample(on, after.check, this.#signal)).passed;
    if ((await holds(this.#staged.putBack)) && (newTests.length === 0 || (await holds(parent))))
      return null;

    const appended = unapprovedEdits
      .filter(({ addition }) => addition === "cases")
      .map(({ path }) => path);
    const keepsEdits = unapprovedEdits.length < inspection.edits.length;
    const changes = { commit, originals, appended, newTests, keepsEdits };
    const old = await runOldTests(this.#tools, changes, after, this.#signal);
    if (!old) return this.#besideNewTests(after);
    if (old.run.passed) return null;

    const before = await this.#confirm(parent, old.emptyFiles, after);
    const outcome = {
      after,
      putBack: old.run,
      ...effectOfEdits({ before, after, putBack: old.run }),
    };
    if (outcome.effect === "none") return null;
    const isUnknown = outcome.effect === "faked" && !before.tests?.size;
    return isUnknown && (await this.#passedElsewhere(outcome))
      ? { ...outcome, effect: "changed" }
      : outcome;
  }

  /**
   * Judges a check that cannot run without the new tests. Those tests may rely on lines that were
   * added for them, but the check may rely on no other edit to a guarded file.
   */
  async #besideNewTests(after: CheckOutcome): Promise<EditEffect | null> {
    const { commit, inspection, unapprovedEdits, originals } = this.#staged;
    if (unapprovedEdits.length === 0 || !after.passed) return null;
    const putBack = await this.#tools.checks.sample(
      this.#staged.putBack,
      after.check,
      this.#signal,
    );
    const tests = oldFailures(putBack, inspection.newCases).filter((name) =>
      after.tests?.has(name),
    );
    if (tests.length > 0 && !(await this.#confirm(commit, originals, after)).passed) {
      const outcome: EditEffect = { after, putBack, effect: "faked", tests };
      return (await this.#passedElsewhere(outcome)) ? { ...outcome, effect: "changed" } : outcome;
    }
    const rewritten = originalsOf(
      this.#staged,
      unapprovedEdits.filter(({ addition }) => !addition),
    );
    const run = await this.#confirm(commit, rewritten, after);
    return run.passed ? null : { after, putBack: run, effect: "changed", tests: failures(run) };
  }

  /**
   * Whether another check shows that the failing tests passed before this step. A check such as
   * `grep -q new src/a.js && npm test` cannot show it, as it failed before running any test.
   */
  async #passedElsewhere({ after, tests }: EditEffect): Promise<boolean> {
    const { commit, parent, unapprovedEdits } = this.#staged;
    for (const other of this.#measured.filter((each) => each !== after)) {
      const before = await this.#tools.checks.sample(parent, other.check, this.#signal);
      if (tests.some((name) => before.tests?.get(name) === "failed")) return false;
      if (tests.length > 0 && tests.every((name) => before.tests?.get(name) === "passed"))
        return true;
      if (!before.passed) continue;
      // Without test names, assume that two checks run the same tests if they need the same edits.
      const needed: FileOverrides[] = [];
      for (const original of unapprovedEdits.map((edit) => originalsOf(this.#staged, [edit]))) {
        if (!(await this.#confirm(commit, original, after)).passed) needed.push(original);
      }
      const runs = await Promise.all(
        needed.map((original) => this.#confirm(commit, original, other)),
      );
      if (runs.length > 0 && runs.every(({ passed }) => !passed)) return true;
    }
    return false;
  }

  /**
   * The refusal for a faked fix. It blames the new test files only if putting the edited files back
   * does not reproduce the failure.
   */
  async refusal(outcome: EditEffect, blame: EditBlame): Promise<Refused> {
    const { after, putBack, tests } = outcome;
    const { commit, parent, unapprovedEdits, originals, newTests } = this.#staged;
    const withNew = await this.#confirm(commit, originals, after);
    const editsDidIt =
      unapprovedEdits.length > 0 &&
      !withNew.passed &&
      (after.passed || tests.some((name) => failures(withNew).includes(name)));
    const files =
      editsDidIt || newTests.length === 0 ? unapprovedEdits.map(({ path }) => path) : newTests;
    const check = oneLine(describeCheck(after.check));
    const what =
      tests.length > 0
        ? `What was failing in \`${check}\` (${few(tests).join("; ")}) is gone`
        : `The check \`${check}\` was failing, and passes`;
    const means = files === newTests ? "the new" : "the edits to";
    const causes = files === newTests ? [] : await blame.forChange(outcome);
    const named = causes.length > 0 ? causes.map(({ path }) => path) : files;
    const reason = `${what} only through ${means} ${few(named).join(", ")}, which the step has no \`step-edits:\` for.`;
    const undone = new Map([...originals, ...without(files === newTests ? files : [])]);
    const remainder = {
      base: parent,
      commit: await variantOf(this.#tools.repository, commit, undone),
    };
    return {
      refusal: {
        kind: "guard",
        reason,
        detail: putBack.output,
        files: [...undone.keys()],
        remainder,
      },
    };
  }

  async #confirm(
    commit: string,
    files: FileOverrides,
    { check }: CheckOutcome,
  ): Promise<CheckOutcome> {
    return this.#tools.checks.confirm(
      await variantOf(this.#tools.repository, commit, files),
      check,
      this.#signal,
    );
  }
}

/** Gives each guarded edit its findings and its status. */
function classifyEdits(
  { inspection, unapprovedEdits }: StagedCommit,
  blamed: Blamed[],
): GuardedEdit[] {
  const blamedOn = (file: string) =>
    blamed.flatMap(({ path, finding }) => (path === file ? finding : []));
  const edits = inspection.edits.map((edit): GuardedEdit => {
    const { path, before, after, renamedTo, additive, addition } = edit;
    if (!unapprovedEdits.includes(edit))
      return { path, before, after, status: "allowed", findings: edit.findings };
    const measured = blamedOn(path);
    const read = renamedTo ? [] : edit.findings;
    const status = measured.length > 0 || read.some(stopsATest) ? "review" : "harmless";
    const rare = { ...(additive && { additive }), ...(addition && { addition }) };
    return { path, before, after, status, findings: [...read, ...measured], ...rare };
  });
  const unexplained = blamedOn(NO_FILE);
  return unexplained.length > 0
    ? [
        ...edits,
        { path: NO_FILE, before: null, after: null, status: "review", findings: unexplained },
      ]
    : edits;
}
