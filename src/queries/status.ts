import type { Git } from "../git/git.ts";
import { placementOf, type Ref } from "../git/placement.ts";
import { type RunStatus, runStatus } from "../rules/status.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";

/** A run's facts, compared with its branch as it is now. Whatever shows a run to anyone takes its status from here. */
export function statusOf(
  { store, repository }: { store: Store; repository: { git: Git } },
  journal: Journal,
  branches?: Ref[],
): RunStatus {
  const recorded = journal.status();
  // A supervisor undoes any other move of its branch.
  if (recorded.state === "running") return recorded;
  const { state } = journal;
  const placement = placementOf(repository.git, state, branches);
  if (!store.isReplaced(state)) return runStatus(state, false, placement);
  // Its branch is another run's now, so only its history is left to show.
  return { ...recorded, replaced: true, resumable: false, merged: placement.mergedInto !== null };
}
