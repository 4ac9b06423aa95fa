import { isAgent } from "../actions/act.ts";
import { latestRun } from "../context/select-run.ts";
import { reviewOf } from "../queries/review.ts";
import { reviewText } from "../views/review.ts";
import { paintFor } from "../views/style.ts";
import { inScope, runFlagFor } from "./scope.ts";

export function reviewCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = latestRun(scope);
    const { items, shown } = await reviewOf(scope.repository, journal);
    console.log(
      options.json
        ? JSON.stringify({ items })
        : reviewText(items, paintFor(process.stdout), runFlagFor(scope, journal.state.planPath)),
    );
    if (items.length > 0 && !isAgent(scope.store, journal)) journal.write(() => [shown]);
    return 0;
  });
}
