import { constants, mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { WorktreeLauncher, WorktreePool } from "../worktree/pool.ts";
import type { WorktreePaths } from "../worktree/provisioner.ts";
import { lstatIfExists, remove } from "../worktree/setup/files.ts";
import type { Agent, Job, Outcome } from "./agent.ts";

const PRIVATE = 0o700;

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
  /** A folder that proctor owns, and no other agent is using. The report's folder lies inside it. */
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
  const reports = path.join(folder, "report");
  await makeEmpty(reports);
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
  // The files of an agent's settings may hold secrets, so they do not wait for the next start.
  await makeEmpty(reports).catch(ignoring("emptying a report's folder"));
  return outcome;
}

/** Makes `folder` an empty, private folder, whatever an earlier agent has left in its place. */
async function makeEmpty(folder: string): Promise<void> {
  if (lstatIfExists(folder)?.mode === (constants.S_IFDIR | PRIVATE)) {
    for (const name of readdirSync(folder)) await remove(path.join(folder, name));
  } else {
    await remove(folder);
    mkdirSync(folder, PRIVATE);
  }
}
