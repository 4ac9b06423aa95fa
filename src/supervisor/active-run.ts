import type { AttemptRunner } from "../agents/attempt-runner.ts";
import type { Settings } from "../config/settings.ts";
import type { Branch } from "../git/branch.ts";
import type { Repository } from "../git/repository.ts";
import { requireDiskSpace } from "../process/resources.ts";
import type { AgentChoice, AgentPolicy, Availability } from "../rules/availability.ts";
import type { Recorded } from "../rules/facts.ts";
import type { Scope } from "../rules/scope.ts";
import type { RunSocket } from "../socket/run-socket.ts";
import type { Home } from "../store/home.ts";
import type { HookRunner } from "../verify/hooks/runner.ts";
import type { MergeQueue } from "../verify/merge-queue.ts";
import type { MissingFiles } from "../verify/missing-files.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { RunAgents } from "../workspace/run-agents.ts";
import type { Lease } from "./lease.ts";
import type { PlanFile } from "./plan-file.ts";
import type { StagedRefs } from "./staged-refs.ts";

/** All that happens in a run: its facts, and what agents are doing, which is not worth storing. */
export type ProctorEvent = Recorded | { type: "activity"; step: string; summary: string };

/** What a run has as soon as this process holds its lease. */
export interface LeasedRun {
  lease: Lease;
  home: Home;
  repository: Repository;
  settings: Settings;
  planFile: PlanFile;
  scope?: Scope;
  agents: RunAgents;
  policy: AgentPolicy | null;
  socket: RunSocket;
  emit(event: ProctorEvent): void;
}

/** A run that is ready to start agents. `start/prepare.ts` builds it. */
export interface ActiveRun extends LeasedRun {
  branch: Branch;
  stagedRefs: StagedRefs;
  /** The specifications that lie beside the plan, which agents are told to read. */
  documents: string[];
  /** What agents are told of how this repository's commit messages are written. */
  conventions: string;
  availability: Availability;
  runner: AttemptRunner;
  /** Null if `hooks` is off, or the repository has none. */
  hooks: HookRunner | null;
  verifier: Verifier;
  missingFiles: MissingFiles | null;
  queue: MergeQueue;
}

/** The first agent of `names` that may start now. */
export function chooseAgent(
  { availability, lease }: ActiveRun,
  names: string[],
  step?: string,
): AgentChoice {
  return availability.choose(names, lease.state, Date.now(), step, lease.elapsedMs());
}

/** Throws if a disk that the run writes to is full, since nothing that then fails is a step's fault. */
export function requireRoom({ home, repository, lease }: LeasedRun): void {
  requireDiskSpace([home.worktrees(lease.state.id), home.path, repository.gitDir]);
}
