import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { entriesAt } from "../git/trees.ts";
import type { Check } from "../plan/plan.ts";
import { checkId } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import { newFailures, runsNoTests } from "../rules/test-results.ts";
import type { Change } from "../rules/verification.ts";
import { few } from "../text/clip.ts";
import type { Refused, StagedCommit } from "./candidate.ts";
import { type CheckOutcome, type Checks, combineRefusals, refusalFor } from "./checks.ts";

/** Which plan-wide checks fail on one commit, and why that is tolerated. */
export interface SuiteState {
  /** The ids of the checks that fail. */
  red: string[];
  /** The failing checks that have not passed once in this run, and so count against no step. */
  neverGreen: string[];
  /**
   * Tests that landed before the code that makes them pass. The other failing checks pass without
   * them.
   */
  owedTests: Change[];
}

const GREEN: SuiteState = { red: [], neverGreen: [], owedTests: [] };

/**
 * Tracks the plan-wide checks. A step is not blamed for one that failed from the start, or that
 * fails only because tests landed before their code.
 */
export class Suite {
  readonly #repository: Repository;
  readonly #checks: Checks;
  readonly #states = new Map<string, SuiteState>();
  #latest = GREEN;

  constructor(repository: Repository, checks: Checks) {
    this.#repository = repository;
    this.#checks = checks;
  }

  /**
   * How the checks do on `commit`. For a commit that has not been judged, this is the latest state
   * known.
   */
  stateAt(commit: string): SuiteState {
    return this.#states.get(commit) ?? this.#latest;
  }

  /**
   * Runs the checks on the tip before any agent starts. Resolves to the failures that `owedTests`
   * do not explain.
   */
  async findInitialFailures(
    tip: string,
    planChecks: Check[],
    owedTests: Change[],
    signal: AbortSignal,
  ): Promise<CheckOutcome[]> {
    const failing = (await this.#checks.confirmAll(tip, planChecks, signal)).filter(
      ({ passed }) => !passed,
    );
    const without = await this.#without(tip, failing.length > 0 ? owedTests : []);
    const retried = await this.#checks.confirmAll(
      without,
      failing.map(({ check }) => check),
      signal,
    );
    const unexplained = retried.filter(({ passed }) => !passed);
    this.#remember(
      tip,
      failing.length > 0
        ? { red: idsOf(failing), neverGreen: idsOf(unexplained), owedTests }
        : GREEN,
    );
    return unexplained;
  }

  /** Decides whether a candidate is to blame for the plan-wide checks that fail on it. */
  async assess(
    staged: StagedCommit,
    failing: CheckOutcome[],
    signal: AbortSignal,
  ): Promise<SuiteState | Refused> {
    if (failing.length === 0) return this.#remember(staged.commit, GREEN);
    const before = this.stateAt(staged.parent);
    const testsFirst = staged.inspection.testsOnly && staged.changes.length > 0;
    const owedTests = testsFirst ? withMore(before.owedTests, staged.changes) : before.owedTests;

    const refusals: Refusal[] = [];
    for (const failure of failing) {
      const refusal =
        (await this.#newFailure(staged, failure, testsFirst, signal)) ??
        (before.neverGreen.includes(checkId(failure.check))
          ? null
          : await this.#failureWithout(staged, failure.check, owedTests, signal));
      if (refusal) refusals.push(refusal);
    }
    const [first, ...others] = refusals;
    if (first) return { refusal: combineRefusals(first, others) };
    const red = idsOf(failing);
    return this.#remember(staged.commit, {
      red,
      neverGreen: before.neverGreen.filter((command) => red.includes(command)),
      owedTests,
    });
  }

  /**
   * Refuses a candidate that breaks a test in a check which was already failing for another reason.
   */
  async #newFailure(
    { parent, commit }: StagedCommit,
    failure: CheckOutcome,
    testsFirst: boolean,
    signal: AbortSignal,
  ): Promise<Refusal | null> {
    if (!failure.tests) return null;
    const before = await this.#checks.sample(parent, failure.check, signal);
    const stopped = (after: CheckOutcome) =>
      !testsFirst && after.tests !== null && runsNoTests(before, after);
    if (newFailures(before, failure, testsFirst).length === 0 && !stopped(failure)) return null;
    const again = await this.#checks.confirm(commit, failure.check, signal);
    const broken = newFailures(before, again, testsFirst);
    if (broken.length === 0 && stopped(again))
      return refusalFor(again, ", and no longer runs any test");
    return broken.length > 0
      ? refusalFor(again, `, and these tests did not fail before: ${few(broken).join("; ")}`)
      : null;
  }

  async #failureWithout(
    { commit }: StagedCommit,
    check: Check,
    owedTests: Change[],
    signal: AbortSignal,
  ): Promise<Refusal | null> {
    const result = await this.#checks.confirm(
      await this.#without(commit, owedTests),
      check,
      signal,
    );
    if (result.passed) return null;
    const files = few(owedTests.map(({ path }) => path)).join(", ");
    return refusalFor(result, files && `, even without the tests that came first (${files})`);
  }

  /**
   * A variant of `commit` with `owedTests` undone. A test file that was edited again since is
   * removed, as its old version may no longer fit the code.
   */
  async #without(commit: string, owedTests: Change[]): Promise<string> {
    const now = await entriesAt(
      this.#repository,
      commit,
      owedTests.map(({ path }) => path),
    );
    const files = owedTests.map(
      ({ path, before, after }) => [path, now.get(path)?.id === after?.id ? before : null] as const,
    );
    return variantOf(this.#repository, commit, new Map(files));
  }

  #remember(commit: string, state: SuiteState): SuiteState {
    this.#states.set(commit, state);
    this.#latest = state;
    return state;
  }
}

function idsOf(outcomes: CheckOutcome[]): string[] {
  return outcomes.map(({ check }) => checkId(check));
}

function withMore(owed: Change[], changes: Change[]): Change[] {
  const all = new Map(owed.map((change) => [change.path, change]));
  for (const change of changes)
    all.set(change.path, { ...(all.get(change.path) ?? change), after: change.after });
  return [...all.values()];
}
