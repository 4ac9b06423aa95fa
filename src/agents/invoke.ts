import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { WorktreeLauncher, WorktreePool } from "../worktree/pool.ts";
import type { WorktreePaths } from "../worktree/provisioner.ts";
import type { Agent, Job, Outcome } from "./agent.ts";

/** The dependencies needed to run agents on this machine. */
export interface RunnerDeps {
  repository: Repository;
  pool: WorktreePool;
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
  userCheckout(): Promise<Job["checkout"]>;
  agentNamed(name: string): Agent;
  limitsFor(agent: Agent): Job["limits"];
  /** Called with the tree of an agent's files as soon as it is known, before it is committed. */
  onWork?(tree: string, base: string): void;
  /**
   * Called when a fault of the machine keeps an agent's files from being committed. They are tried
   * again once it resolves.
   */
  awaitRepair?(fault: unknown, outcome: Outcome): Promise<void>;
  /** Called once an agent has ended by itself, so that `recoverWork` would find all of its work. */
  onFinished?(outcome: Outcome): void;
}

interface AgentInvocation
  extends Pick<Job, "prompt" | "cwd" | "source" | "signal" | "emit" | "limits"> {
  /** Added to the user's environment. */
  env: NodeJS.ProcessEnv;
  /** A folder that proctor owns. A temporary folder for the report is made inside it. */
  folder: string;
  worktrees: WorktreePaths[];
  /** The run's socket for agents. */
  socket?: string;
  /** If set, the job is read-only except for these files. */
  readOnlyExcept?: string[];
}

/** Starts an agent once, and resolves when it and all that it started have ended. */
export async function invoke(
  { launch, env, userCheckout }: Pick<RunnerDeps, "launch" | "env" | "userCheckout">,
  agent: Agent,
  { folder, worktrees, socket, readOnlyExcept, ...job }: AgentInvocation,
): Promise<Outcome> {
  const { cwd, limits, signal } = job;
  const reports = mkdtempSync(path.join(folder, "report-"));
  const reportFile = path.join(reports, "report.json");

  const outcome = await agent.work({
    ...job,
    env: {
      ...env,
      ...worktrees[0]?.variables,
      ...job.env,
      PWD: cwd,
      PROCTOR_REPORT: reportFile,
      PROCTOR_SOCKET: socket,
    },
    checkout: await userCheckout(),
    reportFile,
    writable: [reports, ...(readOnlyExcept ?? [cwd, ...worktrees.map((paths) => paths.path)])],
    readOnly: readOnlyExcept !== undefined,
    launch: (spec) => {
      const either = spec.signal ? AbortSignal.any([signal, spec.signal]) : signal;
      const needs = {
        ...spec.needs,
        write: [cwd, reports, ...(socket ? [socket] : []), ...(spec.needs?.write ?? [])],
      };
      return launch({ ...spec, ...limits, needs, cwd, signal: either }, ...worktrees);
    },
  });
  // If the agent made this folder impossible to remove, it is removed later with the worktree.
  void rm(reports, { recursive: true, force: true }).catch(ignoring("removing a report's folder"));
  return outcome;
}
