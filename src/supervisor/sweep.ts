// The final sweep: once no step can move, run every lasting check on the branch's tip.
import { describeCheck } from "../plan/plan.ts";
import { checkId, finalChecks } from "../rules/checks.ts";
import type { Ending, Fact } from "../rules/facts.ts";
import { changedSomething, type RunState, recordOf } from "../rules/state.ts";
import { stepsIn } from "../rules/step-state.ts";
import { clipOutput } from "../text/check-output.ts";
import { few, short } from "../text/clip.ts";
import { findBreakage } from "../verify/bisect.ts";
import { type CheckOutcome, describeFailure, refusalForAll } from "../verify/checks.ts";
import { tryFinalTip } from "../verify/final-tip-with-originals.ts";
import { findFalsePassOnTip } from "../verify/missing-tests.ts";
import { type ActiveRun, requireRoom } from "./active-run.ts";

/**
 * Resolves to the run's failure if no step can fix what the sweep found. Otherwise it may reopen
 * steps, ask for a review, or record that the tip passed.
 */
export async function sweep(run: ActiveRun, signal: AbortSignal): Promise<Ending | null> {
  const { lease, settings } = run;
  const { tools } = run.verifier;
  const { tip, edits } = lease.state;
  const asked = finalChecks(lease.state);
  const outcomes = await tools.checks.confirmAll(tip, asked, signal);
  for (const { check } of outcomes.filter(({ flaky }) => flaky)) {
    lease.warn(
      `The check \`${describeCheck(check)}\` is flaky: it both failed and passed on the final tip.`,
    );
  }
  const failures = outcomes.filter(({ passed }) => !passed);
  if (failures.length > 0) return blame(run, failures, signal);

  const falsePass = await findFalsePassOnTip(tools, lease.state, outcomes, signal);
  if (falsePass) return { state: "failed", reason: falsePass };

  const { raised, cleared } = await tryFinalTip(tools, { tip, edits }, asked, signal);
  const facts: Fact[] = [];
  if (cleared.length > 0)
    facts.push({ type: "review.cleared", edits: cleared.map(({ id }) => id) });
  if (raised) {
    facts.push({
      type: "review.raised",
      check: raised.check,
      edits: raised.edits.map(({ id }) => id),
      listOnly: settings.testEdits === "allow",
    });
  }
  writeUnlessStale(run, signal, [...facts, { type: "run.swept", tip, checks: asked.map(checkId) }]);
  return null;
}

/** Traces every failure, since a step is charged an attempt each time that it is reopened. */
async function blame(
  run: ActiveRun,
  failures: CheckOutcome[],
  signal: AbortSignal,
): Promise<Ending | null> {
  const { lease, repository, settings } = run;
  const { checks } = run.verifier.tools;
  requireRoom(run);
  const { state } = lease;
  const broken = new Map<string, [CheckOutcome, ...CheckOutcome[]]>();
  const unfinished = stepsIn(state, "pending", "failed", "input-required").length > 0;
  let unowned: string | undefined;
  let likely: string | null = null;

  for (const failure of failures) {
    const owed = state.options?.checks.includes(checkId(failure.check))
      ? state.owedTests.map(({ path }) => path)
      : [];
    const good = lastKnownGood(state, failure);
    const commit: string | null =
      owed.length > 0
        ? null
        : await findBreakage(repository, checks, failure, { good, likely }, signal);
    likely = commit ?? likely;
    const step = state.landings.find(
      (landing) => landing.commit === commit && changedSomething(landing),
    )?.step;
    if (step && lease.journal.step(step) && recordOf(state, step).outcome?.state === "completed") {
      const known = broken.get(step);
      if (known) known.push(failure);
      else broken.set(step, [failure]);
      continue;
    }
    // An unfinished step may yet fix this check, so that step is what the run reports. A break in a
    // person's commit is reported at once.
    if (unfinished && (step || !commit)) continue;
    const cause = commit
      ? `It broke at ${short(commit)}, which belongs to no completed step.`
      : owed.length > 0
        ? `No step made the tests in ${few(owed).join(", ")} pass.`
        : `It fails on ${short(good)} too, so no step is to blame; add one that makes it pass.`;
    unowned ??=
      `${describeFailure(failure)} on the final tip. ${cause}\n${clipOutput(failure.output, 1500)}`.trim();
  }

  const facts = [...broken].map(
    ([step, [first, ...others]]): Fact => ({
      type: "step.reopened",
      step,
      owes: [first, ...others].map(({ check }) => check),
      last: recordOf(state, step).used >= settings.attempts,
      refusal: {
        ...refusalForAll(first, others, " on the final tip, and this step's commit broke it"),
        kind: "regression",
      },
    }),
  );
  if (unowned)
    for (const warning of (await run.missingFiles?.explain(failures, signal)) ?? [])
      lease.warn(warning);
  if (facts.length > 0) writeUnlessStale(run, signal, facts);
  const failing = failures.map(({ check }) => checkId(check));
  return unowned ? { state: "failed", reason: unowned, failing } : null;
}

/** The commit to bisect from: the last landing that passed the check, or else the run's base. */
function lastKnownGood({ landings, base }: RunState, failure: CheckOutcome): string {
  const id = checkId(failure.check);
  return (
    landings.findLast(({ results }) => results.some(({ check, passed }) => passed && check === id))
      ?.commit ?? base
  );
}

/**
 * Stores the sweep's facts, unless a person's decision has just outdated them. Reading such a
 * decision aborts `signal`, and a new sweep follows.
 */
function writeUnlessStale({ lease }: ActiveRun, signal: AbortSignal, facts: Fact[]): void {
  for (let written = false; !written; ) {
    lease.journal.refresh();
    signal.throwIfAborted();
    const { seq } = lease.journal;
    written = lease.write(() => (lease.journal.seq === seq ? facts : []));
  }
}
