import type { Step } from "../plan/plan.ts";
import { type RunState, recordOf, type StepRecord } from "./state.ts";

/**
 * A2A's names for the states of a task, with `pending` and `skipped` for steps that no agent has
 * been given.
 */
export type StepState =
  | "pending"
  | "submitted"
  | "working"
  | "input-required"
  | "completed"
  | "failed"
  | "canceled"
  | "skipped";

export function stepState(step: Pick<Step, "done" | "calledOff">, record: StepRecord): StepState {
  if (record.outcome?.state === "completed") return "completed";
  if ((step.done || step.calledOff) && !record.reopened) return "skipped";
  if (record.outcome) return record.outcome.state;
  if (record.waiting) return "input-required";
  if (record.open) return record.open.active || record.open.proposed ? "working" : "submitted";
  return record.takeover ? "input-required" : "pending";
}

export function stepsIn(state: RunState, ...wanted: StepState[]): Step[] {
  return state.plan.steps.filter((step) =>
    wanted.includes(stepState(step, recordOf(state, step.id))),
  );
}

/** Whether `step` is completed or skipped, so that the steps after it may go ahead. */
export function isSettled(state: RunState, step: Step): boolean {
  const current = stepState(step, recordOf(state, step.id));
  return current === "completed" || current === "skipped";
}

export function waitingReason({ waiting, takeover, attempts }: StepRecord): string | null {
  if (!waiting && takeover) {
    const last = attempts.at(-1);
    const refusal = last?.byPerson && last.end?.as === "refused" ? last.end.refusal : null;
    const verdict = refusal ? ` What they submitted was refused. ${refusal.reason}` : "";
    return `A person has taken it over, in ${takeover.path}.${verdict}`;
  }
  if (!waiting) return null;
  if (waiting.for === "answer") return waiting.question.text;
  if (waiting.for === "approval") return "It needs a person's approval before it starts.";
  const claim = waiting.attempt.report.test_change;
  return claim ? `${waiting.refusal.reason} The agent says: ${claim}` : waiting.refusal.reason;
}

/** Says why a step that its author called off is skipped. Null for any other step. */
export function calledOffText({ id, calledOff }: Step): string | null {
  return calledOff ? `${id} is skipped, since ${calledOff}.` : null;
}
