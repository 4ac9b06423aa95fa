// Turning a worktree into a commit: when its agent ends, or on resume if proctor died first.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { diskFull } from "../errors.ts";
import { setRef } from "../git/branch.ts";
import { scratchCommit } from "../git/commits.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { describeIgnored, listIgnored } from "../worktree/ignored.ts";
import { withoutNormalisation } from "../worktree/normalised.ts";
import { Worktree } from "../worktree/worktree.ts";
import type { Outcome } from "./agent.ts";
import type { Assignment, Submission } from "./attempt-runner.ts";
import type { RunnerDeps } from "./invoke.ts";

type Keeper = Pick<RunnerDeps, "repository" | "onWork">;
type Work = Pick<Assignment, "step" | "attempt" | "base" | "start" | "ref">;

/** Lies beside a worktree, since a crash can come before the store knows of this one. */
interface Ticket extends Work {
  checkout: string;
  /** Set once the agent has ended by itself. */
  outcome: Outcome | null;
  /** Set once the work is committed, after which the worktree may hold anything. */
  commit?: string | null;
}

/** A line for each issue, of which the last whole one counts. Appending is far cheaper than replacing a file. */
const TICKETS = "tickets.jsonl";

/** Runs `work`, then stores what the worktree holds. A crash at any point in between leaves enough for `salvage`. */
export async function keepingWork(
  keeper: Keeper,
  worktree: Worktree,
  assignment: Assignment,
  work: () => Promise<Outcome>,
): Promise<Submission> {
  const { step, attempt, base, start, ref, signal } = assignment;
  if (!ref) return { ...(await work()), commit: null };
  const file = path.join(worktree.folder, TICKETS);
  const issue = (progress: Pick<Ticket, "outcome" | "commit">) => {
    const ticket: Ticket = {
      step,
      attempt,
      base,
      start,
      ref,
      checkout: worktree.site.path,
      ...progress,
    };
    appendFileSync(file, `${JSON.stringify(ticket)}\n`);
  };

  issue({ outcome: null });
  const outcome = await work();
  const finished = !signal.aborted;
  if (finished) issue({ outcome });
  const submission = await submissionOf(keeper, worktree, assignment, outcome);
  issue({ outcome: finished ? submission : null, commit: submission.commit });
  return submission;
}

/** What a dead run's agent left for one attempt, in the worktrees under `folder`. Its processes must have been ended. */
export async function recoverWork(
  repository: Repository,
  folder: string,
  wanted: Pick<Work, "step" | "attempt">,
): Promise<{ commit: string | null; outcome: Outcome | null }> {
  const within = (parent: string) =>
    (existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => path.join(parent, name));
  for (const slot of within(folder).flatMap(within)) {
    const ticket = readTicket(slot);
    if (ticket?.step !== wanted.step || ticket.attempt !== wanted.attempt) continue;
    if (ticket.commit !== undefined) return { commit: ticket.commit, outcome: ticket.outcome };
    // Git leaves these if it dies too, as in a power cut.
    for (const lock of [
      path.join(slot, "index.lock"),
      path.join(repository.gitDir, `${ticket.ref}.lock`),
    ])
      rmSync(lock, { force: true });
    const worktree = new Worktree(repository, slot, "agent", ticket.checkout);
    const found = await collect({ repository }, worktree, ticket).catch(() => null);
    if (found)
      return { commit: found.commit, outcome: ticket.outcome && { ...ticket.outcome, ...found } };
  }
  return { commit: null, outcome: null };
}

function readTicket(slot: string): Ticket | null {
  try {
    return JSON.parse(readFileSync(path.join(slot, TICKETS), "utf8").split("\n").at(-2) ?? "");
  } catch {
    return null; // It held no work, or a power cut came before the disk had it.
  }
}

async function submissionOf(
  keeper: Keeper,
  worktree: Worktree,
  work: Work,
  outcome: Outcome,
): Promise<Submission> {
  try {
    return { ...outcome, ...(await collect(keeper, worktree, work)) };
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error)) throw error;
    const failure = {
      kind: "crashed" as const,
      message: `The agent's work could not be read: ${error.message}.`,
    };
    return { ...outcome, failure, commit: null };
  }
}

/** Commits the worktree's files on `base`, under `ref`. The commit is null if nothing changed. */
async function collect(
  { repository, onWork }: Keeper,
  worktree: Worktree,
  { step, attempt, base, start, ref }: Work,
): Promise<Pick<Submission, "commit" | "ignored">> {
  const snapshot = await worktree.snapshot(start);
  const [tree, ignoredPaths] = await Promise.all([
    withoutNormalisation(repository, worktree, start, snapshot),
    listIgnored(worktree),
  ]);
  const ignored = await describeIgnored(repository, worktree, ignoredPaths, { base, tree });
  if (!ref || tree === (await repository.objects.commit(base)).tree)
    return { commit: null, ignored };
  onWork?.(tree, base);
  const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
  await setRef(repository, ref, commit);
  return { commit, ignored };
}
