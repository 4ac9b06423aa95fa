// Clears up after whichever process held the plan before, and saves what its agents had done.
import { recoverWork } from "../agents/collect.ts";
import { ignoring } from "../debug.ts";
import type { Branch } from "../git/branch.ts";
import { endOrphans } from "../process/end.ts";
import type { Fact } from "../rules/facts.ts";
import { type Attempt, CUT_OFF, runningAttempts } from "../rules/state.ts";
import { removeSockets } from "../socket/folder.ts";
import { removeFolder } from "../worktree/remove.ts";
import type { Context } from "./context.ts";
import { about } from "./lease.ts";
import type { Opened } from "./open.ts";
import { receive } from "./propose.ts";

type Parts = Opened & Pick<Context, "home" | "repository" | "settings">;

/** An attempt that `goesOn` elsewhere stays open, to be rejoined. */
export async function clearUpAfter(
  parts: Parts,
  branch: Branch,
  goesOn = (_: Attempt) => false,
): Promise<void> {
  const { lease, home, predecessor } = parts;
  if (!predecessor) return;
  if (predecessor.holder?.socket) removeSockets(home, predecessor.holder.socket);
  await endOrphans(home.owner(predecessor.id));
  if (predecessor.holder) branch.breakLock();
  for (const attempt of runningAttempts(lease.state))
    if (!goesOn(attempt)) await saveWork(parts, attempt);

  // One of its git commands may still be writing there. This start has folders of its own, so that harms nothing.
  await removeFolder(home.worktrees(predecessor.id)).catch(ignoring("removing old worktrees"));
}

async function saveWork(parts: Parts, attempt: Attempt): Promise<void> {
  const { lease, home, repository } = parts;
  const subject = about(attempt);
  const { commit, outcome } = await recoverWork(
    repository,
    home.worktrees(lease.state.id),
    subject,
  );
  if (outcome) {
    if (outcome.usage.costUsd !== null || outcome.usage.tokens !== null)
      lease.record({ type: "attempt.spent", ...subject, usage: outcome.usage });
    await receive(parts, attempt, { ...outcome, commit }, false);
    return;
  }
  // Files that were cut off in mid-write are no place to start from. They are kept, and the next agent is told where.
  const kept: Fact[] = commit
    ? [
        {
          type: "attempt.returned",
          ...subject,
          work: { base: attempt.base, commit },
          report: {},
          proposed: false,
        },
      ]
    : [];
  lease.writeWhileOpen(attempt, () => [
    { type: "attempt.dropped", ...subject, why: CUT_OFF },
    ...kept,
  ]);
}
