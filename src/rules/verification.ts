export type Grade = "checked" | "suite" | "judgment";

/** What proctor measured when it ran one check on one commit. */
export interface CheckResult {
  /** The check's id, from `checkId`. */
  check: string;
  commit: string;
  passed: boolean;
  /** Null if the check was killed, or runs no command. */
  exitCode: number | null;
  startedAt: number;
  durationMs: number;
  /** The check passed, but had first failed on the same commit. */
  flaky?: true;
  /** The worker that ran the check, if the supervisor did not run it itself. */
  machine?: string;
}

/** A file in a git tree. */
export interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  path: string;
  /** Null for a file that was added. */
  before: Entry | null;
  /** Null for a file that was deleted. */
  after: Entry | null;
}

/** A change to a test, or to something that decides how tests run. */
export interface GuardedEdit extends Change {
  /**
   * `harmless`: the old tests still pass and run. `review`: they do not, and a person must look.
   * `listed`: the same, under `--test-edits allow`. `allowed`: by the plan or by a person.
   */
  status: "harmless" | "review" | "listed" | "allowed";
  findings: Finding[];
  /** The edit only adds lines or cases. */
  additive?: true;
  addition?: Addition;
  /** A new test that the plan or a person has allowed to act on old ones. */
  permitted?: true;
  /** This is no edit, but a test or fixture that first lands with this commit. */
  newTest?: true;
  /** This new test needs the step's other guarded edits, so it cannot run with those put back. */
  dependent?: true;
}

/**
 * An edit that leaves every old case as it was: it appends whole `cases`, or extends a `helper`.
 */
export type Addition = "cases" | "helper";

export interface Finding {
  kind: "removed" | "skipped" | "loosened" | "changed";
  text: string;
  /** The id of the check that revealed the finding. */
  check?: string;
  /** The tests concerned, where the suite names them. */
  tests?: string[];
}

/**
 * Proof that a commit passed. Only `Verifier` makes one, and only with one can a step be completed.
 */
export interface Verification {
  commit: string;
  /** The tip that the commit was built on. Equal to `commit` when the step changed nothing. */
  parent: string;
  grade: Grade;
  /** The step's title when it was verified. */
  title: string;
  /** The first few files that the commit changes. */
  files: string[];
  /** The protected files (the plan, proctor.toml) whose edits were left out of the commit. */
  dropped: string[];
  results: CheckResult[];
  edits: GuardedEdit[];
  /** The plan-wide checks that fail here through no fault of the step. */
  red: string[];
  /**
   * The tests that were added before the code that makes them pass, by this landing or an earlier
   * one.
   */
  owedTests: Change[];
}

/** What a suite said of each test, by name. */
export type TestResults = ReadonlyMap<string, "passed" | "failed" | "skipped">;
