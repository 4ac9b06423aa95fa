// After the final sweep: has the reviewer read the whole branch, and makes steps of its findings.
import {
  branchReviewStatus,
  followUpsFor,
  openFindings,
  openFindingsText,
  roundsUsed,
} from "../../rules/branch-review.ts";
import { conclude } from "../../rules/conclusion.ts";
import type { Ending } from "../../rules/facts.ts";
import { addFollowUps } from "../../rules/follow-ups.ts";
import type { BranchReview } from "../../rules/state.ts";
import type { ActiveRun } from "../active-run.ts";
import { readBranch } from "./read.ts";

/**
 * Does nothing unless the run would otherwise be completed. Resolves to what keeps it from that: a
 * review that could not be had, or findings that no round is left for. Each stage stores its result
 * before the next begins, so a resumed run repeats none.
 */
export async function reviewBranch(run: ActiveRun, signal: AbortSignal): Promise<Ending | null> {
  const { lease, settings } = run;
  const { reviewer, reviewRounds } = settings;
  if (!reviewer || reviewRounds === 0) return null;
  const { tip, landings } = lease.state;
  if (conclude(lease.state, null).state !== "completed" || landings.every(({ merged }) => merged))
    return null;

  const stored = () => lease.state.branchReviews.find((review) => review.tip === tip);
  const obstacle = stored() ? null : await readBranch(run, reviewer, signal);
  const review = stored();
  if (!review)
    return { state: "input-required", reason: `The branch has not been reviewed. ${obstacle}` };

  await dropDisproved(run, review, signal);
  if (openFindings(lease.state, review).length === 0) return null;
  const used = roundsUsed(lease.state);
  if (used < reviewRounds) {
    lease.write((state) => addFollowUps(state, followUpsFor(state, review), lease.secrets));
    return null;
  }
  return {
    state: "input-required",
    reason:
      `${openFindingsText(branchReviewStatus(lease.state))} No round is left. Run the plan again ` +
      `with --review-rounds ${used + 1} to go on fixing, or with --no-review-rounds to take the branch as it is.`,
  };
}

/** Drops each finding whose check, which should show the fault, passes. */
async function dropDisproved(
  { lease, verifier }: ActiveRun,
  review: BranchReview,
  signal: AbortSignal,
): Promise<void> {
  const { tip } = review;
  for (const { check: command, index } of openFindings(lease.state, review)) {
    if (!command) continue;
    const outcome = await verifier.tools.checks.confirm(tip, { kind: "command", command }, signal);
    signal.throwIfAborted();
    if (outcome.passed) lease.record({ type: "finding.dropped", tip, index });
  }
}
