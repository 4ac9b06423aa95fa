// Looks for a cause outside the agent's work when a step has failed its checks.
import { logIgnored } from "../debug.ts";
import { checkId, finalChecks } from "../rules/checks.ts";
import { recordOf } from "../rules/state.ts";
import { stepsIn } from "../rules/step-state.ts";
import type { ActiveRun } from "./active-run.ts";

/**
 * Warns of the ignored files with which a failed step's last attempt would have passed its check.
 * `since` is how many attempts the run had before this start.
 */
export async function explainFailedSteps(
  { lease, missingFiles }: ActiveRun,
  since: number,
  signal: AbortSignal,
): Promise<void> {
  const { state } = lease;
  if (signal.aborted || state.canceled) return;
  const recent = new Set(state.attempts.slice(since));
  const failures = stepsIn(state, "failed").flatMap((step) => {
    const last = recordOf(state, step.id).attempts.findLast(
      (attempt) =>
        recent.has(attempt) && attempt.end?.as === "refused" && attempt.end.refusal.results,
    );
    const results = (last?.end?.as === "refused" && last.end.refusal.results) || [];
    const failed = results.find(({ passed }) => !passed);
    const check = [...step.checks, ...finalChecks(state)].find(
      (each) => checkId(each) === failed?.check,
    );
    return failed && check ? { check, commit: failed.commit } : [];
  });
  try {
    for (const warning of (await missingFiles?.explain(failures, signal)) ?? [])
      lease.warn(warning);
  } catch (error) {
    if (!signal.aborted) throw error;
    logIgnored("looking for missing files, which was interrupted", error);
  }
}
