import { setRef } from "../git/branch.ts";
import type { Assignment, AttemptRunner, Submission } from "./attempt-runner.ts";
import { runAndCommit } from "./collect.ts";
import { FanOut } from "./fan-out.ts";
import { invoke, type RunnerDeps } from "./invoke.ts";

/** Runs attempts on this machine, each in a pooled worktree. */
export class LocalAttemptRunner implements AttemptRunner {
  readonly #deps: RunnerDeps;

  constructor(deps: RunnerDeps) {
    this.#deps = deps;
  }

  async run(assignment: Assignment): Promise<Submission> {
    const deps = this.#deps;
    const { step, attempt, start, base, prompt, credential, signal, emit } = assignment;
    const { onUnderWay = () => {} } = assignment;
    const agent = deps.agentNamed(assignment.agent);
    // Until the result takes its place, the ref keeps the carried edits from `git gc`.
    if (assignment.ref && start !== base) await setRef(deps.repository, assignment.ref, start);
    return deps.pool.use({ commit: start, head: base, signal, withServices: true }, (worktree) => {
      const { paths, folder } = worktree;
      const env = {
        PROCTOR_STEP: step,
        PROCTOR_ATTEMPT: String(attempt),
        PROCTOR_TOKEN: credential?.token,
      };
      const job = {
        prompt,
        cwd: paths.path,
        env,
        limits: deps.limitsFor(agent),
        signal,
        emit,
        folder,
        worktrees: [paths],
      };
      const readOnlyExcept = assignment.ref === null ? [] : undefined;
      const source = { repository: deps.repository, base, start };
      return runAndCommit(deps, worktree, assignment, async () => {
        // Starting an agent takes one turn of the event loop. Other work comes after that.
        const timer = setTimeout(onUnderWay);
        try {
          const socket = credential?.socket;
          return await invoke(deps, agent, { ...job, source, socket, readOnlyExcept });
        } finally {
          clearTimeout(timer);
          onUnderWay();
        }
      });
    });
  }

  together(count: number): AttemptRunner {
    return new FanOut(this.#deps, count);
  }
}
