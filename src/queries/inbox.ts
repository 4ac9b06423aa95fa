// What a run needs from a person.

import { waitingEdits, waitingUnproved } from "../rules/review.ts";
import { type Landing, type RunState, recordOf } from "../rules/state.ts";
import { approvalKey } from "../rules/steering/approvals.ts";
import { waitingReason } from "../rules/step-state.ts";
import { proofGaps } from "../rules/verification.ts";

interface WaitingBase {
  run: string;
  plan: string;
  step: string;
  title: string;
  /** The question, the step's own text, what was found in the edit, or what proof lacks. */
  text: string;
}

/** One thing that waits for a person. Approving it by `key` approves exactly what was shown. */
export type Waiting = WaitingBase &
  (
    | { kind: "question"; question: string }
    | { kind: "approval"; key: string }
    | { kind: "test-edit" | "unproved"; key: string; files: string[]; landed: boolean }
  );

export function waitingIn(state: RunState): Waiting[] {
  const inRun = { run: state.id, plan: state.planPath };
  const steps = state.plan.steps.flatMap(({ id, title, text, fingerprint, done }): Waiting[] => {
    const record = recordOf(state, id);
    const { waiting } = record;
    if (!waiting || record.outcome || state.canceled || (done && !record.reopened)) return [];
    const about = { ...inRun, step: id, title, text: waitingReason(record) ?? "" };
    if (waiting.for === "answer")
      return [{ ...about, kind: "question", question: waiting.question.id }];
    if (waiting.for === "approval")
      return [{ ...about, text, kind: "approval", key: approvalKey.start(id, fingerprint) }];
    const files = waiting.refusal.files ?? [];
    return [
      { ...about, kind: "test-edit", key: approvalKey.held(waiting.attempt), files, landed: false },
    ];
  });
  const edits = waitingEdits(state).map((edit): Waiting => {
    const { step, title } = edit.landing;
    const text = edit.findings.map((finding) => finding.text).join("\n");
    return {
      ...inRun,
      step,
      title,
      text,
      kind: "test-edit",
      key: approvalKey.edit(edit),
      files: [edit.path],
      landed: true,
    };
  });
  const unproved = waitingUnproved(state).map((landing): Waiting => {
    const { step, title, files } = landing;
    const about = { ...inRun, step, title, text: unprovedText(state, landing) };
    return { ...about, kind: "unproved", key: approvalKey.unproved(landing), files, landed: true };
  });
  return [...steps, ...edits, ...unproved];
}

function unprovedText(state: RunState, landing: Landing): string {
  const claim = recordOf(state, landing.step).attempts[landing.attempt - 1]?.report.unprovable;
  return [...proofGaps(landing), ...(claim ? [`The agent says: ${claim}`] : [])].join("\n");
}
