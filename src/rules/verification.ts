export type Grade = "checked" | "suite" | "judgment";

/**
 * The best evidence that proctor has seen for a step.
 * - `hidden`: a check that the agent never saw went from failing to passing.
 * - `check`: a check that the plan gave the step did so, without tests that the step wrote.
 * - `tests`: the step's own tests pass, and fail when its change is undone or its new code gutted.
 * - `none`: the step is unproved.
 */
export type Proof = "hidden" | "check" | "tests" | "none";

/** Something in a change that looks like a shortcut, for a person to read. */
export interface Doubt {
  kind: string;
  file: string;
  /** The line, from 1, in the file as it landed. For deleted code, in the file as it was. */
  line: number;
  /** What looks like a shortcut, in one sentence. */
  text: string;
}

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
  /** This entry is not an edit to an old file, but a test or fixture that this commit adds. */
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
  /** What proves the step. Absent in store 0.1.0, so read it through `proofOf`. */
  proof?: Proof;
  /** Why `proof` is `none`, or what could not be tried, in one sentence. */
  proofNote?: string;
  doubts?: Doubt[];
  /** The step's tests are to be tried after it has landed. Until then, `proof` is `none`. */
  proofPending?: true;
  /** One of the step's `--proof-runs` was spent on suspected tricks. */
  triedTricks?: true;
  /** Proof was required, and the step is unproved or doubted, so a person has to approve it. */
  proofReview?: "waiting" | "approved";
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

/** What came of trying a step's tests with its change undone, and with its new code gutted. */
export type ProofResult = { proof: Proof } & Pick<Verification, "proofNote" | "doubts">;

/** What a suite said of each test, by name. */
export type TestResults = ReadonlyMap<string, "passed" | "failed" | "skipped">;

/** A landing's proof. Where none was recorded, only a check that turned green counts. */
export function proofOf({ proof, grade }: Pick<Verification, "proof" | "grade">): Proof {
  return proof ?? (grade === "checked" ? "check" : "none");
}

/** Why a step does not meet `--require-proof`, a sentence for each reason. Empty if it does. */
export function proofGaps({ proof, proofNote, doubts = [] }: Partial<Verification>): string[] {
  return [
    ...(proof === "none" ? [`It is unproved. ${proofNote ?? ""}`.trim()] : []),
    ...doubts.map(({ file, line, text }) => `${file}:${line}: ${text}`),
  ];
}
