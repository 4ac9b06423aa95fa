import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { previewMerge } from "../git/merge-preview.ts";
import { statusOf } from "../queries/status.ts";
import type { Journal } from "../store/journal.ts";
import { paintFor } from "../views/style.ts";
import { summaryText } from "../views/summary.ts";
import { carryOnCommand } from "./advice.ts";
import { inScope, runFlagFor } from "./scope.ts";

export function statusCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = latestRun(scope);
    if (options.json) console.log(JSON.stringify(statusOf(scope, journal)));
    else await printSummary(scope, journal, process.stdout, true);
    return 0;
  });
}

export async function printSummary(
  scope: CommandContext,
  journal: Journal,
  stream: NodeJS.WriteStream,
  everyStep: boolean,
): Promise<void> {
  const status = statusOf(scope, journal);
  const mergePreview = status.merged
    ? null
    : await previewMerge(scope.repository, `refs/heads/${status.branch}`);
  const runFlag = runFlagFor(scope, journal.state.planPath);
  const resumeCommand = carryOnCommand(journal.state);
  stream.write(
    summaryText(journal.state, status, {
      mergePreview,
      paint: paintFor(stream),
      everyStep,
      runFlag,
      resumeCommand,
    }),
  );
}
