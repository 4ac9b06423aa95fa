import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";
import { keepingWork } from "./collect.ts";
import { FanOut } from "./fan-out.ts";
import { invoke, type RunnerDeps } from "./invoke.ts";

/** Runs attempts on this machine, each in a pooled worktree. */
export class LocalAttemptRunner implements AttemptRunner {
  readonly #bench: RunnerDeps;

  constructor(bench: RunnerDeps) {
    this.#bench = bench;
  }

  run(assignment: Assignment): Promise<Submission> {
    const bench = this.#bench;
    const { step, attempt, start, base, prompt, credential, signal, emit } = assignment;
    const agent = bench.agentNamed(assignment.agent);
    return bench.pool.use({ commit: start, head: base, signal }, (worktree) => {
      const { site, folder } = worktree;
      const env = {
        PROCTOR_STEP: step,
        PROCTOR_ATTEMPT: String(attempt),
        PROCTOR_TOKEN: credential?.token,
      };
      const job = {
        prompt,
        cwd: site.path,
        env,
        limits: bench.limitsFor(agent),
        signal,
        emit,
        folder,
        sites: [site],
      };
      const readOnlyExcept = assignment.ref === null ? [] : undefined;
      const source = { repository: bench.repository, base, start };
      return keepingWork(bench, worktree, assignment, () =>
        invoke(bench, agent, { ...job, source, socket: credential?.socket, readOnlyExcept }),
      );
    });
  }

  together(count: number): AttemptRunner {
    return new FanOut(this.#bench, count);
  }
}
