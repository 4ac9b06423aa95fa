import { review } from "../actions/review.ts";
import { runFlagFor } from "../context/suggested-commands.ts";
import { reviewText } from "../views/review.ts";
import { paintFor } from "../views/style.ts";
import { inRunsRepository } from "./context.ts";

interface ReviewFlags {
  run?: string;
  json?: boolean;
  full?: boolean;
}

export function reviewCommand({ run, json = false, full = false }: ReviewFlags): Promise<number> {
  return inRunsRepository(run, async (context) => {
    await review(context, {
      full,
      withItems: json,
      show: (found, planPath) =>
        console.log(
          json
            ? JSON.stringify(found)
            : reviewText(found.steps, paintFor(process.stdout), runFlagFor(context, planPath)),
        ),
    });
    return 0;
  });
}
