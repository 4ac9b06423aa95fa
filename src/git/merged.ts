// Finds which runs' work has reached a commit: by a merge, a rebase or a squash.
import { changedSomething, type RunState } from "../rules/state.ts";
import type { CommitChange, History } from "./history.ts";

/** How many commits are tried as the squash of a run, where no message names the run. */
const MAX_SQUASH_CANDIDATES = 40;
const RUN_TRAILER = "Proctor-Run: ";

/** The commits of a run that `history` must know, apart from its base. */
export const commitsOf = ({ tip, merging }: RunState) => [tip, merging?.commit ?? tip];

/** Those of `runs` of which all that landed has reached `target`. */
export function runsMergedInto(history: History, runs: RunState[], target: string): RunState[] {
  const isInTarget = history.reachableFrom(target);
  const verdicts = new Map(runs.map((run) => [run, byAncestry(run, target, isInTarget)]));
  for (const search of [withReceipts, withSquash]) {
    const undecided = runs.filter((run) => verdicts.get(run) === undefined);
    if (undecided.length === 0) break;
    for (const run of search(history, undecided, target)) verdicts.set(run, true);
  }
  return runs.filter((run) => verdicts.get(run));
}

const unmergedWork = ({ landings }: RunState) =>
  landings.filter((landing) => changedSomething(landing) && !landing.merged);

/** Undefined if the work may be there as other commits. */
function byAncestry(run: RunState, target: string, isInTarget: (commit: string) => boolean) {
  const { base, tip, merging, landings } = run;
  if (merging?.tip === tip && isInTarget(merging.commit)) return true;
  if (!landings.some(changedSomething)) return false;
  // Work that was merged earlier has become part of the run's base commit.
  if (unmergedWork(run).length === 0) return isInTarget(base);
  if (target === base) return false;
  return isInTarget(tip) || undefined;
}

/**
 * Looks for the receipts (the Proctor-* trailers) in commit messages. They survive a rebase, and a
 * squash usually quotes them, even one whose conflicts were resolved by hand.
 */
function withReceipts(history: History, runs: RunState[], target: string): RunState[] {
  const naming = new Map(runs.map(({ id }) => [id, new Map<string, string>()]));
  for (const { commit, message } of history.messages(target, RUN_TRAILER))
    for (const [, id = ""] of message.matchAll(new RegExp(`${RUN_TRAILER}(\\w+)`, "g")))
      naming.get(id)?.set(commit, message);
  return runs.filter((run) => {
    const isInBase = history.reachableFrom(run.base);
    const messages = [...(naming.get(run.id) ?? [])].filter(([commit]) => !isInBase(commit));
    const quoted = `${messages.map(([, text]) => text).join(" ")} `.replace(/\s+/g, " ");
    const receipts = unmergedWork(run).map(
      ({ step, attempt }) =>
        `${RUN_TRAILER}${run.id} Proctor-Step: ${step} Proctor-Attempt: ${attempt} `,
    );
    return (
      receipts.every((receipt) => quoted.includes(receipt)) ||
      quoted.includes(`Proctor-Merged: ${run.tip} `)
    );
  });
}

/** Looks for a squash with no receipts: a commit into which merging the run would change nothing. */
function withSquash(history: History, runs: RunState[], target: string): RunState[] {
  const changes = history.changes(target);
  const files = history.differences(runs.map(({ base, tip }) => [base, tip]));
  let searches = runs.map((run, index) => ({
    run,
    candidates: squashCandidates(changes, history.reachableFrom(run.base), files[index] ?? []),
  }));
  const found = new Set<RunState>();
  for (let turn = 0; ; turn++) {
    searches = searches.filter(
      ({ run, candidates }) => turn < candidates.length && !found.has(run),
    );
    if (searches.length === 0) return [...found];
    const tries = searches.map(({ run, candidates }) => ({
      run,
      ...(candidates[turn] as CommitChange),
    }));
    const trees = history.mergedTrees(tries.map(({ run, commit }) => [commit, run.tip]));
    for (const [index, { run, tree }] of tries.entries()) if (trees[index] === tree) found.add(run);
  }
}

/** Only a commit by which every one of the run's `files` had been changed can be its squash. */
function squashCandidates(
  changes: CommitChange[],
  isInBase: (commit: string) => boolean,
  files: string[],
): CommitChange[] {
  const [all, untouched] = [new Set(files), new Set(files)];
  const candidates: CommitChange[] = [];
  for (const change of changes) {
    if (!change.paths.some((path) => all.has(path)) || isInBase(change.commit)) continue;
    for (const path of change.paths) untouched.delete(path);
    if (untouched.size === 0 && candidates.push(change) === MAX_SQUASH_CANDIDATES) break;
  }
  return candidates;
}
