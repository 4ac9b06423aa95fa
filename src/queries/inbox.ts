// What a run needs from a person.

import { isToRun } from "../plan/plan.ts";
import {
  agentsReasons,
  findingsOf,
  reviewedFiles,
  type StepReview,
  waitingReviews,
} from "../rules/review.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import { approvalKey } from "../rules/steering/approvals.ts";
import { waitingReason } from "../rules/step-state.ts";
import { stepVersions } from "../rules/version.ts";

interface WaitingBase {
  run: string;
  project: string;
  plan: string;
  step: string;
  title: string;
  /** To send with an act on the step. */
  version: string;
  /** The question, the step's own text, or what was found in its review. */
  text: string;
}

/** One thing that waits for a person. Approving it by `key` approves exactly what was shown. */
export type Waiting = WaitingBase &
  (
    | { kind: "question"; question: string }
    | { kind: "approval"; key: string }
    | { kind: "test-edit" | "unproved"; key: string; files: string[]; landed: boolean }
  );

export function waitingIn(state: RunState, project: string): Waiting[] {
  const inRun = { run: state.id, project, plan: state.planPath };
  const versionOf = stepVersions(state);
  const steps = state.plan.steps.flatMap((step): Waiting[] => {
    const { id, title, text, fingerprint } = step;
    const record = recordOf(state, id);
    const { waiting } = record;
    if (!waiting || record.outcome || state.canceled || (!isToRun(step) && !record.reopened))
      return [];
    const about = {
      ...inRun,
      step: id,
      title,
      version: versionOf(id),
      text: waitingReason(record) ?? "",
    };
    if (waiting.for === "answer")
      return [{ ...about, kind: "question", question: waiting.question.id }];
    // A held candidate is part of its step's review.
    return waiting.for === "approval"
      ? [{ ...about, text, kind: "approval", key: approvalKey.start(id, fingerprint) }]
      : [];
  });
  const reviews = waitingReviews(state)
    .filter(({ held }) => !(held && state.canceled))
    .map((review): Waiting => {
      const { step, title, held, edits } = review;
      return {
        ...inRun,
        step,
        title,
        version: versionOf(step),
        text: [...findingsOf(review), ...claimsIn(state, review)].join("\n"),
        kind: held || edits.length > 0 ? "test-edit" : "unproved",
        key: approvalKey.review(review),
        files: reviewedFiles(review),
        landed: !held,
      };
    });
  return [...steps, ...reviews];
}

/** The agent's reasons for what is to be reviewed or, failing those, its account of the step. */
function claimsIn(state: RunState, review: StepReview): string[] {
  const reasons = agentsReasons(state, review);
  if (reasons.length > 0) return reasons.map((reason) => `The agent says: ${reason}`);
  const { step, held, landing } = review;
  const attempt = held?.attempt ?? recordOf(state, step).attempts[(landing?.attempt ?? 0) - 1];
  if (!attempt || attempt.byPerson) return [];
  const summary = attempt.report.summary ?? attempt.report.commit_message;
  return [`The agent gave no reason for this.${summary ? ` Of its work it says: ${summary}` : ""}`];
}
