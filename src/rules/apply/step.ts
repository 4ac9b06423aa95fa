import type { Recorded, StepFact } from "../facts.ts";
import { type Attempt, type RunState, recordOf } from "../state.ts";
import { applyOpened, applySubmitted } from "./takeover.ts";
import { correctWork, discardWork, resetAttempts, stopStep, update } from "./transitions.ts";

export function applyStepFact(state: RunState, fact: Recorded<StepFact>): void {
  const record = recordOf(state, fact.step);
  if (fact.type !== "step.answered" || fact.question) state.ending = null;

  switch (fact.type) {
    case "step.gated":
      record.waiting = { for: "approval" };
      break;
    case "step.approved":
      record.approved = fact.fingerprint;
      if (record.waiting?.for === "approval") record.waiting = null;
      break;
    case "step.excused":
      record.open = record.attempts[fact.attempt - 1] ?? null;
      if (record.open) reopenApproved(record.open);
      record.waiting = null;
      break;
    case "step.answered":
      record.notes.push({
        kind: fact.question ? "answer" : "note",
        text: fact.text,
        question: fact.question?.text,
      });
      state.answers.push({
        step: fact.step,
        question: fact.question?.text ?? null,
        text: fact.text,
      });
      if (fact.question) record.waiting = null;
      break;
    case "step.told":
      record.notes.push({ kind: "correction", text: fact.text });
      record.reviewerChecks = [];
      correctWork(record, fact);
      resetAttempts(record);
      break;
    case "step.rejected":
      record.notes.push({ kind: "rejection", text: fact.text });
      state.agentNotes = state.agentNotes.filter(({ step }) => step !== fact.step);
      if (record.outcome?.state === "completed") {
        record.rejected = record.landing;
        resetAttempts(record);
      } else
        stopStep(
          record,
          { state: "failed", reason: `Rejected: ${fact.text}` },
          "it was rejected",
          fact.at,
        );
      break;
    case "step.canceled":
      stopStep(
        record,
        { state: "canceled", reason: "Canceled by a person." },
        "it was canceled",
        fact.at,
      );
      break;
    case "step.skipped":
      stopStep(
        record,
        { state: "skipped", reason: fact.reason ?? "Skipped by a person." },
        "the step was skipped",
        fact.at,
      );
      break;
    case "step.retried":
      if (record.open) discardWork(record, "a person asked for a new attempt", fact.at);
      record.waiting = null;
      record.takeover = null;
      resetAttempts(record);
      break;
    case "step.opened":
      applyOpened(state, fact);
      break;
    case "step.submitted":
      applySubmitted(state, fact);
      break;
    case "step.reopened":
      record.reopened = true;
      record.owes = fact.owes;
      record.carry = fact.carry ?? null;
      record.refusal = fact.refusal;
      record.outcome = fact.last ? { state: "failed", reason: fact.refusal.reason } : null;
      break;
    default:
      fact satisfies never;
  }
}

/**
 * Reopens a held attempt that a person has approved. The approval covers only what the attempt was
 * held for, since the person saw nothing else.
 */
function reopenApproved(attempt: Attempt): void {
  const forCredentials = attempt.end?.as === "held" && attempt.end.refusal.credentials;
  update(attempt, forCredentials ? { credentialsApproved: true } : { testEditsApproved: true });
  update(attempt, { end: null, endedAt: null });
}
