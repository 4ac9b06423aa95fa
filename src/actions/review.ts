// `proctor review`: the test edits of the latest run that wait for a person.
import { isAgent } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { type ReviewItem, reviewOf } from "../queries/review.ts";

/** Gives the edits to `show`, then records that they were seen, so `approve` covers only these. */
export async function review(
  context: CommandContext,
  show: (items: ReviewItem[], planPath: string) => void,
): Promise<void> {
  const journal = latestRun(context);
  const { items, shown } = await reviewOf(context.repository, journal);
  show(items, journal.state.planPath);
  if (items.length > 0 && !isAgent(context.store, journal)) journal.write(() => [shown]);
}
