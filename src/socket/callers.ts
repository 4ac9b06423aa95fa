import type { Attempt } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import type { Secrets } from "../text/secrets.ts";

/** A run, as the process that supervises it may read and write it. */
export interface SupervisedRun {
  journal: Journal;
  secrets: Secrets;
  write: Journal["write"];
}

/** The bearer of one attempt's token. */
export interface AgentCaller {
  attempt: Attempt;
  prompt: string;
  /** The ids of the messages that it has had stored. */
  stored: Set<string>;
  onEvidence(): void;
}
