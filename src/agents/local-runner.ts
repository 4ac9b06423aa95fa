import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { diskFull } from "../errors.ts";
import { scratchCommit } from "../git/commits.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import type { Launcher, Pool } from "../worktree/pool.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { Agent, Job, Outcome } from "./agent.ts";
import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";

interface Options {
  repository: Repository;
  pool: Pool;
  launch: Launcher;
  env: NodeJS.ProcessEnv;
  agentNamed(name: string): Agent;
  limitsFor(agent: Agent): Job["limits"];
}

/** Runs attempts on this machine, each in a pooled worktree. */
export class LocalAttemptRunner implements AttemptRunner {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  run(assignment: Assignment): Promise<Submission> {
    const { start, base, signal } = assignment;
    return this.#options.pool.lend({ commit: start, head: base, signal }, async (worktree) => {
      const outcome = await this.#work(assignment, worktree);
      try {
        return { ...outcome, commit: await keepWork(this.#options.repository, worktree, assignment) };
      } catch (error) {
        if (!(error instanceof GitError) || diskFull(error)) throw error;
        const failure = { kind: "crashed" as const, message: `The agent's work could not be read: ${error.message}.` };
        return { ...outcome, failure, commit: null };
      }
    });
  }

  #work({ step, attempt, prompt, signal, emit, ...assignment }: Assignment, worktree: Worktree): Promise<Outcome> {
    const { agentNamed, limitsFor, launch, env } = this.#options;
    const agent = agentNamed(assignment.agent);
    const limits = limitsFor(agent);
    const cwd = worktree.site.path;
    const reportFile = path.join(worktree.folder, "report", "report.json");
    rmSync(path.dirname(reportFile), { recursive: true, force: true });
    mkdirSync(path.dirname(reportFile));
    return agent.work({
      prompt,
      cwd,
      env: { ...env, PWD: cwd, PROCTOR_STEP: step, PROCTOR_ATTEMPT: String(attempt), PROCTOR_REPORT: reportFile },
      reportFile,
      limits,
      signal,
      emit,
      launch: (spec) => {
        const either = spec.signal ? AbortSignal.any([signal, spec.signal]) : signal;
        const needs = { ...spec.needs, write: [path.dirname(reportFile), ...(spec.needs?.write ?? [])] };
        return launch({ ...spec, ...limits, needs, cwd, signal: either }, worktree.site);
      },
    });
  }
}

/** Turns what a worktree holds into a commit on `base`, under `ref`. Null if it holds no change. */
export async function keepWork(
  repository: Repository,
  worktree: Worktree,
  { step, attempt, base, start, ref }: Pick<Assignment, "step" | "attempt" | "base" | "start" | "ref">,
): Promise<string | null> {
  if (!ref) return null;
  const tree = await worktree.snapshot(start);
  if (tree === (await repository.objects.commit(base)).tree) return null;
  const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
  await repository.git.run(["update-ref", ref, commit]);
  return commit;
}
