// What every `proctor clean` removes: leftover processes, worktrees, caches and refs that hold no
// unsaved work.
import { carryOnCommand, resumptionOf } from "../../context/suggested-commands.ts";
import { orphanedSpeakers } from "../../deals/run-process.ts";
import type { RunState } from "../../rules/state.ts";
import type { Home } from "../../store/home.ts";
import type { Journal } from "../../store/journal.ts";
import { count } from "../../text/clip.ts";
import { ownersIn } from "../../worktree/owners.ts";
import { pendingStopsIn } from "../../worktree/services/pending-stops.ts";
import type { Cleaner } from "./cleaner.ts";

/** Removes the processes, worktrees and refs that a stopped run has left behind. */
export async function clearUpAfter(cleaner: Cleaner, journal: Journal): Promise<void> {
  const { home } = cleaner.store;
  const { state } = journal;
  const { id, epoch } = state;
  const name = cleaner.nameOf(state);
  // End only the processes of earlier starts, because the run may be resumed at any moment.
  const starts = Array.from({ length: epoch }, (_, index) => home.owner(id, index + 1));
  const stops = home.existingWorktrees(id).flatMap((folder) => pendingStopsIn(folder));
  journal.refresh();
  if (journal.state.epoch === epoch) await cleaner.stopServices(stops, home.owner(id, epoch), name);
  await cleaner.endProcesses(starts, name);

  if (hasUnsavedEdits(home, state)) {
    cleaner.say(
      `Kept the worktrees of ${name}: it was interrupted, and they may hold edits that have not landed.`,
    );
    cleaner.say(`  To resume it: ${carryOnCommand(resumptionOf(state))}`);
  } else {
    for (const folder of home.existingWorktrees(id))
      await cleaner.remove(folder, `the worktrees of ${name}`, () => {
        journal.refresh();
        return !journal.isLive() && journal.state.epoch === epoch;
      });
  }

  const landed = state.landings.flatMap(
    ({ step, attempt }) => state.records.get(step)?.attempts[attempt - 1] ?? [],
  );
  const deleted = await cleaner.deleteRefs(state, landed);
  if (deleted)
    cleaner.report(
      "Deleted",
      "delete",
      `the refs of ${count(deleted, "landed attempt")} of ${name}`,
    );
}

export function hasUnsavedEdits(home: Home, { id, records }: RunState): boolean {
  return home.existingWorktrees(id).length > 0 && [...records.values()].some(({ open }) => open);
}

/** Removes the caches, processes and worktrees that belong to no single run. */
export async function clearShared(cleaner: Cleaner): Promise<void> {
  const { store } = cleaner;
  const { home } = store;
  for (const parent of [home.path, ...home.existingWorktrees(), home.logs(""), home.servedPlan("")])
    await cleaner.finishRemovals(parent);

  await cleaner.endProcesses(orphanedSpeakers(home), "a `deal run` that was killed");

  const worktreeOwners = () => home.existingWorktrees().flatMap(ownersIn);
  for (const { name, kind, isLive } of worktreeOwners()) {
    if (isLive()) continue;
    const what =
      kind === "worker" ? "a worker that was killed" : "an interrupted audit, sync, merge or draft";
    await cleaner.stopServices(
      home.existingWorktrees(name).flatMap((folder) => pendingStopsIn(folder)),
      home.owner(name),
      what,
    );
    await cleaner.endProcesses([home.owner(name)], what);
    for (const folder of home.existingWorktrees(name))
      await cleaner.remove(folder, `the worktrees of ${what}`, () => !isLive());
  }

  const allIsQuiet = () =>
    !store.readableJournals(store.allRuns()).some((journal) => journal.isLive()) &&
    !worktreeOwners().some(({ isLive }) => isLive());
  await cleaner.remove(home.installs, "the install cache", allIsQuiet);
  await cleaner.remove(home.clones, "the workers' clones", allIsQuiet);
}
