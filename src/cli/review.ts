import { review } from "../actions/review.ts";
import { runFlagFor } from "../context/suggested-commands.ts";
import { reviewText } from "../views/review.ts";
import { paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";

export function reviewCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inRepository(options.run, async (context) => {
    await review(context, (items, planPath) =>
      console.log(
        options.json
          ? JSON.stringify({ items })
          : reviewText(items, paintFor(process.stdout), runFlagFor(context, planPath)),
      ),
    );
    return 0;
  });
}
