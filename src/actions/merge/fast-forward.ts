// Moves the user's branch, index and files to a verified commit, in a way that survives a kill.
// One git command does all three, and it finishes even if proctor dies. In case git dies too, a
// record of the move lies in the checkout's git folder, from which the next merge undoes it.
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CommandContext } from "../../context/command-context.ts";
import { codeOf, UserError } from "../../errors.ts";
import { readCheckout } from "../../git/checkout.ts";
import { undoCheckout } from "../../git/half-checkout.ts";
import { configValue, type Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import { endOrphans } from "../../process/end.ts";
import { newMark } from "../../process/marks.ts";
import { processTable } from "../../process/table.ts";
import { ownerName } from "../../worktree/owners.ts";

const RECORD = "PROCTOR_MERGE";

/** How long another git command is given to release a lock, before the lock counts as stale. */
const LOCK_GRACE_MS = 1000;

/** How long after the record is written git may take to lock the index. */
const GIT_START_MS = 10_000;

/** The checked-out branch, and the commit that it is at. */
export interface Target {
  /** The git folder of the checkout. */
  folder: string;
  ref: string;
  head: string;
}

interface Move extends Target {
  commit: string;
  pid: number;
  /** The owner name of the process that makes the move, which also marks its git command. */
  owner: string;
}

export async function fastForward(
  { store, repository }: CommandContext,
  target: Target,
  commit: string,
  reflogAction: string,
): Promise<void> {
  const move: Move = { ...target, commit, pid: process.pid, owner: ownerName("recheck") };
  const record = path.join(target.folder, RECORD);
  // A lock that is there already is not this merge's, so a later recovery must never remove it.
  const lock = locksOf(repository, target).find((file) => existsSync(file));
  if (lock) throw lockedBy(lock);
  writeRecord(record, move);

  const mark = newMark(store.home.owner(move.owner));
  const settings = [
    `core.sparseCheckout=${configValue(repository, "core.sparsecheckout") ?? false}`,
    `branch.${target.ref.replace("refs/heads/", "").replaceAll("=", "")}.mergeOptions=`,
    "maintenance.auto=false",
  ].flatMap((setting) => ["-c", setting]);
  const flags = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
  try {
    await repository.git.run([...settings, "merge", "--quiet", "--no-stat", ...flags, commit], {
      env: {
        [mark.name]: mark.owner,
        GIT_REFLOG_ACTION: reflogAction,
        // A slow checkout prints its progress despite --quiet. If proctor had died by then, the
        // closed pipe would kill git halfway.
        GIT_PROGRESS_DELAY: "86400",
      },
    });
  } catch (error) {
    if ((await settle(repository, move)) !== "moved") throw error;
  }
  rmSync(record, { force: true });
}

/** Clears up after a merge that was killed. Resolves to true if its files had to be put back. */
export async function recoverKilledMerge(
  { store, repository }: CommandContext,
  folder: string,
): Promise<boolean> {
  const record = path.join(folder, RECORD);
  if (!existsSync(record)) return false;
  const text = readFileSync(record, "utf8");
  if (!text) {
    rmSync(record, { force: true }); // The merge died while making it, and so never started git.
    return false;
  }
  const move: Move = { ...JSON.parse(text), folder };
  if (processTable.find(move.pid) && ownerName("recheck", move.pid) === move.owner)
    throw anotherMerge();
  await endOrphans(store.home.owner(move.owner));
  return (await settle(repository, move)) === "undone";
}

/** After git has failed or died, leaves the checkout either as it was or moved. */
async function settle(repository: Repository, move: Move): Promise<"moved" | "undone" | "left"> {
  await removeStaleLocks(repository, move);
  const { ref, head } = await readCheckout(repository);
  const isUnmoved = ref === move.ref && head === move.head;
  if (isUnmoved)
    await undoCheckout(repository, await changesBetween(repository, move.head, move.commit));
  rmSync(path.join(move.folder, RECORD), { force: true });
  return isUnmoved ? "undone" : head === move.commit ? "moved" : "left";
}

async function removeStaleLocks(repository: Repository, target: Target): Promise<void> {
  const read = (file: string) => statSync(file, { throwIfNoEntry: false });
  const startedAt = statSync(path.join(target.folder, RECORD)).mtimeMs;
  const found = locksOf(repository, target).flatMap((file) => {
    const stats = read(file);
    return stats ? { file, stats } : [];
  });
  if (found.length > 0) await sleep(LOCK_GRACE_MS);
  for (const { file, stats } of found) {
    const now = read(file);
    if (!now) continue;
    // A merge locks the index as it starts, and keeps that lock empty until the last moment. A full
    // one that was made later may be that of a `git commit` whose editor is open.
    const isFromTheStart = Math.abs(now.birthtimeMs - startedAt) < GIT_START_MS;
    const isAnothers = file.endsWith("/index.lock") && now.size > 0 && !isFromTheStart;
    if (isAnothers || now.mtimeMs !== stats.mtimeMs) throw lockedBy(file);
    rmSync(file, { force: true });
  }
}

function locksOf({ gitDir }: Repository, { folder, ref }: Target): string[] {
  const own = ["index", "HEAD", "ORIG_HEAD"].map((name) => path.join(folder, name));
  return [...own, path.join(gitDir, ref)].map((file) => `${file}.lock`);
}

/** Only one merge at a time can have a record in a checkout. */
function writeRecord(record: string, move: Move): void {
  try {
    writeFileSync(record, JSON.stringify(move), { flag: "wx", flush: true });
  } catch (error) {
    throw codeOf(error) === "EEXIST" ? anotherMerge() : error;
  }
}

function anotherMerge(): UserError {
  return new UserError("Another `proctor merge` is updating this checkout; wait for it to end.");
}

function lockedBy(file: string): UserError {
  return new UserError(
    `Another git command holds ${file}; let it finish, or delete that file if none is running, and merge again.`,
  );
}
