import { commitsBetween, type Repository } from "../git/repository.ts";
import type { CheckOutcome, Checks } from "./checks.ts";

/**
 * Finds a position that fails while the one before it passes, given one that is `passing` and a
 * later one that is `failing`. One commit often breaks many checks, so a `likely` answer is tried
 * first.
 */
export async function bisect(
  passing: number,
  failing: number,
  passesAt: (position: number) => Promise<boolean>,
  likely?: number,
): Promise<number> {
  const guesses = likely === undefined ? [] : [likely, likely - 1];
  while (failing - passing > 1) {
    const position = guesses.shift() ?? (passing + failing) >> 1;
    if (position <= passing || position >= failing) continue;
    if (await passesAt(position)) passing = position;
    else failing = position;
  }
  return failing;
}

/**
 * Bisects for the commit after `good` that broke a failing check, trying `likely` first. Null if the
 * check fails on `good` too.
 */
export async function findBreakage(
  repository: Repository,
  checks: Checks,
  failure: CheckOutcome,
  { good, likely }: { good: string; likely: string | null },
  signal: AbortSignal,
): Promise<string | null> {
  const passesOn = async (commit: string) =>
    (await checks.confirm(commit, failure.check, signal)).passed;
  if (!(await passesOn(good))) return null;
  const commits = await commitsBetween(repository, good, failure.commit);
  const passesAt = (position: number) => passesOn(commits[position] ?? good);
  const guess = likely ? commits.indexOf(likely) : undefined;
  return commits[await bisect(-1, commits.length - 1, passesAt, guess)] ?? null;
}
