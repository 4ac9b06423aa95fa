// The review of the whole branch: what it has found, and which findings become follow-up steps.
import { count, few, oneLine, short } from "../text/clip.ts";
import type { Finding } from "./claims.ts";
import type { FollowUpRequest } from "./follow-ups.ts";
import { type BranchReview, changedSomething, type RunState, recordOf } from "./state.ts";
import { stepState } from "./step-state.ts";

export const FINDINGS_PER_ROUND = 10;

/** What has become of a finding, in the words that views and prompts use. */
const OUTCOMES = {
  open: "open, and not fixed",
  dropped: "dropped, since its own check passed",
  unfinished: "its step is not done",
  skipped: "skipped by a person",
  unchanged: "its step changed nothing",
  landed: "its step landed",
};

export interface FindingStatus extends Finding {
  /** The follow-up step that was made of it, if any. */
  step: string | null;
  outcome: keyof typeof OUTCOMES;
}

export interface BranchReviewStatus {
  /** The commit that was read last. The branch may have moved since. */
  tip: string;
  reviewer: string;
  /** How many tips have been read. */
  readings: number;
  /** What the reviewer said of `tip` as a whole. */
  summary: string | null;
  /** Oldest first. One that got no step is listed as open only until the next reading. */
  findings: FindingStatus[];
}

export function branchReviewStatus(state: RunState): BranchReviewStatus | null {
  const reviews = state.branchReviews;
  const last = reviews.find(({ tip }) => tip === state.tip) ?? reviews.at(-1);
  if (!last) return null;
  return {
    tip: last.tip,
    reviewer: last.reviewer,
    readings: reviews.length,
    summary: last.summary ?? null,
    findings: reviews.flatMap((review) =>
      findingsOf(state, review).filter(({ outcome }) => review === last || outcome !== "open"),
    ),
  };
}

function findingsOf(state: RunState, review: BranchReview): FindingStatus[] {
  const steps = new Map(state.followUps.map(({ source, id }) => [source, id]));
  return review.findings.map((finding, index) => {
    const step = steps.get(sourceOf(review, index)) ?? null;
    if (step) return { ...finding, step, outcome: outcomeOf(state, step) };
    return { ...finding, step, outcome: review.dropped.includes(index) ? "dropped" : "open" };
  });
}

function outcomeOf(state: RunState, step: string): FindingStatus["outcome"] {
  const record = recordOf(state, step);
  const current = stepState({ done: false }, record);
  if (current !== "completed") return current === "skipped" ? "skipped" : "unfinished";
  const changed = state.landings.some((one) => one.step === step && changedSomething(one));
  return changed ? "landed" : "unchanged";
}

const sourceOf = ({ tip }: BranchReview, index: number) => `review:${tip}:${index}`;

/** The findings of one reading that were neither dropped nor made into steps. */
export function openFindings(state: RunState, review: BranchReview) {
  return findingsOf(state, review).flatMap((finding, index) =>
    finding.outcome === "open" ? { ...finding, index } : [],
  );
}

/** How many times findings have been made into steps. */
export function roundsUsed(state: RunState): number {
  return state.branchReviews.reduce((rounds, review) => {
    const steps = findingsOf(state, review).filter(({ step }) => step);
    return rounds + Math.ceil(steps.length / FINDINGS_PER_ROUND);
  }, 0);
}

/** The steps of the next round. */
export function followUpsFor(state: RunState, review: BranchReview): FollowUpRequest[] {
  return openFindings(state, review)
    .slice(0, FINDINGS_PER_ROUND)
    .map(({ title, text, check, index }) => ({
      ...{ title, text, origin: "review", source: sourceOf(review, index) },
      ...(check && { reviewerCheck: check }),
    }));
}

/** One sentence that names the open findings, or null if there are none. */
export function openFindingsText(review: BranchReviewStatus | null): string | null {
  const open = review?.findings.filter(({ outcome }) => outcome === "open") ?? [];
  if (open.length === 0) return null;
  const titles = few(open.map(({ title }) => `"${oneLine(title, 100)}"`)).join(", ");
  return `The branch review left ${count(open.length, "finding")} open: ${titles}.`;
}

/** One sentence on the review as a whole. `tip` is where the branch is now. */
export function branchReviewText(review: BranchReviewStatus, tip: string): string {
  const { reviewer, readings, findings } = review;
  const times = readings === 1 ? "once" : `${readings} times`;
  const found = findings.length > 0 ? count(findings.length, "finding") : "no findings";
  const stale =
    review.tip === tip ? "" : ` The branch has changed since it read ${short(review.tip)}.`;
  return `${reviewer} read the whole branch ${times}, and reported ${found}.${stale}`;
}

export function outcomeText({ step, outcome }: FindingStatus): string {
  return step ? `${step}: ${OUTCOMES[outcome]}` : OUTCOMES[outcome];
}
