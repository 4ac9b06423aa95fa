import type { StateFolder } from "../../worktree/sandbox/policy.ts";
import type { Capabilities, Job } from "../agent.ts";
import type { OwnedJob, OwnerSetup } from "./owner/setup.ts";
import type { Session } from "./session.ts";

/** What is particular to one CLI that takes a prompt on stdin and prints one JSON event a line. */
export interface Adapter {
  capabilities: Capabilities;
  args(job: Job): string[];
  /**
   * The fewest permission flags that let the CLI work unattended. They are omitted if the user's
   * own `args` include one of the flags in `replacedBy`.
   */
  permissions: {
    args: string[];
    /** Used instead of `args` when proctor's own `--sandbox` is on. */
    confined?: string[];
    replacedBy: string[];
  };
  /** Carries over what the owner decided for their checkout. `userArgs` is their own `args`. */
  ownerSetup?(job: OwnedJob, userArgs: string[]): OwnerSetup;
  /** Starts watching one run's events for refused tool calls, to warn the person of them. */
  watchDenials?(job: Job): (json: unknown) => void;
  /** The CLI's state folders, which a sandbox must let it write to. */
  state(home: string, env: NodeJS.ProcessEnv): StateFolder[];
  /**
   * For a CLI that crashes if two copies start together: how long the others wait for the first.
   */
  headStartMs?: number;
  /** Starts reading one run, and tells `session` what happens in it. */
  interpret(session: Session): Interpreter;
}

export interface Interpreter {
  /** Handles one JSON event. Unknown events are ignored, because CLIs often add new ones. */
  event(json: unknown): void;
  stderr?(line: string): void;
  exit?(status: number): void;
}
