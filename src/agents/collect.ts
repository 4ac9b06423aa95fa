// Turning a worktree into a commit: when its agent ends, or on resume if proctor died first.

import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { MachineFault, machineFault, messageOf } from "../errors.ts";
import { setRef } from "../git/branch.ts";
import { scratchCommit } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { mayPass, retryingGit } from "../git/retry.ts";
import { isDiskFull } from "../process/resources.ts";
import { byUrgency } from "../rules/ignored.ts";
import { sentence } from "../text/clip.ts";
import { describeIgnored, listIgnored, MAX_IGNORED_FILES } from "../worktree/ignored.ts";
import { withoutNormalisation } from "../worktree/normalised.ts";
import type { Snapshot } from "../worktree/snapshot.ts";
import { Worktree, WorktreeGone } from "../worktree/worktree.ts";
import type { Outcome } from "./agent.ts";
import type { Assignment, Submission } from "./attempt-runner.ts";
import { requireWorkingGit } from "./git-probe.ts";
import type { RunnerDeps } from "./invoke.ts";
import { ownCommitIn, withMessageOf } from "./own-commit.ts";

type CollectDeps = Pick<RunnerDeps, "repository" | "onWork" | "onFinished" | "awaitRepair">;
type AttemptRefs = Pick<Assignment, "step" | "attempt" | "base" | "start" | "ref" | "asked">;

/**
 * What is needed to commit an attempt's work after a crash. It is saved beside the worktree,
 * because the crash may come before the store knows which worktree the attempt used.
 */
interface RecoveryRecord extends AttemptRefs {
  checkout: string;
  /** Set once the agent has ended by itself. */
  outcome: Omit<Submission, "commit"> | null;
  /** Set once the work is committed, after which the worktree may hold anything. */
  commit?: string | null;
  ignored?: Submission["ignored"];
}

/**
 * The file of recovery records, one to a line. An attempt's last whole line is its record:
 * appending is much cheaper than replacing a file.
 */
const RECOVERY_FILE = "tickets.jsonl";

/**
 * Runs `work`, then commits the worktree's files. If proctor crashes or the machine fails in between,
 * `recoverWork` can still find them.
 */
export async function runAndCommit(
  deps: CollectDeps,
  worktree: Worktree,
  assignment: Assignment,
  work: () => Promise<Outcome>,
): Promise<Submission> {
  const { step, attempt, base, start, ref, asked, signal } = assignment;
  if (!ref) return { ...(await work()), commit: null };
  const file = path.join(worktree.folder, RECOVERY_FILE);
  const saveRecord = (progress: Pick<RecoveryRecord, "outcome" | "commit" | "ignored">) => {
    const record: RecoveryRecord = {
      step,
      attempt,
      base,
      start,
      ref,
      asked,
      checkout: worktree.paths.path,
      ...progress,
    };
    appendFileSync(file, `\n${JSON.stringify(record)}\n`);
  };

  // Once there is work, a record that cannot be written must not keep it from being committed.
  const trySaving: typeof saveRecord = (progress) => {
    try {
      saveRecord(progress);
    } catch (error) {
      logIgnored("saving a recovery record", error);
    }
  };

  saveRecord({ outcome: null });
  worktree.holdsWork = true;
  const returned = await work();
  const outcome = {
    ...withMessageOf(ownCommitIn(worktree.paths.path), returned),
    ...(isDiskFull(worktree.folder) && { diskWasFull: true as const }),
  };
  const finished = !signal.aborted;
  if (finished) {
    trySaving({ outcome });
    deps.onFinished?.(outcome);
  }
  for (;;) {
    try {
      const submission = { ...outcome, ...(await collectOrKeep(deps, worktree, assignment)) };
      const { commit, ignored } = submission;
      saveRecord({ outcome: finished ? submission : null, commit, ignored });
      worktree.holdsWork = false;
      return submission;
    } catch (error) {
      if (!deps.awaitRepair) throw error;
      await deps.awaitRepair(error, outcome);
      worktree.distrustIndex();
    }
  }
}

/** With `ref`, for worktrees that serve several runs. */
type Wanted = Pick<AttemptRefs, "step" | "attempt"> & { ref?: string };

/**
 * Finds and commits the work that one attempt of a stopped run left in the worktrees under
 * `folders`. The run's processes must already have been ended. Throws if the machine still keeps
 * the work from being committed.
 */
export async function recoverWork(
  repository: Repository,
  folders: string[],
  wanted: Wanted,
): Promise<Pick<Submission, "commit" | "ignored"> & { outcome: Outcome | null }> {
  const found = findRecord(folders, wanted);
  if (!found) return { commit: null, outcome: null };
  const { slot, record } = found;
  if (record.commit !== undefined) return { ...record, commit: record.commit };
  // Remove the lock files that git leaves behind if it died too, as in a power cut.
  rmSync(path.join(repository.gitDir, `${record.ref}.lock`), { force: true });
  const worktree = new Worktree(repository, slot, "agent", record.checkout);
  worktree.distrustIndex();
  const { failure, ...work } = await collectOrKeep({ repository }, worktree, record);
  return { ...work, outcome: failure ? null : record.outcome };
}

