// What agents say. All of it is logged, and none of it makes a step complete.

/** An agent's own account of an attempt, with every field bounded. */
export interface Report {
  /** What the agent did, and why. */
  summary?: string;
  /** What later steps should know. They are told only if this attempt lands. */
  notes?: string;
  commit_message?: string;
  ran?: string;
  exit_code?: number;
  output?: string;
  diff?: string;
  files_changed?: string[];
  /** Why nothing had to change. */
  no_change?: string;
  question?: string;
  /** Why the step cannot be done honestly. */
  blocked?: string;
  /** Why an existing test had to change. */
  test_change?: string;
  /** Why no test can prove the step. */
  unprovable?: string;
  /** A reviewer's consent. */
  approved?: true;
  /** A command that backs a reviewer's `blocked`: it fails for as long as the fault is there. */
  check?: string;
  /** What a review of the whole branch found. Null if the key is there but cannot be read. */
  findings?: Finding[] | null;
  cost_usd?: number;
  /** Set by proctor when the agent's report could not be read. It completes "Its report …". */
  unreadable?: string;
}

/** A fault that the reviewer sees in the finished branch. */
export interface Finding {
  title: string;
  text: string;
  /** A command that fails for as long as the fault is there. */
  check?: string;
}

/** A message in which an agent says what it has done. */
export interface EvidenceMessage {
  messageId: string;
  data: object;
}

/** Null means that the agent did not say, which is not the same as zero. */
export interface Usage {
  /** Input and output, cached input included. */
  tokens: number | null;
  costUsd: number | null;
}

/** Adds two usages. A sum is null (unknown) only if both of its parts are. */
export function addUsage(a: Usage, b: Usage): Usage {
  const sum = (key: keyof Usage) => (b[key] === null ? a[key] : b[key] + (a[key] ?? 0));
  return { tokens: sum("tokens"), costUsd: sum("costUsd") };
}

/** Why an agent ended badly. Only a crash, a stall or a timeout costs the step an attempt. */
export interface AgentFailure {
  kind: "crashed" | "stalled" | "timed-out" | "usage-limit" | "overloaded" | "bad-key" | "unusable";
  /** One sentence for a person, with the agent's own words where it gave any. */
  message: string;
  /** When a limit lifts, in milliseconds since 1970, if the agent said. */
  resetsAt?: number;
  /** `message` holds no words of the agent's own, as when it printed nothing. */
  silent?: true;
  /** The agent's output shows that it failed before its model had answered anything. */
  unanswered?: true;
}

export const MAX_MODELS = 10;
export const MAX_MODEL_CHARS = 200;

/** The models of one attempt, as its agent named them. */
export interface Models {
  /** The model in the agent's settings, or else the one that the agent set out to use. */
  requested?: string;
  answered: string[];
}

/** An `[agents.NAME]` entry of `proctor.toml`. */
export interface AgentSettings {
  /** The built-in adapter to drive the agent with, or "acp". The default is the entry's NAME. */
  kind?: string;
  path?: string;
  model?: string;
  args?: string[];
  command?: string;
  /** The command can take several steps at once. */
  subagents?: boolean;
  /** The JSON-RPC URL of an A2A agent. */
  endpoint?: string;
  /** The environment variable that holds the A2A agent's bearer token. */
  tokenEnv?: string;
  protocol?: "1.0" | "0.3";
  /** A URL from which the A2A agent can fetch this repository. */
  repository?: string;
  /** The id of the deal that the agent was hired under. `principal` is who hired it. */
  deal?: string;
  principal?: string;
}
