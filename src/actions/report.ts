// `proctor report`: a whole run as data, which views/report/ renders.
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { runFlagFor } from "../context/suggested-commands.ts";
import { type RunReport, runReport } from "../queries/report.ts";
import { statusOf } from "../queries/status.ts";
import type { Journal } from "../store/journal.ts";

export function reportOn(context: CommandContext, journal = chosenRun(context)): RunReport {
  const status = statusOf(context, journal);
  return runReport(
    context.repository,
    journal.state,
    status,
    runFlagFor(context, status.plan),
    process.env,
  );
}

/**
 * A run may be named by its id as well as its plan, which finds one that `--fresh` has replaced.
 */
function chosenRun(context: CommandContext): Journal {
  const byId = context.plan === undefined ? undefined : context.store.run(context.plan);
  return byId ? context.store.journal(byId) : latestRun(context);
}
