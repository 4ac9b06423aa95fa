import type { Repository } from "../git/repository.ts";
import type { ProcessResult, ProcessSpec } from "../process/run.ts";
import type { AgentFailure, Models, Report, Usage } from "../rules/claims.ts";
import type { SandboxAccess } from "../worktree/sandbox/policy.ts";

/** Anything that can be given a prompt and a folder, and change the files there. */
export interface Agent {
  name: string;
  capabilities: Capabilities;
  /** The last sentence of the prompt's section on reporting: where this agent puts its report. */
  howToReport: string;
  /**
   * When this agent is the reviewer, it must approve explicitly. Silence is not consent, since a
   * model may simply have stopped.
   */
  mustStateConsent?: true;
  /**
   * Runs one job, and resolves once the agent and every process that it started have ended. If the
   * agent fails, that is returned in the outcome and not thrown.
   */
  work(job: Job): Promise<Outcome>;
}

export interface Capabilities {
  /** Whether the agent reports what it cost. Null if only running it can tell. */
  reportsCost: boolean | null;
  reportsTokens: boolean | null;
  /** Whether the agent has subagents, and if so whether its output shows their work. */
  subagents: "streamed" | "silent" | null;
  /** Whether the reported usage leaves out what the agent's subagents spend. */
  omitsSubagentSpend?: boolean;
  /** How long the agent may be silent before it counts as hung, unless `--stall` is given. */
  stallMs: number;
}

/** Everything that an agent is given for one invocation. */
export interface Job {
  prompt: string;
  cwd: string;
  /**
   * The user's checkout that `cwd` stands in for, and its repository's main checkout, which is
   * another folder if the user works in a linked worktree.
   */
  checkout?: { root: string; main: string };
  /** Set when `cwd` holds exactly one commit's files, so that a remote agent can be sent them. */
  source?: JobSource;
  /** Holds `PROCTOR_STEP`, `PROCTOR_ATTEMPT`, `PROCTOR_REPORT` and the socket's credential. */
  env: NodeJS.ProcessEnv;
  /** Where the agent may write its report: outside `cwd`, in a folder that holds nothing else. */
  reportFile: string;
  /** The folders and files that the agent may change. Used to answer requests for permission. */
  writable: string[];
  /** Whether the agent should only read, apart from writing to the paths in `writable`. */
  readOnly: boolean;
  limits: { stallMs: number; timeoutMs: number };
  signal: AbortSignal;
  /**
   * Starts a process with this job's `cwd`, `limits` and `signal`. Agents must start processes only
   * through this. A signal in `spec` also ends the process.
   */
  launch(spec: Launch): Promise<ProcessResult>;
  emit(event: AgentEvent): void;
}

export interface JobSource {
  repository: Repository;
  base: string;
  /** The commit whose files are in the worktree: `base`, or a child of it. */
  start: string;
}

export type Launch = Pick<
  ProcessSpec,
  "command" | "args" | "env" | "input" | "output" | "signal" | "windUp" | "onStdout" | "onStderr"
> & {
  needs?: SandboxAccess;
};

export type AgentEvent =
  /** Something for the attempt's log, readable by a person. */
  | { type: "output"; data: string | Buffer }
  /** What the agent is doing now, in a few words. */
  | { type: "activity"; summary: string }
  /** A warning that is shown to the user whether or not the attempt succeeds. */
  | { type: "warning"; text: string }
  /** The tokens and money that the attempt has spent so far. */
  | { type: "usage"; usage: Usage };

export interface Outcome {
  /** Null if the agent ended normally. Meaningless once `Job.signal` has aborted. */
  failure: AgentFailure | null;
  report: Report;
  usage: Usage;
  /** Absent if the agent did not say which model answered. */
  models?: Models;
}
