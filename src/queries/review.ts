// What a person should review in a run, step by step, with diffs.
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { Fact } from "../rules/facts.ts";
import { proofText } from "../rules/proof-summary.ts";
import {
  agentsReasons,
  doubtedSteps,
  findingsOf,
  kindOf,
  mostSerious,
  type ReviewKind,
  reviewedFiles,
  type StepReview,
  waitingEdits,
  waitingReviews,
  waitingUnproved,
} from "../rules/review.ts";
import { type Landing, landingId, type RunState, recordOf } from "../rules/state.ts";
import { proofStatus } from "../rules/status.ts";
import { approvalKey, reviewKeys } from "../rules/steering/approvals.ts";
import { proofGaps } from "../rules/verification.ts";
import type { Journal } from "../store/journal.ts";
import { editDiff, heldDiff, landingDiff, shortDiff, wholeDiff } from "./review-diff.ts";

/** All that a person should look at in one step. */
export interface ReviewedStep {
  step: string;
  stepText: string;
  /** The most serious thing that was found. */
  kind: ReviewKind;
  /** False for a step that is listed only for its doubts, and needs no approval. */
  waits: boolean;
  commit: string;
  /** As in "unproved, 1 doubt". Null if the step has not landed. */
  proof: string | null;
  files: string[];
  findings: string[];
  agentsReasons: string[];
  diff: string;
}

/** One thing to approve, with its whole diff, as `items` of `proctor review --json` lists it. */
export interface ReviewItem {
  step: string;
  stepText: string;
  files: string[];
  /** `held` means that the edit has not landed, because it made a failing test pass. */
  kind: Exclude<ReviewKind, "doubted">;
  commit: string;
  findings: string[];
  agentsReason: string | null;
  diff: string;
}

/**
 * The steps to look at, the most serious first, and the fact to store once they have been shown.
 * With `full`, each diff is that of the step's whole commit.
 */
export async function reviewOf(
  repository: Repository,
  journal: Journal,
  full: boolean,
): Promise<{ steps: ReviewedStep[]; shown: Fact | null }> {
  const { state } = journal;
  const waiting = waitingReviews(state);
  const steps: ReviewedStep[] = [];
  for (const review of [...waiting, ...doubtedSteps(state)]) {
    const { step, title, held, edits, landing } = review;
    steps.push({
      step,
      stepText: journal.step(step)?.text ?? title,
      kind: kindOf(review),
      waits: waiting.includes(review),
      commit: held
        ? (held.attempt.work?.commit ?? held.attempt.base)
        : ((edits[0]?.landing ?? landing)?.commit ?? ""),
      proof: held ? null : proofText(proofStatus(landing)),
      files: reviewedFiles(review),
      findings: findingsOf(review),
      agentsReasons: agentsReasons(state, review),
      diff: await (full ? wholeDiff : shortDiff)(repository, review),
    });
  }
  const shown: Fact = {
    type: "review.shown",
    unproved: waiting.flatMap(({ lacksProof, landing }) =>
      lacksProof && landing ? landingId(landing) : [],
    ),
    edits: waiting.flatMap(({ edits }) => edits.map(({ id }) => id)),
    held: waiting.flatMap(({ held }) => held?.attempt.serial ?? []),
  };
  return { steps, shown: waiting.length > 0 ? shown : null };
}

/** What waits for approval, one item for each edited file, the most serious first. */
export async function reviewItems(repository: Repository, journal: Journal): Promise<ReviewItem[]> {
  const { state } = journal;
  const items: ReviewItem[] = [];
  const about = ({ step, title, commit }: Landing) => ({
    step,
    stepText: journal.step(step)?.text ?? title,
    commit,
  });
  const reportOf = ({ step, attempt }: Landing) =>
    recordOf(state, step).attempts[attempt - 1]?.report;

  for (const { attempt, refusal } of waitingReviews(state).flatMap(({ held }) => held ?? [])) {
    const { step, base, work, report } = attempt;
    items.push({
      step,
      stepText: journal.step(step)?.text ?? "",
      files: refusal.files ?? [],
      kind: "held",
      commit: work?.commit ?? base,
      findings: [refusal.reason],
      agentsReason: report.test_change ?? null,
      diff: await heldDiff(repository, attempt, refusal),
    });
  }
  for (const edit of waitingEdits(state)) {
    items.push({
      ...about(edit.landing),
      files: [edit.path],
      kind: mostSerious(edit.findings),
      findings: edit.findings.map(({ text }) => text),
      agentsReason: reportOf(edit.landing)?.test_change ?? null,
      diff: await editDiff(repository, edit),
    });
  }
  for (const landing of waitingUnproved(state)) {
    items.push({
      ...about(landing),
      files: landing.files,
      kind: "unproved",
      findings: proofGaps(landing),
      agentsReason: reportOf(landing)?.unprovable ?? null,
      diff: await landingDiff(repository, landing),
    });
  }
  return items;
}

/** The diff of the step whose review waits for approval under `key` (see `approvalKey`). */
export function diffAwaiting(
  repository: Repository,
  state: RunState,
  key: string,
  full: boolean,
): Promise<string> {
  const isMeant = (review: StepReview) =>
    approvalKey.review(review) === key || reviewKeys(review).includes(key);
  const review = waitingReviews(state).find(isMeant);
  if (!review) throw new UserError("That no longer waits for review, or has changed.");
  return (full ? wholeDiff : shortDiff)(repository, review);
}
