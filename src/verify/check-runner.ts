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
  /** The start and the end of what it printed. */
  output: string;
  /** Null unless it printed them in a form that proctor reads. */
  tests: TestResults | null;
  /** Set if it did not run on the supervisor's. */
  machine?: string;
}
