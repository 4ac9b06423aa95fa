// What every clean removes: processes, worktrees, caches and refs that hold nothing of their own.
import { existsSync } from "node:fs";
import { orphanedSpeakers } from "../../deals/run-process.ts";
import type { RunState } from "../../rules/state.ts";
import type { Home } from "../../store/home.ts";
import type { Journal } from "../../store/journal.ts";
import { count } from "../../text/clip.ts";
import { ownersIn } from "../../worktree/owners.ts";
import { carryOnCommand } from "../advice.ts";
import type { Broom } from "./broom.ts";

/** For a run that is not live. */
export async function clearUpAfter(broom: Broom, journal: Journal): Promise<void> {
  const { home } = broom.store;
  const { state } = journal;
  const { id, epoch } = state;
  const name = broom.nameOf(state);
  // Only the starts that are known to be over: the run may be resumed at any moment.
  const starts = Array.from({ length: epoch }, (_, index) => home.owner(id, index + 1));
  await broom.endProcesses(starts, name);

  if (hasUnsavedEdits(home, state)) {
    broom.say(
      `Kept the worktrees of ${name}: it was interrupted, and they may hold edits that have not landed.`,
    );
    broom.say(`  To resume it: ${carryOnCommand(state)}`);
  } else {
    await broom.remove(home.worktrees(id), `the worktrees of ${name}`, () => {
      journal.refresh();
      return !journal.isLive() && journal.state.epoch === epoch;
    });
  }

  const landed = state.landings.flatMap(
    ({ step, attempt }) => state.records.get(step)?.attempts[attempt - 1] ?? [],
  );
  const deleted = await broom.deleteRefs(state, landed);
  if (deleted)
    broom.report("Deleted", "delete", `the refs of ${count(deleted, "landed attempt")} of ${name}`);
}

export function hasUnsavedEdits(home: Home, { id, records }: RunState): boolean {
  return existsSync(home.worktrees(id)) && [...records.values()].some(({ open }) => open);
}

/** What belongs to no one run. */
export async function clearShared(broom: Broom): Promise<void> {
  const { store } = broom;
  const { home } = store;
  for (const parent of [home.path, home.worktrees(), home.logs(""), home.servedPlan("")])
    await broom.finishRemovals(parent);

  await broom.endProcesses(orphanedSpeakers(home), "a `deal run` that was killed");

  const tenants = () => ownersIn(home.worktrees());
  for (const { name, kind, isLive } of tenants()) {
    if (isLive()) continue;
    const what =
      kind === "worker" ? "a worker that was killed" : "an interrupted audit, sync or draft";
    await broom.endProcesses([home.owner(name)], what);
    await broom.remove(home.worktrees(name), `the worktrees of ${what}`, () => !isLive());
  }

  const allIsQuiet = () =>
    !store.allRuns().some((run) => store.journal(run).isLive()) &&
    !tenants().some(({ isLive }) => isLive());
  await broom.remove(home.installs, "the install cache", allIsQuiet);
  await broom.remove(home.clones, "the workers' clones", allIsQuiet);
}
