import type { DialectName } from "../plan/dialects/names.ts";
import type { AgentSettings } from "./claims.ts";

/** Limits on spending, for a run or for one agent. */
export interface Caps {
  maxCost?: number;
  maxTokens?: number;
  maxTime?: number;
}

/** Flags and `proctor.toml` together, checked and with defaults. Durations are in milliseconds. */
export interface Settings extends Caps {
  agent?: string;
  agentCmd?: string;
  agents: Record<string, AgentSettings & Caps & { stall?: number; fallback?: string[] }>;
  fallback: string[];
  limitWait: number;
  reviewer?: string;
  fanout: "squad" | "native";
  /** Absent means the plan's or the project's own test command. */
  check?: string[];
  finalCheck: string[];
  branch?: string;
  base?: string;
  fresh: boolean;
  /** Absent means from the lockfile. */
  setup?: string;
  setupInputs: string[];
  copy: string[];
  jobs: number;
  verifyJobs: number;
  attempts: number;
  stall?: number;
  timeout: number;
  checkTimeout: number;
  setupTimeout: number;
  testEdits: "review" | "allow";
  guards: { add: string[]; except: string[] };
  strict: boolean;
  dialect?: DialectName;
  wait?: boolean;
  sandbox: boolean;
  sandboxWrite: string[];
  /** The address of a Temporal server. With it, attempts run on workers. */
  temporal?: string;
  gitRemote?: string;
  taskQueue: string;
  workerSilence: number;
  verifiers: boolean;
  verifierNamespace?: string;
  commitMessage: string;
  notify?: string;
  /** Of the settings that a run remembers, those that flags gave or turned off. */
  flags?: Partial<Settings>;
}
