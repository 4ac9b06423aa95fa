import type { IgnoredFile } from "../rules/facts.ts";
import type { AgentEvent, Outcome } from "./agent.ts";

/** A base and a prompt go in, and a commit comes out. Where the agent runs is the runner's business. */
export interface AttemptRunner {
  run(assignment: Assignment): Promise<Submission>;
  /** A runner that gives the next `count` assignments to one invocation of their agent. */
  together?(count: number): AttemptRunner;
  /** Where this runner wants reports, if not where the agent usually puts them. */
  howToReport?: string;
}

export interface Assignment {
  step: string;
  attempt: number;
  agent: string;
  base: string;
  /** What the worktree starts with: `base`, or a child of it that holds an earlier try's edits. */
  start: string;
  prompt: string;
  /** The ref that is to hold the result, or null if only the agent's report is wanted. */
  ref: string | null;
  /** Of use only to an agent on the supervisor's machine. */
  credential?: Credential;
  signal: AbortSignal;
  emit(event: AgentEvent): void;
}

/** Lets an agent read its assignment from the run, and send it evidence. */
export interface Credential {
  socket: string;
  token: string;
}

export interface Submission extends Outcome {
  /** A child of `base` with all that the worktree held, even after a failure. Null if that was no different. */
  commit: string | null;
  ignored?: IgnoredFile[];
}
