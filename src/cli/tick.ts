import { tickPlan } from "../actions/tick.ts";
import { count, few } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { inRepository } from "./context.ts";

export function tickCommand(
  plan: string | undefined,
  options: { run?: string; dryRun?: boolean },
): Promise<number> {
  return inRepository(plan ?? options.run, (context) => {
    const { planPath, branch, ticked, lost, reworded, inReview, unmarkable, command } = tickPlan(
      context,
      options,
    );
    const leftOpen = (why: string, left: string[]) =>
      left.length > 0 ? [`Left open, ${why}: ${few(left).join(", ")}`] : [];
    const lines = [
      ticked.length > 0
        ? `${options.dryRun ? "Would tick" : "Ticked"} ${count(ticked.length, "step")} in ${planPath}: ${few(ticked, 10).join(", ")}`
        : `Nothing to tick in ${planPath}.`,
      ...leftOpen(`since its commit is no longer on ${branch}`, lost),
      ...leftOpen("reworded since it landed", reworded),
      ...leftOpen("until its test edits have been reviewed", inReview),
      ...leftOpen(
        "since a new box would change how the plan is read; give it one yourself, or give any step a directive",
        command ? [] : unmarkable,
      ),
      ...(command
        ? [`The file is an export of beads' database. Close the landed issues with: ${command}`]
        : []),
    ];
    console.log(printable(lines.join("\n")));
    return 0;
  });
}
