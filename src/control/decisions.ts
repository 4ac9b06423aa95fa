// What a person's word adds to a run's facts. Each is worked out from the latest state, under the store's lock.
import { UserError } from "../errors.ts";
import type { Step } from "../plan/plan.ts";
import type { Fact } from "../rules/facts.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import { stepState, stepsIn } from "../rules/step-state.ts";

export interface Decision {
  facts: Fact[];
  /** What to tell the person. */
  says: string;
}

const MAX_TEXT = 100_000;

export function answer(state: RunState, step: Step, text: string, questionId?: string): Decision {
  const { waiting } = recordOf(state, step.id);
  const open = waiting?.for === "answer" ? waiting.question : null;
  const question = questionId === undefined || questionId === open?.id ? open : null;
  const facts: Fact[] = [{ type: "step.answered", step: step.id, question, text: words(text) }];
  if (question) return { facts, says: `Answered ${step.id}.` };
  const closed = questionId ? `Question ${questionId} is no longer open` : `${step.id} has no open question`;
  return {
    facts,
    says: `${closed}, so this is kept as a note for its next attempt. To redo its work, use \`proctor tell\`.`,
  };
}

export function approve(state: RunState, step: Step): Decision {
  const facts = approvalsFor(state, step);
  if (facts.length > 0) return { facts, says: `Approved ${step.id}.` };
  const current = stepState(step, recordOf(state, step.id));
  const hint = current === "input-required" ? "it asked a question; use `proctor answer`" : `it is ${current}`;
  throw new UserError(`Nothing of ${step.id} waits for approval: ${hint}.`);
}

export function approveAll(state: RunState): Decision {
  const steps = stepsIn(state, "input-required").filter((step) => approvalsFor(state, step).length > 0);
  const facts = steps.flatMap((step) => approvalsFor(state, step));
  return {
    facts,
    says: facts.length > 0 ? `Approved ${steps.map(({ id }) => id).join(", ")}.` : "Nothing waits for approval.",
  };
}

function approvalsFor(state: RunState, step: Step): Fact[] {
  const record = recordOf(state, step.id);
  if (record.waiting?.for === "test-change")
    return [{ type: "step.excused", step: step.id, attempt: record.waiting.attempt.number }];
  const gated = record.waiting?.for === "approval" || (step.needsApproval && record.approved !== step.fingerprint);
  return gated ? [{ type: "step.approved", step: step.id, fingerprint: step.fingerprint }] : [];
}

function words(text: string): string {
  if (!text.trim()) throw new UserError("The text is empty; say what the agent should know.");
  if (text.length > MAX_TEXT)
    throw new UserError(`The text is over the limit of ${MAX_TEXT} characters; put it in a file and name that.`);
  return text.trim();
}
