// What agents say. All of it is logged, and none of it makes a step complete.

/** An agent's own account of an attempt, with every field bounded. */
export interface Report {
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
  cost_usd?: number;
  /** Proctor's own remark, which ends "Its report …": the agent gave one, but its verdict could not be read. */
  unreadable?: string;
}

/** A message in which an agent says what it has done. */
export interface Evidence {
  messageId: string;
  data: object;
}

/** Null means that the agent did not say, which is not the same as zero. */
export interface Usage {
  /** Input and output, cached input included. */
  tokens: number | null;
  costUsd: number | null;
}

/** A figure stays unknown only if both are. */
export function addUsage(a: Usage, b: Usage): Usage {
  const sum = (key: keyof Usage) => (b[key] === null ? a[key] : b[key] + (a[key] ?? 0));
  return { tokens: sum("tokens"), costUsd: sum("costUsd") };
}

/** Why an agent's run ended badly. Only the first three are the step's fault. */
export interface AgentFailure {
  kind: "crashed" | "stalled" | "timed-out" | "usage-limit" | "overloaded" | "bad-key" | "unusable";
  /** One sentence for a person, with the agent's own words where it gave any. */
  message: string;
  /** When a limit lifts, in milliseconds since 1970, if the agent said. */
  resetsAt?: number;
}

/** An `[agents.NAME]` entry of `proctor.toml`. */
export interface AgentSettings {
  /** Which built-in adapter drives it, when NAME is not that adapter's own, or "acp". */
  kind?: string;
  path?: string;
  model?: string;
  args?: string[];
  command?: string;
  /** The command can take several steps at once. */
  subagents?: boolean;
  /** The JSON-RPC URL of an A2A agent. */
  endpoint?: string;
  /** The environment variable that holds its bearer token. */
  tokenEnv?: string;
  protocol?: "1.0" | "0.3";
  /** A URL from which it can fetch this repository. */
  repository?: string;
  /** The id of the deal that it works under, and who hired it. */
  deal?: string;
  principal?: string;
}
