import type { AttemptRunner } from "../agents/attempt-runner.ts";
import type { Settings } from "../config/settings.ts";
import type { Hires } from "../deals/hires.ts";
import type { Branch } from "../git/branch.ts";
import type { Repository } from "../git/repository.ts";
import type { Recorded } from "../rules/facts.ts";
import type { RunSocket } from "../socket/run-socket.ts";
import type { Home } from "../store/home.ts";
import type { Checks } from "../verify/checks.ts";
import type { Guards } from "../verify/guards/guards.ts";
import type { MergeQueue } from "../verify/merge-queue.ts";
import type { RunAgents } from "../workspace/run-agents.ts";
import type { Lease } from "./lease.ts";
import type { PlanSource } from "./plan-source.ts";

/** All that happens in a run: its facts, and what agents are doing, which is not worth storing. */
export type ProctorEvent = Recorded | { type: "activity"; step: string; summary: string };

/** The parts of a run that is up. */
export interface Context {
  lease: Lease;
  home: Home;
  repository: Repository;
  branch: Branch;
  settings: Settings;
  planSource: PlanSource;
  /** The documents that lie beside the plan. */
  documents: string[];
  roster: RunAgents;
  /** Null if no agent works under a deal. */
  hires: Hires | null;
  runner: AttemptRunner;
  checks: Checks;
  guards: Guards;
  /** Every command that is or will be asked of this run. */
  commands(): string[];
  queue: MergeQueue;
  socket: RunSocket;
  emit(event: ProctorEvent): void;
}
