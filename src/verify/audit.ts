import type { Check } from "../plan/plan.ts";
import { checkId, distinct } from "../rules/checks.ts";
import type { CheckOutcome } from "./checks.ts";
import { findFalsePass } from "./missing-tests.ts";
import type { Receipt } from "./receipt.ts";
import type { CheckTools } from "./tools.ts";

/** The checks that a receipt says passed. Those that it lists as known to fail are left out. */
export function promisedBy({ checks, red }: Receipt): Check[] {
  return checks.filter((check) => !red.includes(checkId(check)));
}

/**
 * Splits a receipt's hidden checks into those that are among `known`, and so can be run again, and
 * the ids of the rest.
 */
export function hiddenChecksOf(
  { hidden = [] }: Receipt,
  known: Check[],
): { runnable: Check[]; notRun: string[] } {
  const runnable = known.filter((check) => hidden.includes(checkId(check)));
  return { runnable, notRun: hidden.filter((id) => !runnable.map(checkId).includes(id)) };
}

/**
 * Runs a receipt's checks again on `commit`, along with `more`, which nothing in a receipt can
 * excuse.
 */
export async function recheck(
  deps: CheckTools,
  commit: string,
  receipt: Receipt,
  more: Check[],
  signal: AbortSignal,
): Promise<CheckOutcome[]> {
  const [parent = commit] = (await deps.repository.objects.commit(commit)).parents;
  const run = async (check: Check) => {
    const outcome = await deps.checks.confirm(commit, check, signal);
    const fault = await findFalsePass(deps, parent, outcome, signal);
    return fault ? { ...outcome, passed: false, fault } : outcome;
  };
  return Promise.all(distinct([...promisedBy(receipt), ...more]).map(run));
}
