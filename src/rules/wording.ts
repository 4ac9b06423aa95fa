// What is said about a run or a step. The summary, `watch`, the dashboard and the reports all take
// their sentences from here, so that they cannot disagree. The dashboard bundles this file, so it
// imports nothing that needs Node. Its sentences quote plans and agents, so a view must escape them.
import { count, few, oneLine, short } from "../text/clip.ts";
import { formatCost } from "../text/cost.ts";
import { PROOF_MEANINGS, proofRemarks, proofStateOf } from "./proof-summary.ts";
import { describeEdits } from "./review.ts";
import type { RunStatus, StepStatus } from "./status.ts";
import type { StepState } from "./step-state.ts";

const HEADLINES: Record<RunStatus["state"], string> = {
  running: "Running",
  completed: "Completed",
  failed: "Failed",
  "input-required": "Waiting for you",
  canceled: "Canceled",
  interrupted: "Interrupted",
};

export type RunStanding = Pick<
  RunStatus,
  "state" | "resumable" | "replaced" | "merged" | "hadFailed" | "damaged"
>;

/** A run's state in a few words. */
export function runHeadline(run: RunStanding): string {
  if (run.damaged) return "Damaged";
  if (run.merged && run.state === "completed") return "Completed and merged";
  if (run.replaced && run.state === "input-required") return "Stopped, then replaced";
  if (run.replaced) return `${HEADLINES[run.hadFailed ? "failed" : run.state]}, then replaced`;
  if (run.hadFailed) return "Failed, then canceled";
  return run.resumable ? "Ready to resume" : HEADLINES[run.state];
}

export const REPLACED =
  "A later run of the same plan has replaced this one, so it is shown as it last stood, and cannot be steered or resumed.";

/** Says which repository and plan something belongs to. */
export const placeOf = ({ project, plan }: { project: string; plan: string }) =>
  `${project} / ${plan}`;

/** Accounts for the part of a run's cost that no step of its plan shows. Null if there is none. */
export function otherCostText({ otherCost }: Pick<RunStatus, "otherCost">): string | null {
  if (!otherCost) return null;
  const { removedSteps, noStep } = otherCost;
  const parts = [
    ...(removedSteps > 0 ? [`${formatCost(removedSteps)} for steps that have left the plan`] : []),
    ...(noStep > 0 ? [`${formatCost(noStep)} for the branch review`] : []),
  ];
  return `The cost includes ${parts.join(", and ")}.`;
}

/** A step's state in a word or two, which must also read well after any number. */
export const STATE_WORDS: Record<Exclude<StepState, "completed">, string> = {
  pending: "pending",
  submitted: "starting",
  working: "working",
  "input-required": "awaiting input",
  failed: "failed",
  canceled: "canceled",
  skipped: "skipped",
};

/** What has become of a step, as a phrase. */
export function stepMeaning(step: StepStatus): string {
  const { state, attempts, commit } = step;
  if (state === "completed") return `Landed: ${PROOF_MEANINGS[proofStateOf(step) ?? "unproved"]}`;
  if (commit) return "It landed, and was then reopened";
  return {
    pending: attempts > 0 ? "It waits for its next attempt" : "Not started",
    submitted: "Given to an agent",
    working: "An agent or the checks are at work",
    "input-required": "It waits for a person",
    failed: "Its work did not land",
    canceled: "Canceled by a person",
    skipped: attempts > 0 ? "Its work did not land" : "Not run",
  }[state];
}

export interface Remark {
  /** `reason` is the step's own, `review` says what waits for review, and `proof` is on its proof. */
  about: "reason" | "branch" | "hold-up" | "review" | "proof" | "flaky";
  text: string;
  level: "failure" | "caution" | "note";
}

const HOLD_UPS = {
  failed: "which failed",
  canceled: "which was canceled",
  "input-required": "which waits for a person",
};

/** All that a reader should know about a step beyond its state, the most important first. */
export function stepRemarks(step: StepStatus): Remark[] {
  const { state, reason, commit, heldUpBy, review, flaky, broken = [] } = step;
  const remarks: Remark[] = [];
  const add = (about: Remark["about"], level: Remark["level"], text: string) =>
    remarks.push({ about, level, text });

  if (reason)
    add(
      "reason",
      state === "failed" ? "failure" : state === "skipped" ? "note" : "caution",
      reason,
    );
  for (const { check, by } of broken) {
    const cause = by ? `, since ${by} landed` : "";
    add("branch", "failure", `Its check \`${oneLine(check)}\` now fails on the branch${cause}.`);
  }
  if (step.redoing) add("branch", "note", redoText(step));
  if (commit && state !== "completed")
    add("branch", "note", `Its commit ${short(commit)} is still on the branch.`);
  if (heldUpBy)
    add("hold-up", "note", `It waits for ${heldUpBy.step}, ${HOLD_UPS[heldUpBy.state]}.`);
  if (review.length > 0) add("review", "caution", `To review: ${describeEdits(review)}`);
  for (const text of few(proofRemarks(step)))
    add("proof", step.doubts.length > 0 ? "caution" : "note", oneLine(text, 400));
  for (const check of flaky)
    add("flaky", "caution", `Flaky: \`${oneLine(check)}\` both failed and passed on this commit.`);
  return remarks;
}

export function redoText({ state }: Pick<StepStatus, "state">): string {
  return `A person rejected it, and it is ${state === "pending" ? "to be" : "being"} redone.`;
}

/** What retrying a step would discard, as a question to ask first. Null if it discards nothing. */
export function retryWarning({ id, state }: Pick<StepStatus, "id" | "state">): string | null {
  if (state === "working" || state === "submitted")
    return `Retry ${id}? Its agent is stopped, and the work under way is set aside.`;
  return state === "input-required" ? `Retry ${id}? What it waits for is withdrawn.` : null;
}

/** Says how many attempts a total cost leaves out. Null if it leaves out none. */
export function unpricedText({
  costUsd,
  unpricedAttempts,
}: Pick<RunStatus, "costUsd" | "unpricedAttempts">): string | null {
  return costUsd !== null && unpricedAttempts > 0
    ? `Leaves out ${count(unpricedAttempts, "attempt")} with no price.`
    : null;
}

/** What each thing that needs a person is called. */
export const NEED_WORDS = {
  failure: "failed",
  stopped: "stopped",
  takeover: "taken over",
  question: "question",
  approval: "approval",
  "test-edit": "test edit",
  unproved: "lacks proof",
};
