// Runs one job on a worker: fetches its description, runs the attempt or check just as the
// supervisor's own machine would, and pushes the result.

import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "@proctor/temporal";
import type * as z from "zod";
import type { Agent } from "../agents/agent.ts";
import type { Submission } from "../agents/attempt-runner.ts";
import { recoverWork } from "../agents/collect.ts";
import { LocalAttemptRunner } from "../agents/local-runner.ts";
import { ignoring } from "../debug.ts";
import { diskFull, messageOf } from "../errors.ts";
import { HOW_TO_REPORT } from "../fleet/agent.ts";
import { encryptProgress } from "../fleet/encryption.ts";
import * as format from "../fleet/format.ts";
import { TRANSFER_MS } from "../fleet/remote.ts";
import { GitError } from "../git/git.ts";
import { oneLine } from "../text/clip.ts";
import { parseJson } from "../text/data.ts";
import { Secrets } from "../text/secrets.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { SetupError } from "../worktree/provisioner.ts";
import { ServiceError } from "../worktree/services/service.ts";
import { AttemptLog } from "./attempt-log.ts";
import type { Clone, CloneCache } from "./clone-cache.ts";

/** A check is cheap to run again. An agent's work is pushed for as long as its job lasts. */
const CHECK_PUSH_TRIES = 30;
const RETRY_MS = 2000;
const MAX_TIMEOUT_MULTIPLE = 100;

export interface WorkerContext {
  machine: string;
  /** This process, as Temporal knows it. */
  identity: string;
  /** The agent that runs attempts. Null on a verifier, which runs only checks. */
  agent: Agent | null;
  /** If set, the only git remote that this worker accepts jobs from. */
  remote: string | undefined;
  cloneCache: CloneCache;
  say(text: string): void;
}

interface JobContext extends Clone {
  task: Task;
  workspace: Workspace;
  start: string;
  ref: string;
  /** The job's work has been done already, and is only to be handed in. */
  isFinished: boolean;
}

interface JobOutput {
  parent: string;
  files: Record<string, string>;
  /** Resolves when the push may be tried again after `fault`, or throws to give up. */
  awaitRepair(fault: unknown): Promise<void>;
}

export async function perform(worker: WorkerContext, task: Task): Promise<format.ResultPointer> {
  const jobPointer = format.jobPointer.safeParse(task.input).data;
  if (!jobPointer)
    throw new Error(
      `${worker.machine} cannot read this job; run the same release of proctor everywhere.`,
    );
  if (worker.remote !== undefined && worker.remote !== jobPointer.remote)
    throw new Error(
      `${worker.machine} works only for another git remote; give each its own --task-queue.`,
    );

  if (jobPointer.avoid.includes(worker.identity))
    throw new Error(`The agent of ${worker.machine} cannot work.`);
  const { kept } = worker.cloneCache;
  const ref = format.resultRef(jobPointer.run, jobPointer.job);
  const { isFinished } = jobPointer;
  if (isFinished && kept.foldersWith(ref).length === 0)
    throw new Error(`The finished work is not on ${worker.machine}.`);
  worker.cloneCache.requireRoom();

  // A first fetch brings the whole history and may time out, so each send allows more time.
  const limits = {
    signal: task.signal,
    timeoutMs: TRANSFER_MS * Math.min(jobPointer.sends, MAX_TIMEOUT_MULTIPLE),
  };
  const clone = await worker.cloneCache.cloneOf(jobPointer.remote, jobPointer.commit);
  const { parent: start, read } = await clone.remote.receive(
    format.jobSpecRef(jobPointer.run, jobPointer.job),
    jobPointer.commit,
    {
      ...limits,
      strict: false,
    },
  );
  const jobSpec = format.jobSpec.parse(parseJson(await read(format.JOB_SPEC_FILE)));
  // Keep a ref, so that the next fetch brings only what is new. If two jobs race to set it, either
  // commit will do.
  await clone.repository.git.run(["update-ref", "refs/proctor/latest", start], { allow: [128] });

  try {
    const output = await worker.cloneCache.use(clone, jobSpec.workplace, (workspace) => {
      const job = { ...clone, task, workspace, start, ref, isFinished };
      if (jobSpec.kind === "attempt" && worker.agent)
        return attempt(worker, worker.agent, job, jobSpec);
      if (jobSpec.kind === "check" && !worker.agent) return check(worker, job, jobSpec);
      throw new Error(`${worker.machine} does not take ${jobSpec.kind}s.`);
    });
    const commit = await deliver(worker, task, output, async () => {
      if (output.parent !== start) await clone.remote.lfs.send(output.parent, limits, jobSpec.base);
      return clone.remote.send(ref, output.parent, output.files, limits);
    });
    kept.release(ref);
    return { commit };
  } finally {
    if (jobSpec.kind === "attempt" && kept.foldersWith(ref).length === 0)
      await clone.repository.git
        .run(["update-ref", "-d", ref])
        .catch(ignoring("deleting a job's ref"));
  }
}

async function deliver(
  { machine }: WorkerContext,
  task: Task,
  { awaitRepair }: JobOutput,
  push: () => Promise<string>,
): Promise<string> {
  for (;;) {
    // A worker that was replaced, or is shutting down, pushes no result.
    if (task.signal.aborted && !task.isAwaited()) throw new Error(`${machine} was stopped.`);
    try {
      return await push();
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      await awaitRepair(error);
    }
  }
}

