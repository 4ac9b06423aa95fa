import type { AttemptFact, Fact, Recorded, ReviewFact, StepFact } from "../facts.ts";
import { applyPullFact, type PullFact } from "../pull.ts";
import type { RunState } from "../state.ts";
import { applyAttemptFact } from "./attempt.ts";
import { applyReviewFact } from "./review.ts";
import { applyRunFact } from "./run.ts";
import { applyStepFact } from "./step.ts";

/** Adds one fact to `state`, in place. Replaying a run's facts always gives the same state. */
export function apply(state: RunState, fact: Recorded): void {
  // Only the time between a supervisor's own facts counts as spent, so the time after a crash does
  // not.
  if (state.supervisor && isWrittenBySupervisor(fact))
    state.spend.ms += Math.max(0, fact.at - state.updatedAt);
  if (fact.type === "run.started")
    for (const attempt of state.openAttempts) attempt.runDiedAt ??= state.updatedAt;
  if (isWrittenBySupervisor(fact) || fact.type === "run.started") state.updatedAt = fact.at;

  if (about<AttemptFact>(fact, "attempt.")) applyAttemptFact(state, fact);
  else if (about<StepFact>(fact, "step.")) applyStepFact(state, fact);
  else if (about<ReviewFact>(fact, "review.")) applyReviewFact(state, fact);
  else if (about<PullFact>(fact, "pull.")) applyPullFact(state.pull, fact);
  else applyRunFact(state, fact);

  const open = "step" in fact ? state.records.get(fact.step)?.open : null;
  if (open) state.openAttempts.add(open);
  for (const attempt of state.openAttempts) if (attempt.end) state.openAttempts.delete(attempt);
}

function about<F extends Fact>(fact: Fact, prefix: string): fact is F {
  return fact.type.startsWith(prefix);
}

function isWrittenBySupervisor({ type }: Fact): boolean {
  return (
    type.startsWith("attempt.") ||
    type === "run.noted" ||
    type === "run.rested" ||
    type === "run.spent" ||
    type === "run.ended"
  );
}
