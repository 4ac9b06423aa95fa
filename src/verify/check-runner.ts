import type { TestResults } from "../rules/verification.ts";

/** Runs a command on a commit, in a clean worktree that no agent has had. Where is the runner's business. */
export interface CheckRunner {
  run(request: CheckRequest): Promise<CheckRun>;
}

export interface CheckRequest {
  commit: string;
  /** The commit before it, for `PROCTOR_BASE`. */
  base: string;
  command: string;
  signal: AbortSignal;
}

export interface CheckRun {
  /** Null if it passed. Otherwise, words that follow the command in a sentence: "exited 1". */
  fault: string | null;
  exitCode: number | null;
  timedOut: boolean;
  durationMs: number;
  /** The tests that failed and why, if it failed. Then the start and the end of what it printed. */
  output: string;
  /**
   * Empty if a test runner started and reported no test, or if it stopped early and the check passed all the same.
   * Null if no runner was seen, or if the check failed part of the way through its tests, as `pytest -x` does.
   */
  tests: TestResults | null;
  /** The file of each of `tests`, from the top of the worktree, where the runner says. */
  testFiles?: ReadonlyMap<string, string>;
  /** A runner started, and did not get to the end of its tests. */
  stoppedEarly?: boolean;
  /** Set if it did not run on the supervisor's. */
  machine?: string;
}
