// A check's identity, and which checks each commit must pass.
import { type Check, describeCheck, isHidden, type Plan, type Step } from "../plan/plan.ts";
import type { RunState, StepRecord } from "./state.ts";
import { stepsIn } from "./step-state.ts";

/**
 * What checks are compared and cached by: two checks with one id always give the same result.
 * Facts and receipts store these ids, so a check's id must never change. To show a check to a
 * person or an agent, use `describeCheck`.
 */
export function checkId(check: Check): string {
  if (check.kind === "file") return `file exists: ${check.path}`;
  return check.hidden ? describeCheck(check) : check.command;
}

export function asChecks(commands: string[]): Check[] {
  return commands.map((command) => ({ kind: "command", command }));
}

/** A step's checks that must go on passing after it has landed: all but its `accept-once:` ones. */
export function lastingChecks(step: Pick<Step, "checks">): Check[] {
  return step.checks.filter((check) => check.kind === "file" || !check.once);
}

/** As `lastingChecks`, along with those that the step's reviewer has set in this run. */
export function lastingChecksIn({ records }: RunState, step: Step): Check[] {
  return [...lastingChecks(step), ...asChecks(records.get(step.id)?.reviewerChecks ?? [])];
}

/** The plan's hidden checks, each once. */
export function hiddenChecksIn({ steps }: Plan): Extract<Check, { kind: "command" }>[] {
  const hidden = steps.flatMap(({ checks }) => checks.filter(isHidden));
  return distinct(hidden).filter((check) => check.kind === "command");
}

/** `checks` without repeats, and without those in `except`. */
export function distinct(checks: Check[], except: Check[] = []): Check[] {
  const seen = new Set(except.map(checkId));
  return checks.filter((check) => !seen.has(checkId(check)) && seen.add(checkId(check)));
}

/**
 * What the final tip must pass: plan-wide and final checks, and completed steps' lasting checks.
 */
export function finalChecks(state: RunState): Check[] {
  const { checks = [], finalChecks = [] } = state.options ?? {};
  return distinct([
    ...asChecks([...checks, ...finalChecks]),
    ...stepsIn(state, "completed").flatMap((step) => lastingChecksIn(state, step)),
  ]);
}

/** The checks that a step broke and must now fix, less those that have since left the plan. */
export function owedBy(state: RunState, { owes }: StepRecord): Check[] {
  if (owes.length === 0) return [];
  const current = [
    ...finalChecks(state),
    ...state.plan.steps.flatMap((step) => lastingChecksIn(state, step)),
  ];
  const ids = new Set(current.map(checkId));
  return owes.filter((check) => ids.has(checkId(check)));
}
