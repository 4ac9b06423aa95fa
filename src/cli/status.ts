import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { carryOnCommand, resumptionOf, runFlagFor } from "../context/suggested-commands.ts";
import { footprintBetween } from "../git/footprint.ts";
import { previewMerge } from "../git/merge-preview.ts";
import { statusOf } from "../queries/status.ts";
import type { Journal } from "../store/journal.ts";
import { paintFor } from "../views/style.ts";
import { summaryText } from "../views/summary.ts";
import { inRunsRepository } from "./context.ts";

export function statusCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inRunsRepository(options.run, async (context) => {
    const journal = latestRun(context);
    if (options.json) console.log(JSON.stringify(statusOf(context, journal)));
    else await printSummary(context, journal, process.stdout, true);
    return 0;
  });
}

export async function printSummary(
  context: CommandContext,
  journal: Journal,
  stream: NodeJS.WriteStream,
  everyStep: boolean,
): Promise<void> {
  const status = statusOf(context, journal);
  const mergePreview = status.merged
    ? null
    : await previewMerge(context.repository, `refs/heads/${status.branch}`);
  const runFlag = runFlagFor(context, journal.state.planPath);
  const resumeCommand = carryOnCommand(resumptionOf(journal.state));
  stream.write(
    summaryText(journal.state, status, {
      mergePreview,
      footprint: footprintBetween(context.repository, status.base, status.tip),
      paint: paintFor(stream),
      everyStep,
      runFlag,
      resumeCommand,
    }),
  );
}
