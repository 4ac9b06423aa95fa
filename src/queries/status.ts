import type { Git } from "../git/git.ts";
import { placementsOf, type Ref, readBranches } from "../git/placement.ts";
import { emptyState, type RunIdentity, type RunState } from "../rules/state.ts";
import { type RunStatus, runStatus } from "../rules/status.ts";
import type { Journal } from "../store/journal.ts";
import { EMPTY_PLAN } from "../store/plans.ts";
import type { Store } from "../store/store.ts";

interface Place {
  store: Store;
  repository: { git: Git };
}

/** How many runs are looked up in git together. It bounds memory, and the length of git's command. */
const BATCH = 500;

/**
 * A run's status, from its facts and the current position of its branch. Every front end uses this.
 */
export function statusOf(place: Place, journal: Journal): RunStatus {
  return statusesOf(place, [journal])[0] as RunStatus;
}

/** As `statusOf`, for one of the `batchesOf` a repository's runs. */
export function statusesOf(
  { store, repository: { git } }: Place,
  journals: Journal[],
  branches?: Ref[],
): RunStatus[] {
  const runs = journals.map((journal) => ({ state: journal.state, recorded: journal.status() }));
  // No need to read a live run's branch, because its supervisor undoes any move made by others.
  const down = runs
    .filter(({ recorded }) => recorded.state !== "running")
    .map(({ state }) => state);
  const placements = down.length > 0 ? placementsOf(git, down, branches ?? readBranches(git)) : [];
  return runs.map(({ state, recorded }) => {
    const placement = placements[down.indexOf(state)];
    if (!placement) return recorded;
    if (!store.isReplaced(state)) return runStatus(state, false, placement);
    // A replaced run's branch now belongs to the newer run, so show only what was recorded.
    return { ...recorded, replaced: true, resumable: false, merged: placement.mergedInto !== null };
  });
}

export function batchesOf<Run>(runs: Run[]): Run[][] {
  return Array.from({ length: Math.ceil(runs.length / BATCH) }, (_, index) =>
    runs.slice(index * BATCH, (index + 1) * BATCH),
  );
}

/** All that is known of a run whose record is damaged. */
export function damagedState(run: RunIdentity): RunState {
  return emptyState(run, EMPTY_PLAN);
}

/** Stands for a damaged run in a list of runs, so that it is neither hidden nor hides the others. */
export function damagedStatus(run: RunIdentity, damage: Error): RunStatus {
  const status = runStatus(damagedState(run), false);
  return { ...status, state: "failed", resumable: false, reason: damage.message, damaged: true };
}
