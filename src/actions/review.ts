// `proctor review`: what a person should look at in the latest run.
import { isAgent } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { type ReviewedStep, type ReviewItem, reviewItems, reviewOf } from "../queries/review.ts";

interface ReviewRequest {
  /** Leave nothing out of the diffs. */
  full: boolean;
  /** Also list each edited file by itself. */
  withItems: boolean;
  show(review: { items: ReviewItem[]; steps: ReviewedStep[] }, planPath: string): void;
}

/** Gives the review to `show`, then records that it was seen, so `approve` covers only that. */
export async function review(context: CommandContext, request: ReviewRequest): Promise<void> {
  const { repository, store } = context;
  const journal = latestRun(context);
  const { steps, shown } = await reviewOf(repository, journal, request.full);
  const items = request.withItems ? await reviewItems(repository, journal) : [];
  request.show({ items, steps }, journal.state.planPath);
  if (shown && !isAgent(store, journal)) journal.write(() => [shown]);
}
