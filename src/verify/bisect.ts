import { commitsBetween, type Repository } from "../git/repository.ts";
import type { CheckOutcome, Checks } from "./checks.ts";

/**
 * Bisects for the commit after `good` that broke a failing check. Null if the check fails on `good`
 * too.
 */
export async function findBreakage(
  repository: Repository,
  checks: Checks,
  failure: CheckOutcome,
  good: string,
  signal: AbortSignal,
): Promise<string | null> {
  const passesOn = async (commit: string) =>
    (await checks.confirm(commit, failure.check, signal)).passed;
  if (!(await passesOn(good))) return null;
  const commits = await commitsBetween(repository, good, failure.commit);
  let [passing, failing] = [-1, commits.length - 1];
  while (failing - passing > 1) {
    const middle = (passing + failing) >> 1;
    if (await passesOn(commits[middle] ?? good)) passing = middle;
    else failing = middle;
  }
  return commits[failing] ?? null;
}
