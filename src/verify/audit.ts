import { type Check, describeCheck } from "../plan/plan.ts";
import { distinct } from "../rules/checks.ts";
import type { CheckOutcome, Checks } from "./checks.ts";
import type { Receipt } from "./receipt.ts";

/** What a receipt says passed. A check that it calls known to be red is not among them. */
export function promisedBy({ checks, red }: Receipt): Check[] {
  return checks.filter((check) => !red.includes(describeCheck(check)));
}

/** Runs a receipt's checks again on `commit`, along with `more`, which nothing in a receipt can excuse. */
export function recheck(
  checks: Checks,
  commit: string,
  receipt: Receipt,
  more: Check[],
  signal: AbortSignal,
): Promise<CheckOutcome[]> {
  return checks.confirmAll(commit, distinct([...promisedBy(receipt), ...more]), signal);
}
