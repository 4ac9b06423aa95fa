// All that `import … from "proctor"` gives. It is shipped as it stands, and the code beside it is
// checked against it.

/**
 * Reads a plan in any dialect. It runs nothing. Throws a `ProctorError` that lists every mistake.
 */
export function readPlan(file: string, options?: ReadOptions): Plan;

/**
 * Runs a plan, or resumes it, as `proctor run` does. Resolves when nothing more can move, however
 * that came about. Rejects with a `ProctorError` if the run could not start.
 */
export function runPlan(file: string, options?: RunOptions): Promise<RunResult>;

/** Bad input or a missing program. The message gives the cause, and what to do next. */
export class ProctorError extends Error {}

export interface ReadOptions {
  /** Read the plan in this dialect, instead of detecting one. */
  dialect?: string;
  /** Refuse a step that has no check of its own. */
  strict?: boolean;
}

export interface Plan {
  dialect: string;
  steps: PlanStep[];
  /** The commands that the plan asks of every landing. */
  checks: string[];
  warnings: string[];
}

export interface PlanStep {
  id: string;
  title: string;
  /** The step as it was written, with everything nested in it. */
  text: string;
  line: number;
  /** The step is ticked in the plan, and so will not run. */
  done: boolean;
  /** Why the step will not run although it is not done, if its author called it off. */
  calledOff?: string;
  needsApproval: boolean;
  /** The ids of the steps that this step waits for directly. */
  after: string[];
  checks: string[];
}

/**
 * Whatever is left out comes from `proctor.toml`, or else has the default of the flag of the same
 * name.
 */
export interface RunOptions extends ReadOptions {
  /**
   * A folder in the repository. A relative `file` is taken from here. Default: the current folder.
   */
  cwd?: string;
  /**
   * The environment for agents, checks and git. `PROCTOR_HOME` in it chooses the store. Default:
   * this process's environment.
   */
  env?: Record<string, string | undefined>;
  /**
   * Your own agent, which keeps the run on this machine, or the name of an agent CLI or of an entry
   * in `proctor.toml`.
   */
  agent?: Agent | string;
  jobs?: number;
  attempts?: number;
  /** Commands that every landing must pass. */
  check?: string[];
  /** Commands that only the final tip must pass. */
  finalCheck?: string[];
  setup?: string;
  branch?: string;
  base?: string;
  fresh?: boolean;
  /** Push the branch, and open or update its pull request. `proctor.toml` cannot turn this on. */
  pr?: boolean;
  sandbox?: boolean;
  /** Run the repository's `pre-commit` and `commit-msg` hooks on each step. */
  hooks?: boolean;
  /** Run this step and what it waits for. If others are left, the state is "input-required". */
  only?: string;
  /** As `only`, for this step and all that come before it in the plan. */
  until?: string;
  /** The time limit for one attempt, such as "30m". */
  timeout?: string;
  /** The cap on the run's spending, in US dollars. */
  maxCost?: number;
  /** Stay up for answers and approvals, instead of resolving as "input-required". */
  wait?: boolean;
  /** Interrupts the run, as Ctrl-C does. Its work is kept. */
  signal?: AbortSignal;
  /**
   * Called for each event of the run, and not awaited. If it throws or rejects, the run is
   * interrupted, and `runPlan` rejects with that error.
   */
  onEvent?(event: RunEvent): void;
}

/**
 * An agent that your program supplies. Proctor verifies its work like any other agent's. If `work`
 * throws, the attempt is refused and the step is tried again.
 */
export interface Agent {
  /** The agent's name in logs and receipts. */
  name: string;
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no `return` must fit.
  work(task: AgentTask): Promise<AgentReport | void> | AgentReport | void;
}

export interface AgentTask {
  step: string;
  /** The number of this attempt at the step, from 1. */
  attempt: number;
  /** The step, its checks, and why the last attempt was refused. */
  prompt: string;
  /** The worktree to edit. Its files when `work` ends are what proctor verifies. */
  cwd: string;
  /**
   * Aborts on a timeout, a cancel or a correction. Stop writing then, as the worktree will be
   * reused.
   */
  signal: AbortSignal;
  /** Adds a line to the attempt's log. */
  log(line: string): void;
  /** Runs a command in `cwd`, in the sandbox if there is one, and then ends all that it started. */
  shell(command: string): Promise<{ exitCode: number | null; output: string }>;
}

