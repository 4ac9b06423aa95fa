// Turning a worktree into a commit: when its agent ends, or on resume if proctor died first.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { diskFull } from "../errors.ts";
import { scratchCommit } from "../git/commits.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../worktree/worktree.ts";
import type { Outcome } from "./agent.ts";
import type { Assignment, Submission } from "./attempt-runner.ts";

type Work = Pick<Assignment, "step" | "attempt" | "base" | "start" | "ref">;

/** Lies beside a worktree for as long as it holds work that is in no commit. */
interface Ticket extends Work {
  checkout: string;
  /** Set once the agent has ended by itself. */
  outcome: Outcome | null;
}

const TICKET = "ticket.json";

/** Runs `work`, then stores what the worktree holds. A crash at any point in between leaves enough for `salvage`. */
export async function keepingWork(
  repository: Repository,
  worktree: Worktree,
  assignment: Assignment,
  work: () => Promise<Outcome>,
): Promise<Submission> {
  const { step, attempt, base, start, ref, signal } = assignment;
  if (!ref) return { ...(await work()), commit: null };
  const file = path.join(worktree.folder, TICKET);
  const issue = (outcome: Outcome | null) =>
    writeFileSync(
      file,
      JSON.stringify({ step, attempt, base, start, ref, checkout: worktree.site.path, outcome } satisfies Ticket),
    );

  issue(null);
  const outcome = await work();
  if (!signal.aborted) issue(outcome);
  const submission = await submissionOf(repository, worktree, assignment, outcome);
  rmSync(file, { force: true });
  return submission;
}

/** What a dead run's agent left for one attempt, in the worktrees under `folder`. Its processes must have been ended. */
export async function salvage(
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
    rmSync(path.join(slot, "index.lock"), { force: true });
    const commit = await commitOf(repository, new Worktree(repository, slot, "agent", ticket.checkout), ticket).catch(
      () => undefined,
    );
    if (commit !== undefined) return { commit, outcome: ticket.outcome };
  }
  return { commit: null, outcome: null };
}

function readTicket(slot: string): Ticket | null {
  try {
    return JSON.parse(readFileSync(path.join(slot, TICKET), "utf8"));
  } catch {
    return null; // It held no work, or the crash came in mid-write.
  }
}

async function submissionOf(
  repository: Repository,
  worktree: Worktree,
  work: Work,
  outcome: Outcome,
): Promise<Submission> {
  try {
    return { ...outcome, commit: await commitOf(repository, worktree, work) };
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error)) throw error;
    const failure = { kind: "crashed" as const, message: `The agent's work could not be read: ${error.message}.` };
    return { ...outcome, failure, commit: null };
  }
}

/** A commit on `base`, kept under `ref`. Null if the worktree holds no change. */
async function commitOf(
  repository: Repository,
  worktree: Worktree,
  { step, attempt, base, start, ref }: Work,
): Promise<string | null> {
  const tree = await worktree.snapshot(start);
  if (!ref || tree === (await repository.objects.commit(base)).tree) return null;
  const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
  await repository.git.run(["update-ref", ref, commit]);
  return commit;
}
