// Which checks are asked of which commit.
import { type Check, describeCheck, type Step } from "../plan/plan.ts";
import type { RunState, StepRecord } from "./state.ts";
import { stepsIn } from "./step-state.ts";

export function asChecks(commands: string[]): Check[] {
  return commands.map((command) => ({ kind: "command", command }));
}

/** A step's checks that must go on passing after it has landed. */
export function lastingChecks(step: Step): Check[] {
  return step.checks.filter((check) => check.kind === "file" || !check.once);
}

/** `checks` without repeats, and without those in `except`. */
export function distinct(checks: Check[], except: Check[] = []): Check[] {
  const seen = new Set(except.map(describeCheck));
  return checks.filter(
    (check) => !seen.has(describeCheck(check)) && seen.add(describeCheck(check)),
  );
}

/** What the final tip must pass: the plan-wide checks, the final ones, and each completed step's lasting checks. */
export function finalChecks(state: RunState): Check[] {
  const planWide = asChecks([
    ...(state.options?.checks ?? []),
    ...(state.options?.finalChecks ?? []),
  ]);
  return distinct([...planWide, ...stepsIn(state, "completed").flatMap(lastingChecks)]);
}

/** The checks that a step broke and has yet to mend, less those that have since left the plan. */
export function owedBy(state: RunState, { owes }: StepRecord): Check[] {
  if (owes.length === 0) return [];
  const standing = new Set(
    [...finalChecks(state), ...state.plan.steps.flatMap(lastingChecks)].map(describeCheck),
  );
  return owes.filter((check) => standing.has(describeCheck(check)));
}
