import type { Git } from "../git/git.ts";
import { placementOf, type Ref } from "../git/placement.ts";
import { emptyState, type RunIdentity, type RunState } from "../rules/state.ts";
import { type RunStatus, runStatus } from "../rules/status.ts";
import type { Journal } from "../store/journal.ts";
import { EMPTY_PLAN } from "../store/plans.ts";
import type { Store } from "../store/store.ts";

/**
 * A run's status, from its facts and the current position of its branch. Every front end uses this.
 */
export function statusOf(
  { store, repository }: { store: Store; repository: { git: Git } },
  journal: Journal,
  branches?: Ref[],
): RunStatus {
  const recorded = journal.status();
  // No need to read a live run's branch, because its supervisor undoes any move made by others.
  if (recorded.state === "running") return recorded;
  const { state } = journal;
  const placement = placementOf(repository.git, state, branches);
  if (!store.isReplaced(state)) return runStatus(state, false, placement);
  // A replaced run's branch now belongs to the newer run, so show only what was recorded.
  return { ...recorded, replaced: true, resumable: false, merged: placement.mergedInto !== null };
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
