import type { IgnoredFile } from "../rules/facts.ts";
import type { AgentEvent, Outcome } from "./agent.ts";

/** Turns a base commit and a prompt into a new commit, by running an agent here or on a worker. */
export interface AttemptRunner {
  run(assignment: Assignment): Promise<Submission>;
  /** A runner that gives the next `count` assignments to one invocation of their agent. */
  together?(count: number): AttemptRunner;
  /** Replaces the agent's own instruction on where to put its report. */
  howToReport?: string;
}

/** One attempt at a step, as given to an `AttemptRunner`. */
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
  /** Paths and globs that belong in the result even if they look like by-products. */
  asked?: string[];
  /** Access to the run's socket. Only an agent on the supervisor's machine can use it. */
  credential?: SocketCredential;
  /** An agent began this attempt for an earlier supervisor, so no other may be started on it. */
  hasBegun?: boolean;
  /** Why no agent may start now, as when a cap is reached. For an attempt that waits its turn. */
  obstacle?(): string | null;
  /**
   * Called, perhaps more than once, when other work would no longer slow the agent's start: it has
   * been started, has ended, or is on another machine.
   */
  onUnderWay?(): void;
  signal: AbortSignal;
  emit(event: AgentEvent): void;
}

/** Lets an agent read its assignment from the run, and send it evidence. */
export interface SocketCredential {
  socket: string;
  token: string;
}

/** An agent's outcome together with the commit that holds its work. */
export interface Submission extends Outcome {
  /**
   * A child of `base` with the worktree's files, made even if the agent failed. Null if nothing
   * changed.
   */
  commit: string | null;
  ignored?: IgnoredFile[];
  /** The disk was full when the agent ended. */
  diskWasFull?: true;
  /** The worker died, or gave the attempt up after its agent had started. */
  workerLost?: true;
  /** The `failure` says nothing about the step or its agent, so the attempt is only set aside. */
  setAside?: true;
}

/** An agent has finished, and its work cannot be had for now. The attempt stays open. */
export class WorkStranded extends Error {}
