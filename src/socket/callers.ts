import type { Attempt } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import type { Secrets } from "../text/secrets.ts";

/** A run, as the process that supervises it may read and write it. */
export interface SupervisedRun {
  journal: Journal;
  secrets: Secrets;
  write: Journal["write"];
}

/** An agent that calls the socket with its attempt's token. */
export interface AgentCaller {
  attempt: Attempt;
  prompt: string;
  /** The ids of this agent's stored messages, so that one sent twice is stored once. */
  stored: Set<string>;
  onEvidence(): void;
}
