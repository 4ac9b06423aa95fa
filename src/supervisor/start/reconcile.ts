// Brings the store and the branch back into line when a run is resumed.

import { UserError } from "../../errors.ts";
import type { Branch } from "../../git/branch.ts";
import { commitsBetween, isAncestor, type Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import type { Rewrites } from "../../rules/facts.ts";
import { changedSomething, type Landing, recordOf } from "../../rules/state.ts";
import { followsTip, stepsACommitMayFinish } from "../../rules/takeover.ts";
import { count, few, short } from "../../text/clip.ts";
import { readReceipt } from "../../verify/receipt.ts";
import { attemptKey, type Lease } from "../lease.ts";
import type { Restart } from "./open.ts";

/**
 * Updates the store if the branch was moved between runs. `head` is where a new run would start,
 * and `baseBranch` is the branch that `head` was taken from.
 */
export async function reconcile(
  repository: Repository,
  lease: Lease,
  branch: Branch,
  head: string,
  baseBranch?: string,
): Promise<void> {
  const actual = branch.read() ?? lease.state.tip;
  const { plannedMove } = lease.state;
  const wasSyncKilled =
    plannedMove &&
    actual !== plannedMove.from &&
    (await isAncestor(repository, plannedMove.to, actual));
  if (wasSyncKilled) lease.record(...plannedMove.facts);
  if (actual !== lease.state.tip) await adoptHiddenLanding(repository, lease, actual);
  const { tip, base, landings, attempts } = lease.state;
  const untouched = tip === base && landings.length === 0;
  const followHead = () =>
    lease.record({
      type: "branch.moved",
      base: head,
      baseBranch,
      tip: head,
      rewritten: {},
      changedFiles: [],
    });

  if (untouched && actual === head && head !== base) {
    followHead(); // An earlier start moved the branch, and crashed before recording it.
  } else if (actual !== tip) {
    if (await isAncestor(repository, tip, actual)) await adoptCommits(repository, lease, actual);
    else await adoptRewrite(repository, lease, actual);
  } else if (untouched && head !== base) {
    // Nothing has landed yet, so the run moves on to the user's latest commit.
    if (attempts.length > 0 && !(await isAncestor(repository, base, head))) return;
    branch.moveSync(tip, head, "start");
    followHead();
  }
}

/**
 * Moves the branch to where its work was merged, so that further steps build on what has happened
 * there since.
 */
export async function restart(
  repository: Repository,
  lease: Lease,
  branch: Branch,
  { at, merged }: Restart,
): Promise<void> {
  const { tip, landings, edits } = lease.state;
  const actual = branch.read();
  if (await repository.objects.info(tip)) branch.keep(tip, "old");
  const lost = merged ? [] : landings.filter((landing) => !landing.merged);
  // Delete before recording. A crash at any point then leaves a run that the next start restarts
  // too.
  if (actual) branch.delete(tip);
  lease.record({
    type: "branch.moved",
    base: at,
    tip: at,
    rewritten: Object.fromEntries(lost.map(({ commit }) => [commit, null])),
    // A person merged these edits to tests, so the edited tests are now the originals.
    changedFiles: edits.map(({ path }) => path),
    ...(merged && { merged }),
  });
  branch.moveSync(null, at, "start");
  lease.note(
    `The steps that were merged stay done, and ${branch.name} starts again from ${short(at)}.`,
  );
  if (lost.length > 0)
    lease.warn(
      `${branch.name} was deleted with ${count(lost.length, "unmerged landing")}, which will be redone.`,
    );
}

/**
 * Records a landing that a crash hid: the branch had moved to a verified commit, but the store did
 * not know yet.
 */
async function adoptHiddenLanding(
  repository: Repository,
  lease: Lease,
  actual: string,
): Promise<void> {
  for (const attempt of lease.state.attempts) {
    const { verification } = attempt;
    if (!verification || !followsTip(attempt, lease.state.tip) || !changedSomething(verification))
      continue;
    if (await isAncestor(repository, verification.commit, actual))
      lease.record({ type: "attempt.landed", ...attemptKey(attempt) });
  }
}

async function adoptCommits(repository: Repository, lease: Lease, actual: string): Promise<void> {
  const { id, base, tip, branch } = lease.state;
  const changedFiles = (await changesBetween(repository, tip, actual)).map(({ path }) => path);
  const added = await commitsBetween(repository, tip, actual);
  const forgotten: string[] = [];
  for (const commit of added) {
    const receipt = readReceipt((await repository.objects.commit(commit)).message);
    if (receipt?.run === id && isUnfinished(lease, receipt.step)) forgotten.push(receipt.step);
  }
  lease.record({ type: "branch.moved", base, tip: actual, rewritten: {}, changedFiles });
  const foreign = added.length - forgotten.length;
  // If a step may be finished by them, `verifyOwnCommits` says what became of them.
  if (foreign > 0 && stepsACommitMayFinish(lease.state).length === 0)
    lease.warn(
      `Building on ${count(foreign, "commit")} that somebody added to ${branch}; proctor did not verify them.`,
    );
  // Anyone can write a receipt, so a receipt alone never completes a step.
  if (forgotten.length > 0)
    lease.warn(
      `${branch} has this run's receipts for ${few([...new Set(forgotten)], 20).join(", ")}, but the store has no record of those landings, as after a restore from a backup. ` +
        "Each such step runs again, and may fail with nothing left to change; check the commits with `proctor audit`, then use `proctor skip STEP`.",
    );
}

function isUnfinished({ journal, state }: Lease, step: string): boolean {
  return journal.step(step) !== undefined && recordOf(state, step).outcome?.state !== "completed";
}

/**
 * After a rebase, an amend or a reset, finds the landings again by their receipts. A step whose
 * commit is gone runs again.
 */
async function adoptRewrite(repository: Repository, lease: Lease, actual: string): Promise<void> {
  const { id, base, tip, branch, landings } = lease.state;
  if (!(await repository.objects.info(tip))) {
    throw new UserError(
      `${branch} has been rewritten, and git has pruned its old commits; start over with --fresh.`,
    );
  }
  const key = ({ step, attempt }: Pick<Landing, "step" | "attempt">) => `${step} ${attempt}`;
  const replayed = new Map<string, string>();
  for (const commit of await commitsBetween(repository, tip, actual)) {
    const receipt = readReceipt((await repository.objects.commit(commit)).message);
    if (receipt?.run === id) replayed.set(key(receipt), commit);
  }
  const rewritten: Rewrites = Object.fromEntries(
    (await commitsBetween(repository, actual, tip)).map((old) => [old, null]),
  );
  const moved = landings.filter(
    (landing) => changedSomething(landing) && landing.commit in rewritten,
  );
  for (const landing of moved) rewritten[landing.commit] = replayed.get(key(landing)) ?? null;

  const first = landings.find(changedSomething)?.commit ?? "";
  const [rebased] = rewritten[first]
    ? (await repository.objects.commit(rewritten[first])).parents
    : [];
  const newBase = rebased ?? ((await isAncestor(repository, base, actual)) ? base : actual);
  const changedFiles = (await changesBetween(repository, tip, actual)).map(({ path }) => path);
  lease.record({ type: "branch.moved", base: newBase, tip: actual, rewritten, changedFiles });
  const lost = moved.filter(({ commit }) => rewritten[commit] === null);
  const outcome =
    lost.length > 0
      ? `${count(lost.length, "landing")} left it, and will be redone`
      : "every landing is still on it";
  lease.warn(`${branch} has been rewritten since the last run; ${outcome}.`);
}
