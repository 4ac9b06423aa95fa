// Runs one job on a worker: fetches its description, runs the attempt or check just as the
// supervisor's own machine would, and pushes the result.
import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "@proctor/temporal";
import type * as z from "zod";
import type { Agent } from "../agents/agent.ts";
import { LocalAttemptRunner } from "../agents/local-runner.ts";
import { HOW_TO_REPORT } from "../fleet/agent.ts";
import { encryptProgress } from "../fleet/encryption.ts";
import * as format from "../fleet/format.ts";
import { TRANSFER_MS } from "../fleet/remote.ts";
import { GitError } from "../git/git.ts";
import { oneLine } from "../text/clip.ts";
import { Secrets } from "../text/secrets.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { SetupError } from "../worktree/provisioner.ts";
import { ServiceError } from "../worktree/services/service.ts";
import { AttemptLog } from "./attempt-log.ts";
import type { Clone, CloneCache } from "./clone-cache.ts";

/** Pushing a result is retried this many times, because the agent's work has been paid for. */
const PUSH_TRIES = 30;
const PUSH_RETRY_MS = 2000;
const MAX_TIMEOUT_MULTIPLE = 100;

export interface WorkerContext {
  machine: string;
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
}

type JobOutput = { parent: string; files: Record<string, string> };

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

  // A first fetch brings the whole history and may time out, so each round allows more time.
  const limits = {
    signal: task.signal,
    timeoutMs: TRANSFER_MS * Math.min(task.round, MAX_TIMEOUT_MULTIPLE),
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
  const jobSpec = format.jobSpec.parse(JSON.parse(await read(format.JOB_SPEC_FILE)));
  // Keep a ref, so that the next fetch brings only what is new. If two jobs race to set it, either
  // commit will do.
  await clone.repository.git.run(["update-ref", "refs/proctor/latest", start], { allow: [128] });

  const ref = format.resultRef(jobPointer.run, jobPointer.job, task.round);
  const { parent, files } = await worker.cloneCache.use(clone, jobSpec.workplace, (workspace) => {
    const job = { ...clone, task, workspace, start, ref };
    if (jobSpec.kind === "attempt" && worker.agent)
      return attempt(worker, worker.agent, job, jobSpec);
    if (jobSpec.kind === "check" && !worker.agent) return check(worker, job, jobSpec);
    throw new Error(`${worker.machine} does not take ${jobSpec.kind}s.`);
  });

  if (jobSpec.kind === "attempt") await clone.repository.git.run(["update-ref", "-d", ref]);

  for (let tries = 1; ; tries++) {
    // A worker that was replaced, or is shutting down, pushes no result.
    if (task.signal.aborted && !task.isAwaited()) throw new Error(`${worker.machine} was stopped.`);
    try {
      return { round: task.round, commit: await clone.remote.send(ref, parent, files, limits) };
    } catch (error) {
      if (!(error instanceof GitError) || tries === PUSH_TRIES) throw error;
      await sleep(PUSH_RETRY_MS);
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
  const log = new AttemptLog(`Taken by ${worker.machine}`, secrets);
  task.reportWith(() => encryptProgress(key, log.progress(task.round)));
  worker.say(`${step}: attempt ${attempt} started`);

  const runner = new LocalAttemptRunner({
    ...{ repository, pool: workspace.agentPool, launch: workspace.launch, env: workspace.env },
    userCheckout: workspace.userCheckout,
    agentNamed: () => agent,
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
  const { commit, ...outcome } = await runner
    .run({ ...assignment, ref: jobSpec.readOnly ? null : job.ref })
    .catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      // The service failed before the agent had changed anything, so the step is not to blame.
      const kind = error instanceof ServiceError ? ("unusable" as const) : ("crashed" as const);
      const failure = { kind, message: `Set-up failed. ${error.explanation}` };
      return { failure, report: {}, usage: { tokens: null, costUsd: null }, commit: null };
    });
  worker.say(
    `${step}: ${task.signal.aborted ? "stopped" : oneLine(outcome.failure?.message ?? "handed in")}`,
  );

  log.close();
  const { outputBytes, warnings } = log;
  const result: z.input<typeof format.attemptResult> = {
    ...outcome,
    machine: worker.machine,
    outputBytes,
    warnings,
  };
  return {
    parent: commit ?? base,
    files: {
      [format.RESULT_FILE]: JSON.stringify(secrets.mask(result, ["message", "report", "warnings"])),
      [format.OUTPUT_FILE]: log.text(),
    },
  };
}

async function check(
  worker: WorkerContext,
  { task, workspace, start }: JobContext,
  jobSpec: format.JobSpec & { kind: "check" },
): Promise<JobOutput> {
  const { command, base } = jobSpec;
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
  return { parent: start, files: { [format.RESULT_FILE]: JSON.stringify(result) } };
}