/** What an agent may report of its attempt. The keys are those of a command agent's report. */
export interface AgentReport {
  /** What the agent did, and why. */
  summary?: string;
  /** What later steps should know. They are told only if this attempt lands. */
  notes?: string | string[];
  /** The message that the agent proposes for the step's commit. */
  commit_message?: string;
  /** Why nothing had to change. */
  no_change?: string;
  /** A question for a person. The step waits, and starts again with the answer. */
  question?: string;
  /** Why the step cannot be done honestly. */
  blocked?: string;
  /** From a reviewer, beside `blocked`: a command that fails for as long as the fault is there. */
  check?: string;
  /** From a reviewer: it has no objection. */
  approved?: true;
  /** From a reviewer of the whole branch: the faults that should become follow-up steps. */
  findings?: { title?: string; text: string; check?: string }[];
  /** Why an existing test had to change. */
  test_change?: string;
  /** Why no test can prove the step. If proof is required, it lands and waits for a person. */
  unprovable?: string;
  cost_usd?: number;
}

/** How much a step's checks showed. `Proof` also counts hidden checks and the step's own tests. */
export type Grade = "checked" | "suite" | "judgment";

/**
 * What proctor saw fail without a step's change and pass with it: a `hidden` check, a `check` that
 * the plan gave the step, or the step's own `tests`. With `none`, the step is unproved.
 */
export type Proof = "hidden" | "check" | "tests" | "none";

/** Something that looks like a shortcut. `file` and `text` quote an agent's work: escape them. */
export interface Doubt {
  kind: string;
  file: string;
  line: number;
  text: string;
}

/** Later releases may add types, so ignore those that you do not know. */
export type RunEvent =
  | { type: "run-started"; run: string; branch: string }
  | { type: "note"; text: string; warning: boolean }
  | { type: "attempt-started"; step: string; attempt: number; agent: string }
  | { type: "attempt-activity"; step: string; summary: string }
  | { type: "attempt-refused"; step: string; attempt: number; reason: string; last: boolean }
  /** `commit` is null if the step needed no change. */
  | {
      type: "step-landed";
      step: string;
      commit: string | null;
      grade: Grade;
      proof: Proof;
      proofPending: boolean;
      doubts: Doubt[];
    }
  /** The tests of a step that landed with `proofPending` have been tried. */
  | { type: "step-tested"; step: string; proof: Proof; proofNote: string | null; doubts: Doubt[] }
  | { type: "step-waiting"; step: string; reason: string }
  | { type: "step-reopened"; step: string; reason: string };

/** The result of a run, as `proctor run --json` prints it. */
export interface RunResult {
  run: string;
  state: "completed" | "failed" | "input-required" | "canceled" | "interrupted";
  reason: string | null;
  /** All of the run's commits have reached the branch that the run started from. */
  merged: boolean;
  branch: string;
  base: string;
  tip: string;
  /** What the run cost, in US dollars. Null if no agent reported a cost. */
  costUsd: number | null;
  tokens: number | null;
  /** The models that answered, as far as the agents said. */
  models: string[];
  warnings: string[];
  /** With `pr`, the pull request's address. Null if none was written; `warnings` has any failure. */
  pullRequest?: string | null;
  /** Present if a reviewer has read the whole branch. */
  branchReview?: {
    /** The commit that was read last. The branch may have moved since. */
    tip: string;
    reviewer: string;
    /** How many tips have been read. */
    readings: number;
    summary: string | null;
    /** Oldest first. */
    findings: {
      title: string;
      text: string;
      /** A command that fails for as long as the fault is there. */
      check?: string;
      /** The follow-up step that was made of the finding, if any. */
      step: string | null;
      outcome: "open" | "dropped" | "unfinished" | "skipped" | "unchanged" | "landed";
    }[];
  };
  steps: StepResult[];
}

export interface StepResult {
  id: string;
  title: string;
  state:
    | "pending"
    | "submitted"
    | "working"
    | "input-required"
    | "completed"
    | "failed"
    | "canceled"
    | "skipped";
  attempts: number;
  grade: Grade | null;
  /** Null until the step is completed. */
  proof: Proof | null;
  /** The step's tests have not been tried yet, so `proof` may still improve on `none`. */
  proofPending: boolean;
  /** Why the step is unproved, or what could not be tried. */
  proofNote: string | null;
  doubts: Doubt[];
  /** Proof was required and is lacking, so the landed step waits for a person. */
  awaitsProofReview: boolean;
  /** Set if a person, and not an agent, did the work that landed. */
  byPerson?: true;
  /** The step's checks that have failed on the branch since it landed, and the step to blame. */
  broken?: { check: string; by: string | null }[];
  /** A person rejected the step's landing, and its follow-up is still to come. */
  redoing?: true;
  /** The earlier step that a person has to deal with before this pending one can start. */
  heldUpBy?: { step: string; state: "failed" | "canceled" | "input-required" };
  commit: string | null;
  reason: string | null;
  /** The test files whose edits wait for a person. */
  review: string[];
  /** The models that answered in its attempts, as far as the agents said. */
  models: string[];
}
