import type { TestResults } from "../rules/verification.ts";

/**
 * Runs a command on a commit, in a clean worktree that no agent has used, on this machine or a
 * worker.
 */
export interface CheckRunner {
  run(request: CheckRequest): Promise<CheckRun>;
}

export interface CheckRequest {
  commit: string;
  /** The parent of `commit`, which the check gets as `PROCTOR_BASE`. */
  base: string;
  command: string;
  /** The command is a hidden check's, and runs beside the hidden files. */
  hidden?: boolean;
  experiment?: Experiment;
  signal: AbortSignal;
}

/**
 * How to run a check on a commit whose change was undone, or whose new functions were gutted (made
 * to return at once). A runner may ignore this, and run the whole check.
 */
export interface Experiment {
  /** The test files to run, where the test runner allows that. Empty for all. */
  onlyFiles: string[];
  /** The Go tests to run, since Go selects tests by name and not by file. Empty for all. */
  onlyGoTests: string[];
  timeoutMs: number;
  /** Ignored files of the user's checkout, to be copied in for this run alone. */
  ignoredFiles?: string[];
}

export interface CheckRun {
  /**
   * Null if the check passed. Otherwise, words that can follow the command in a sentence: "exited
   * 1".
   */
  fault: string | null;
  exitCode: number | null;
  timedOut: boolean;
  durationMs: number;
  /**
   * The failed tests and their assertions, then the start and the end of what the check printed.
   */
  output: string;
  /**
   * Empty if a test runner started and reported no test, or if it stopped early and the check
   * passed all the same. Null if no runner was seen, or if the check failed part of the way through
   * its tests, as `pytest -x` does.
   */
  tests: TestResults | null;
  /** The names of the tests that failed, even if the run stopped part of the way through. */
  failedTests?: string[];
  /** The file of each of `tests`, from the top of the worktree, where the runner says. */
  testFiles?: ReadonlyMap<string, string>;
  /** In an experiment, the marks that gutted functions left under `$PROCTOR_MARKS` when called. */
  marks?: string[];
  /** A runner started, and did not get to the end of its tests. */
  stoppedEarly?: boolean;
  /** The check failed, and said that a port was in use, perhaps in a part that `output` lacks. */
  portInUse?: boolean;
  /** The worker that ran the check, if the supervisor did not run it itself. */
  machine?: string;
}
