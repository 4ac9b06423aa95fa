// Turning a worktree into a commit: when its agent ends, or on resume if proctor died first.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { ignoring, logIgnored } from "../debug.ts";
import { diskFull } from "../errors.ts";
import { setRef } from "../git/branch.ts";
import { scratchCommit } from "../git/commits.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { byUrgency } from "../rules/ignored.ts";
import { describeIgnored, listIgnored, MAX_IGNORED_FILES } from "../worktree/ignored.ts";
import { withoutNormalisation } from "../worktree/normalised.ts";
import { Worktree } from "../worktree/worktree.ts";
import type { Outcome } from "./agent.ts";
import type { Assignment, Submission } from "./attempt-runner.ts";
import type { RunnerDeps } from "./invoke.ts";
import { ownCommitIn, withMessageOf } from "./own-commit.ts";

type CollectDeps = Pick<RunnerDeps, "repository" | "onWork">;
type AttemptRefs = Pick<Assignment, "step" | "attempt" | "base" | "start" | "ref" | "asked">;

/**
 * What is needed to commit an attempt's work after a crash. It is saved beside the worktree,
 * because the crash may come before the store knows which worktree the attempt used.
 */
interface RecoveryRecord extends AttemptRefs {
  checkout: string;
  /** Set once the agent has ended by itself. */
  outcome: Outcome | null;
  /** Set once the work is committed, after which the worktree may hold anything. */
  commit?: string | null;
  ignored?: Submission["ignored"];
}

/**
 * The file of recovery records, one to a line. The last complete line is the current record:
 * appending is much cheaper than replacing a file.
 */
const RECOVERY_FILE = "tickets.jsonl";

/**
 * Runs `work`, then commits the worktree's files. If proctor crashes in between, `recoverWork` can
 * still find them.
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
    appendFileSync(file, `${JSON.stringify(record)}\n`);
  };

  saveRecord({ outcome: null });
  const returned = await work();
  const outcome = withMessageOf(ownCommitIn(worktree.paths.path), returned);
  const finished = !signal.aborted;
  if (finished) saveRecord({ outcome });
  const submission = await submissionOf(deps, worktree, assignment, outcome);
  const { commit, ignored } = submission;
  saveRecord({ outcome: finished ? submission : null, commit, ignored });
  return submission;
}

/**
 * Finds and commits the work that one attempt of a crashed run left in the worktrees under
 * `folders`. The run's processes must already have been ended.
 */
export async function recoverWork(
  repository: Repository,
  folders: string[],
  wanted: Pick<AttemptRefs, "step" | "attempt">,
): Promise<Pick<Submission, "commit" | "ignored"> & { outcome: Outcome | null }> {
  const subfolders = (parent: string) =>
    (existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => path.join(parent, name));
  for (const slot of folders.flatMap(subfolders).flatMap(subfolders)) {
    const record = readRecoveryRecord(slot);
    if (record?.step !== wanted.step || record.attempt !== wanted.attempt) continue;
    if (record.commit !== undefined) return { ...record, commit: record.commit };
    // Remove the lock files that git leaves behind if it died too, as in a power cut.
    for (const lock of [
      path.join(slot, "index.lock"),
      path.join(repository.gitDir, `${record.ref}.lock`),
    ])
      rmSync(lock, { force: true });
    const worktree = new Worktree(repository, slot, "agent", record.checkout);
    const found = await collect({ repository }, worktree, record).catch(
      ignoring("recovering an agent's work"),
    );
    if (found) return { ...found, outcome: record.outcome };
  }
  return { commit: null, outcome: null };
}

function readRecoveryRecord(slot: string): RecoveryRecord | null {
  try {
    return JSON.parse(
      readFileSync(path.join(slot, RECOVERY_FILE), "utf8").split("\n").at(-2) ?? "",
    );
  } catch (error) {
    logIgnored("reading a recovery record", error);
    // The worktree held no attempt, or a power cut came before the record reached the disk.
    return null;
  }
}

async function submissionOf(
  deps: CollectDeps,
  worktree: Worktree,
  work: AttemptRefs,
  outcome: Outcome,
): Promise<Submission> {
  try {
    return { ...outcome, ...(await collect(deps, worktree, work)) };
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error)) throw error;
    const failure = {
      kind: "crashed" as const,
      message: `The agent's work could not be read: ${error.message}.`,
      silent: true as const,
    };
    return { ...outcome, failure, commit: null };
  }
}

/** Commits the worktree's files on `base`, under `ref`. The commit is null if nothing changed. */
async function collect(
  { repository, onWork }: CollectDeps,
  worktree: Worktree,
  { step, attempt, base, start, ref, asked }: AttemptRefs,
): Promise<Pick<Submission, "commit" | "ignored">> {
  const snapshot = await worktree.snapshot(start, asked);
  const [tree, ignoredPaths] = await Promise.all([
    withoutNormalisation(repository, worktree, start, snapshot.tree),
    listIgnored(worktree, snapshot.skipped),
  ]);
  const byGit = await describeIgnored(repository, worktree, ignoredPaths, { base, tree });
  const ignored = byUrgency([...snapshot.leftOut, ...byGit]).slice(0, MAX_IGNORED_FILES);
  if (!ref || tree === (await repository.objects.commit(base)).tree)
    return { commit: null, ignored };
  onWork?.(tree, base);
  const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
  await setRef(repository, ref, commit);
  return { commit, ignored };
}
