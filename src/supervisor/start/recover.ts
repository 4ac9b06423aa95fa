// Cleans up after the process that last ran the plan, and saves what its agents had done.
import { recoverWork } from "../../agents/collect.ts";
import { ignoring } from "../../debug.ts";
import type { Branch } from "../../git/branch.ts";
import { endOrphans } from "../../process/end.ts";
import type { Fact } from "../../rules/facts.ts";
import { type Attempt, RUN_STOPPED, runningAttempts, SUPERVISOR_DIED } from "../../rules/state.ts";
import { removeSockets } from "../../socket/folder.ts";
import { removeFolder } from "../../worktree/remove.ts";
import { pendingStopsIn, runPendingStops } from "../../worktree/services/pending-stops.ts";
import type { LeasedRun } from "../active-run.ts";
import { attemptKey } from "../lease.ts";
import { storeSubmission } from "../step/work.ts";
import type { OpenedRun } from "./open.ts";

/** An attempt that `continuesElsewhere`, on a worker, stays open so that the loop can rejoin it. */
export async function recoverPredecessor(
  run: LeasedRun & { env: NodeJS.ProcessEnv },
  { predecessor }: OpenedRun,
  branch: Branch,
  continuesElsewhere: (attempt: Attempt) => boolean,
): Promise<void> {
  const { lease, home } = run;
  if (!predecessor) return;
  if (predecessor.supervisor?.socket) removeSockets(home, predecessor.supervisor.socket);
  const stops = home.existingWorktrees(predecessor.id).flatMap((folder) => pendingStopsIn(folder));
  for (const warning of await runPendingStops(stops, home.owner(predecessor.id), run.env))
    lease.warn(warning);
  await endOrphans(home.owner(predecessor.id));
  // A run that stopped for a fault may have killed a git that hung, as a crash would have.
  if (predecessor.supervisor || predecessor.hasFailed) branch.breakLock();
  const why = predecessor.supervisor ? SUPERVISOR_DIED : RUN_STOPPED;
  for (const attempt of runningAttempts(lease.state))
    if (!continuesElsewhere(attempt)) await saveWork(run, attempt, why);
  for (const { keeping } of lease.state.records.values())
    if (keeping) await saveKeptWork(run, keeping);

  // Removal can fail if an old git command is still writing there. This start uses new folders
  // anyway.
  for (const folder of home.existingWorktrees(predecessor.id))
    await removeFolder(folder).catch(ignoring("removing old worktrees"));
}

/** Collects the edits of an attempt that `tell --keep` stopped, for the next one to start from. */
async function saveKeptWork(run: LeasedRun, attempt: Attempt): Promise<void> {
  const { lease, home, repository } = run;
  const subject = attemptKey(attempt);
  const { commit } = await recoverWork(repository, home.existingWorktrees(lease.state.id), subject);
  const work = commit ? { base: attempt.base, commit } : null;
  lease.record({ type: "attempt.returned", ...subject, work, report: {}, proposed: false });
  if (!work) lease.note(`${attempt.step}: no new edits were found on this machine to keep.`);
}

async function saveWork(run: LeasedRun, attempt: Attempt, why: string): Promise<void> {
  const { lease, home, repository } = run;
  const subject = attemptKey(attempt);
  const { commit, ignored, outcome } = await recoverWork(
    repository,
    home.existingWorktrees(lease.state.id),
    subject,
  );
  if (outcome) {
    if (outcome.usage.costUsd !== null || outcome.usage.tokens !== null)
      lease.record({ type: "attempt.spent", ...subject, usage: outcome.usage });
    await storeSubmission(run, attempt, { ...outcome, commit, ignored });
    return;
  }
  // The agent was killed while writing, so the next attempt does not start from its files. They are
  // kept in a commit, which the next prompt names.
  const kept: Fact[] = commit
    ? [
        {
          type: "attempt.returned",
          ...subject,
          work: { base: attempt.base, commit },
          report: {},
          proposed: false,
          ...(ignored?.length ? { ignored } : {}),
        },
      ]
    : [];
  lease.writeWhileOpen(attempt, () => [{ type: "attempt.dropped", ...subject, why }, ...kept]);
}