/** Whether an agent was started on the attempt in one of the worktrees under `folders`. */
export function hasWorkToRecover(folders: string[], wanted: Wanted): boolean {
  return findRecord(folders, wanted) !== null;
}

function findRecord(folders: string[], { step, attempt, ref }: Wanted) {
  const subfolders = (parent: string) =>
    (existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => path.join(parent, name));
  for (const slot of folders.flatMap(subfolders).flatMap(subfolders)) {
    const record = recordsIn(slot).findLast(
      (one) => one.step === step && one.attempt === attempt && (!ref || one.ref === ref),
    );
    if (record) return { slot, record };
  }
  return null;
}

function recordsIn(slot: string): RecoveryRecord[] {
  const file = path.join(slot, RECOVERY_FILE);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  return lines.flatMap((line) => {
    try {
      return JSON.parse(line) ?? [];
    } catch (error) {
      // A power cut or a full disk has cut the line short.
      logIgnored("reading a recovery record", error);
      return [];
    }
  });
}

/** Git fails on what the agent left, though it works on other files. */
class UnreadableWork extends Error {}

/**
 * Commits the worktree's files. The result has a failure if the agent has made that impossible. Any
 * other fault is thrown, and says where the files are.
 */
async function collectOrKeep(
  deps: CollectDeps,
  worktree: Worktree,
  work: AttemptRefs & { signal?: AbortSignal },
): Promise<Pick<Submission, "commit" | "ignored"> & Partial<Pick<Outcome, "failure">>> {
  let tries = 0;
  try {
    return await retryingGit(deps.repository, undefined, async (gc) => {
      if (tries++ > 0) worktree.distrustIndex();
      const files = await readFiles(deps.repository, worktree, work, tries > 1, () => gc.sawGc());
      const collected = await collect(deps, worktree, work, files);
      if (collected.commit) await gc.requireWhole(collected.commit, work.base, work.signal);
      return collected;
    });
  } catch (error) {
    if (error instanceof UnreadableWork) {
      const message = `The agent's work could not be read: ${error.message}.`;
      return { failure: { kind: "crashed", message, silent: true }, commit: null };
    }
    const cause =
      machineFault(error) ??
      `${sentence(messageOf(error))} Put that right, then run the same command again.`;
    throw new MachineFault(`${cause} The work on ${work.step} is kept in ${worktree.paths.path}.`, {
      cause: error,
    });
  }
}

/** Takes a snapshot. The agent is blamed for a failure only if git works on a clean checkout. */
async function readFiles(
  repository: Repository,
  worktree: Worktree,
  work: AttemptRefs,
  hasFailedBefore: boolean,
  sawGc: () => boolean,
): Promise<Snapshot> {
  const { start, asked } = work;
  if (hasFailedBefore) await requireWorkingGit(repository, worktree, start);
  const snapshot = await worktree.snapshot(start, asked).catch((error) => {
    const isAgents =
      error instanceof WorktreeGone || (hasFailedBefore && mayPass(error) && !sawGc());
    throw isAgents ? new UnreadableWork(error.message, { cause: error }) : error;
  });
  if (hasFailedBefore || !snapshot.leftOut.some(({ cause }) => cause === "unstorable"))
    return snapshot;
  // A git that is failing refuses good files too. The first snapshot stands if a second agrees,
  // since only the first names the pipes that it removed.
  const second = await readFiles(repository, worktree, work, true, sawGc);
  return second.tree === snapshot.tree ? snapshot : second;
}

/** Commits the worktree's files on `base`, under `ref`. The commit is null if nothing changed. */
async function collect(
  { repository, onWork }: CollectDeps,
  worktree: Worktree,
  { step, attempt, base, start, ref }: AttemptRefs,
  snapshot: Snapshot,
): Promise<Pick<Submission, "commit" | "ignored">> {
  const baseTree = (await repository.objects.commit(base)).tree;
  if (ref && snapshot.tree !== baseTree) onWork?.(snapshot.tree, base);
  const [tree, ignoredPaths] = await Promise.all([
    withoutNormalisation(repository, worktree, start, snapshot.tree),
    snapshot.ignoredNothing ? [] : listIgnored(worktree, snapshot.skipped),
  ]);
  const byGit = await describeIgnored(repository, worktree, ignoredPaths, { base, tree });
  const ignored = byUrgency([...snapshot.leftOut, ...byGit]).slice(0, MAX_IGNORED_FILES);
  if (!ref || tree === baseTree) return { commit: null, ignored };
  const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
  await setRef(repository, ref, commit);
  return { commit, ignored };
}
