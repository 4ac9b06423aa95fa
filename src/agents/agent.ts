import type { Repository } from "../git/repository.ts";
import type { ProcessResult, ProcessSpec } from "../process/run.ts";
import type { AgentFailure, Report, Usage } from "../rules/claims.ts";
import type { SandboxAccess } from "../worktree/sandbox/policy.ts";

/** Anything that can be given a prompt and a folder, and change the files there. */
export interface Agent {
  name: string;
  capabilities: Capabilities;
  /** Closes the prompt's section on reporting: where this agent is to put its report. */
  howToReport: string;
  /** Resolves once the agent and all that it started have ended. An agent's failure is a value, not an exception. */
  work(job: Job): Promise<Outcome>;
}

export interface Capabilities {
  /** Null if only running it can tell. */
  reportsCost: boolean | null;
  reportsTokens: boolean | null;
  /** Whether it has subagents of its own, and whether its stream shows their work. */
  subagents: "streamed" | "silent" | null;
  /** Its figures leave out what its subagents spend. */
  omitsSubagentSpend?: boolean;
  /** The silence after which it counts as hung, unless `--stall` says otherwise. */
  stallMs: number;
}

export interface Job {
  prompt: string;
  cwd: string;
  /** Given when `cwd` holds exactly one commit's files, so that an agent elsewhere can be sent them. */
  source?: Source;
  /** Holds `PROCTOR_STEP`, `PROCTOR_ATTEMPT`, `PROCTOR_REPORT` and the socket's credential. */
  env: NodeJS.ProcessEnv;
  /** Outside `cwd`, in a folder that holds nothing else. */
  reportFile: string;
  /** The folders and files that it is meant to change, for an agent that asks first. */
  writable: string[];
  /** It is meant to do nothing but read, and write to `writable`. */
  readOnly: boolean;
  limits: { stallMs: number; timeoutMs: number };
  signal: AbortSignal;
  /** The one way to start a process. It applies `cwd`, `limits` and `signal`; a signal given here ends it as well. */
  launch(spec: Launch): Promise<ProcessResult>;
  emit(event: AgentEvent): void;
}

export interface Source {
  repository: Repository;
  base: string;
  /** What `cwd` holds: `base`, or a child of it. */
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
  /** Something that the person must hear of, whatever becomes of the attempt. */
  | { type: "warning"; text: string }
  /** The attempt's total so far. */
  | { type: "usage"; usage: Usage };

export interface Outcome {
  /** Null if the agent ended normally. Meaningless once `Job.signal` has aborted. */
  failure: AgentFailure | null;
  report: Report;
  usage: Usage;
}
