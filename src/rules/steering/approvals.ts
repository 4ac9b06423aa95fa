// Works out what an approval covers. Each is tied to content (a step's wording, one candidate, or
// one landed version of a file), so it lapses if that content changes.

import { UserError } from "../../errors.ts";
import type { Step } from "../../plan/plan.ts";
import { digest } from "../../text/hash.ts";
import type { Fact } from "../facts.ts";
import {
  NO_FILE,
  type StepReview,
  waitingEdits,
  waitingReviews,
  waitingUnproved,
} from "../review.ts";
import {
  type Attempt,
  type LandedEdit,
  type Landing,
  landingId,
  type RunState,
  recordOf,
} from "../state.ts";
import { stepState, stepsIn } from "../step-state.ts";
import type { Decision } from "./decisions.ts";

/** Builds the key of something that waits for approval. The key changes when the content does. */
export const approvalKey = {
  start: (step: string, fingerprint: string) => `start ${step} ${fingerprint}`,
  held: ({ serial }: Attempt) => `held ${serial}`,
  edit: ({ id, findings }: LandedEdit) => `edit ${findings.length} ${id}`,
  unproved: (landing: Landing) => `unproved ${landingId(landing)}`,
  /** Stands for all that waits in a step's review. */
  review(review: StepReview): string {
    const [first = "", ...others] = reviewKeys(review);
    return others.length === 0 ? first : `review ${digest(first, ...others)}`;
  },
};

/** The key of each thing that waits in a step's review. */
export function reviewKeys({ held, edits, landing, lacksProof }: StepReview): string[] {
  return [
    ...(held ? [approvalKey.held(held.attempt)] : []),
    ...edits.map(approvalKey.edit),
    ...(lacksProof && landing ? [approvalKey.unproved(landing)] : []),
  ];
}

interface Approval {
  key: string;
  fact: Fact;
  what: string;
  /** Whether `proctor review` has shown this. Null for a step's start, which it never shows. */
  shown: boolean | null;
}

/**
 * Approves all that waits of one step. `step` is undefined if it has left the plan but its edits
 * still wait.
 */
export function approve(state: RunState, id: string, step: Step | undefined): Decision {
  const edits = waitingEdits(state).filter(({ landing }) => landing.step === id);
  const unproved = waitingUnproved(state).filter((landing) => landing.step === id);
  const approvals = [
    ...(step ? forStep(state, step) : []),
    ...edits.map(forEdit),
    ...unproved.map(forUnproved),
  ];
  if (approvals.length > 0) return grant(state, approvals);
  const current = step && stepState(step, recordOf(state, id));
  const hint = recordOf(state, id).takeover
    ? "a person has it open, so use `proctor submit`"
    : current === "input-required"
      ? "it asked a question, so use `proctor answer`"
      : `it is ${current}`;
  throw new UserError(`Nothing of ${id} waits for approval: ${hint}.`);
}

export function approveAll(state: RunState): Decision {
  const approvals = allWaiting(state);
  return approvals.length > 0
    ? grant(state, approvals)
    : { facts: [], says: "Nothing waits for approval." };
}

/** Approves only the item with this key, which a view has just shown to the person. */
export function approveExactly(state: RunState, key: string): Decision {
  const review = waitingReviews(state).find((one) => approvalKey.review(one) === key);
  const keys = review ? reviewKeys(review) : [key];
  const approvals = allWaiting(state).filter((one) => keys.includes(one.key));
  if (approvals.length === 0)
    throw new UserError("That no longer waits for approval, or has changed; look again.");
  return grant(
    state,
    approvals.map((approval) => ({ ...approval, shown: true })),
  );
}

function allWaiting(state: RunState): Approval[] {
  return [
    ...stepsIn(state, "input-required").flatMap((step) => forStep(state, step)),
    ...waitingEdits(state).map(forEdit),
    ...waitingUnproved(state).map(forUnproved),
  ];
}

/**
 * Grants approvals. If the person has run `proctor review`, edits that arrived later are left out.
 */
function grant(state: RunState, approvals: Approval[]): Decision {
  const unseen = state.reviewShown ? approvals.filter(({ shown }) => shown === false) : [];
  const granted = approvals.filter((approval) => !unseen.includes(approval));
  const left = `Not approved, as it is new since your last \`proctor review\`: ${unseen.map(({ what }) => what).join("; ")}. Review again to see it.`;
  if (granted.length === 0) throw new UserError(left);
  const lines = [
    ...granted.map(({ what }) => `Approved ${what}.`),
    ...(unseen.length > 0 ? [left] : []),
  ];
  return { facts: granted.map(({ fact }) => fact), says: lines.join("\n") };
}

function forStep(state: RunState, { id, needsApproval, fingerprint }: Step): Approval[] {
  const { waiting, approved } = recordOf(state, id);
  if (waiting?.for === "test-change") {
    const { number } = waiting.attempt;
    const what = `the edits of ${id} to ${waiting.refusal.files?.join(", ")}, which now go on to be verified`;
    return [
      {
        key: approvalKey.held(waiting.attempt),
        fact: { type: "step.excused", step: id, attempt: number },
        what,
        shown: waiting.shown,
      },
    ];
  }
  const gated = waiting?.for === "approval" || (needsApproval && approved !== fingerprint);
  return gated
    ? [
        {
          key: approvalKey.start(id, fingerprint),
          fact: { type: "step.approved", step: id, fingerprint },
          what: `the start of ${id}`,
          shown: null,
        },
      ]
    : [];
}

function forEdit(edit: LandedEdit): Approval {
  const { id, path, landing, shown } = edit;
  return {
    key: approvalKey.edit(edit),
    fact: { type: "review.approved", edits: [id] },
    what:
      path === NO_FILE
        ? `the effect of ${landing.step} on test results`
        : `the edit of ${landing.step} to ${path}`,
    shown,
  };
}

function forUnproved(landing: Landing): Approval {
  return {
    key: approvalKey.unproved(landing),
    fact: { type: "review.approved", edits: [], unproved: [landingId(landing)] },
    what: `${landing.step}, which is ${landing.proof === "none" ? "unproved" : "doubted"}`,
    shown: landing.proofShown ?? false,
  };
}
