import type { StateFolder } from "../../worktree/sandbox/policy.ts";
import type { Capabilities, Job } from "../agent.ts";
import type { Session } from "./session.ts";

/** What is particular to one CLI that takes a prompt on stdin and prints one JSON event a line. */
export interface Adapter {
  capabilities: Capabilities;
  args(job: Job): string[];
  /** The least that lets it work unattended. Left out if the user's `args` hold one of the flags in `replacedBy`. */
  permissions: {
    args: string[];
    /** In place of `args` under `--sandbox`. */
    confined?: string[];
    replacedBy: string[];
  };
  /** The folders of its own that it cannot work without writing to. */
  state(home: string, env: NodeJS.ProcessEnv): StateFolder[];
  /** For a CLI whose copies collide when they start together: how long the first may have to itself. */
  headStartMs?: number;
  /** Starts reading one run, and tells `session` what happens in it. */
  interpret(session: Session): Interpreter;
}

export interface Interpreter {
  /** Events that it does not know are passed over: CLIs add new ones all the time. */
  event(json: unknown): void;
  stderr?(line: string): void;
  exit?(status: number): void;
}