async function attempt(
  worker: WorkerContext,
  agent: Agent,
  job: JobContext,
  jobSpec: format.JobSpec & { kind: "attempt" },
): Promise<JobOutput> {
  const { task, workspace, repository, start } = job;
  const { step, attempt, base, key } = jobSpec;
  const secrets = new Secrets(workspace.env);
  const log = new AttemptLog(worker.machine, secrets, task.reportNow);
  if (job.isFinished) log.noteFinished();
  task.begin(() => encryptProgress(key, log.progress()));
  worker.say(`${step}: attempt ${attempt} ${job.isFinished ? "was kept here" : "started"}`);

  let isStuck = false;
  const awaitRepair = async (fault: unknown) => {
    const cause = diskFull(fault) ? "Its disk is full." : messageOf(fault);
    if (!isStuck) worker.say(`${step}: the work is kept, but cannot be handed in yet. ${cause}`);
    isStuck = true;
    if (!jobSpec.readOnly) worker.cloneCache.kept.keep(job.ref);
    log.noteObstacle(cause);
    if (task.signal.aborted) throw new Error(`${worker.machine} was stopped.`);
    await sleep(RETRY_MS);
  };

  const runner = new LocalAttemptRunner({
    ...{ repository, pool: workspace.agentPool, launch: workspace.launch, env: workspace.env },
    userCheckout: workspace.userCheckout,
    agentNamed: () => agent,
    onFinished({ usage }) {
      worker.cloneCache.kept.keep(job.ref);
      log.noteUsage(usage);
      log.noteFinished();
    },
    awaitRepair(fault, { usage }) {
      log.noteUsage(usage);
      return awaitRepair(fault);
    },
    limitsFor: () => ({
      stallMs: jobSpec.stallMs ?? agent.capabilities.stallMs,
      timeoutMs: jobSpec.timeoutMs,
    }),
  });
  const prompt = jobSpec.prompt.replaceAll(HOW_TO_REPORT, () => agent.howToReport);
  const assignment = {
    step,
    attempt,
    base,
    start,
    prompt,
    asked: jobSpec.asked,
    agent: agent.name,
    signal: task.signal,
    emit: log.emit,
  };
  const working = job.isFinished
    ? keptWork(worker, job, { step, attempt })
    : runner.run({ ...assignment, ref: jobSpec.readOnly ? null : job.ref });
  const { commit, ...outcome } = await working.catch((error) => {
    if (!(error instanceof SetupError)) throw error;
    // The service failed before the agent had changed anything, so the step is not to blame.
    const kind = error instanceof ServiceError ? ("unusable" as const) : ("crashed" as const);
    const failure = { kind, message: `Set-up failed. ${error.explanation}` };
    return { failure, report: {}, usage: { tokens: null, costUsd: null }, commit: null };
  });
  worker.say(
    `${step}: ${task.signal.aborted ? "stopped" : oneLine(outcome.failure?.message ?? "handed in")}`,
  );

  log.noteUsage(outcome.usage);
  log.close();
  const { outputBytes, warnings } = log;
  const result: z.input<typeof format.attemptResult> = {
    ...outcome,
    machine: worker.machine,
    identity: worker.identity,
    outputBytes,
    warnings,
  };
  return {
    parent: commit ?? base,
    files: {
      [format.RESULT_FILE]: JSON.stringify(secrets.mask(result, ["message", "report", "warnings"])),
      [format.OUTPUT_FILE]: log.text(),
    },
    awaitRepair,
  };
}

/** The work that an earlier worker on this machine did not hand in. */
async function keptWork(
  { cloneCache }: WorkerContext,
  { repository, ref }: JobContext,
  attempt: { step: string; attempt: number },
): Promise<Submission> {
  const folders = cloneCache.kept.foldersWith(ref);
  const { outcome, ...work } = await recoverWork(repository, folders, { ...attempt, ref });
  if (outcome) return { ...outcome, commit: work.commit, ignored: work.ignored };
  // The disk had no room for the agent's report, so the next attempt goes on from its files.
  const failure = { kind: "crashed", message: "Its report was lost.", silent: true } as const;
  const usage = { tokens: null, costUsd: null };
  return { failure, report: {}, usage, commit: work.commit, diskWasFull: true };
}

async function check(
  worker: WorkerContext,
  { task, workspace, start }: JobContext,
  jobSpec: format.JobSpec & { kind: "check" },
): Promise<JobOutput> {
  const { command, base } = jobSpec;
  task.begin(() => "checking");
  const {
    tests,
    testFiles = [],
    ...run
  } = await workspace.checkRunner.run({ commit: start, base, command, signal: task.signal });
  worker.say(`${start.slice(0, 7)}: \`${oneLine(command, 80)}\` ${run.fault ?? "passed"}`);
  const result: z.input<typeof format.checkResult> = {
    ...new Secrets(workspace.env).mask(run),
    machine: worker.machine,
    tests: tests && [...tests],
    testFiles: [...testFiles],
  };
  let tries = 0;
  return {
    parent: start,
    files: { [format.RESULT_FILE]: JSON.stringify(result) },
    async awaitRepair(fault) {
      if (++tries === CHECK_PUSH_TRIES) throw fault;
      await sleep(RETRY_MS);
    },
  };
}
