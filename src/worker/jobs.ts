// One job on a worker: fetch the order, carry it out as the supervisor's own machine would, and push the result.
import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "@proctor/temporal";
import type * as z from "zod";
import type { Agent } from "../agents/agent.ts";
import { LocalAttemptRunner } from "../agents/local-runner.ts";
import { HOW_TO_REPORT } from "../fleet/agent.ts";
import * as format from "../fleet/format.ts";
import { TRANSFER_MS } from "../fleet/remote.ts";
import { seal } from "../fleet/seal.ts";
import { GitError } from "../git/git.ts";
import { oneLine } from "../text/clip.ts";
import { Secrets } from "../text/secrets.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { SetupError } from "../worktree/provisioner.ts";
import { AttemptLog } from "./attempt-log.ts";
import type { Clone, CloneCache } from "./clone-cache.ts";

/** The work is paid for by then, so it is worth waiting for a remote that is away. */
const PUSH_TRIES = 30;
const PUSH_RETRY_MS = 2000;
const MOST_PATIENT_ROUND = 100;

export interface Post {
  machine: string;
  /** Null for a verifier. */
  agent: Agent | null;
  /** If set, the only git remote that it will work for. */
  remote: string | undefined;
  depots: CloneCache;
  say(text: string): void;
}

interface Site extends Clone {
  task: Task;
  workshop: Workspace;
  start: string;
  ref: string;
}

type Result = { parent: string; files: Record<string, string> };

export async function perform(post: Post, task: Task): Promise<format.Stub> {
  const ticket = format.ticket.safeParse(task.input).data;
  if (!ticket)
    throw new Error(
      `${post.machine} cannot read this job; run the same release of proctor everywhere.`,
    );
  if (post.remote !== undefined && post.remote !== ticket.remote)
    throw new Error(
      `${post.machine} works only for another git remote; give each its own --task-queue.`,
    );

  // A first fetch brings the whole history, so each round allows longer than the last.
  const patience = {
    signal: task.signal,
    timeoutMs: TRANSFER_MS * Math.min(task.round, MOST_PATIENT_ROUND),
  };
  const clone = await post.depots.cloneOf(ticket.remote, ticket.commit);
  const { parent: start, read } = await clone.remote.receive(
    format.orderRef(ticket.run, ticket.job),
    ticket.commit,
    {
      ...patience,
      strict: false,
    },
  );
  const order = format.order.parse(JSON.parse(await read(format.ORDER_FILE)));
  // With a ref here, the next fetch brings only what is new. Two jobs may race for it, and either will do.
  await clone.repository.git.run(["update-ref", "refs/proctor/latest", start], { allow: [128] });

  const ref = format.resultRef(ticket.run, ticket.job, task.round);
  const { parent, files } = await post.depots.use(clone, order.workplace, (workshop) => {
    const site = { ...clone, task, workshop, start, ref };
    if (order.kind === "attempt" && post.agent) return attempt(post, post.agent, site, order);
    if (order.kind === "check" && !post.agent) return check(post, site, order);
    throw new Error(`${post.machine} does not take ${order.kind}s.`);
  });

  if (order.kind === "attempt") await clone.repository.git.run(["update-ref", "-d", ref]);

  for (let tries = 1; ; tries++) {
    // A worker that was replaced, or is stopping, hands in nothing.
    if (task.signal.aborted && !task.isAwaited()) throw new Error(`${post.machine} was stopped.`);
    try {
      return { round: task.round, commit: await clone.remote.send(ref, parent, files, patience) };
    } catch (error) {
      if (!(error instanceof GitError) || tries === PUSH_TRIES) throw error;
      await sleep(PUSH_RETRY_MS);
    }
  }
}

async function attempt(
  post: Post,
  agent: Agent,
  site: Site,
  order: format.Order & { kind: "attempt" },
): Promise<Result> {
  const { task, workshop, repository, start } = site;
  const { step, attempt, base, key } = order;
  const secrets = new Secrets(workshop.env);
  const log = new AttemptLog(`Taken by ${post.machine}`, secrets);
  task.reportWith(() => seal(key, log.progress(task.round)));
  post.say(`${step}: attempt ${attempt} started`);

  const runner = new LocalAttemptRunner({
    ...{ repository, pool: workshop.agentPool, launch: workshop.launch, env: workshop.env },
    agentNamed: () => agent,
    limitsFor: () => ({
      stallMs: order.stallMs ?? agent.capabilities.stallMs,
      timeoutMs: order.timeoutMs,
    }),
  });
  const prompt = order.prompt.replaceAll(HOW_TO_REPORT, () => agent.howToReport);
  const assignment = {
    step,
    attempt,
    base,
    start,
    prompt,
    agent: agent.name,
    signal: task.signal,
    emit: log.emit,
  };
  const { commit, ...outcome } = await runner
    .run({ ...assignment, ref: order.readOnly ? null : site.ref })
    .catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      const failure = { kind: "crashed" as const, message: `Set-up failed. ${error.explanation}` };
      return { failure, report: {}, usage: { tokens: null, costUsd: null }, commit: null };
    });
  post.say(
    `${step}: ${task.signal.aborted ? "stopped" : oneLine(outcome.failure?.message ?? "handed in")}`,
  );

  log.close();
  const { outputBytes, warnings } = log;
  const result: z.input<typeof format.attemptResult> = {
    ...outcome,
    machine: post.machine,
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
  post: Post,
  { task, workshop, start }: Site,
  order: format.Order & { kind: "check" },
): Promise<Result> {
  const { command, base } = order;
  const {
    tests,
    testFiles = [],
    ...run
  } = await workshop.checkRunner.run({ commit: start, base, command, signal: task.signal });
  post.say(`${start.slice(0, 7)}: \`${oneLine(command, 80)}\` ${run.fault ?? "passed"}`);
  const result: z.input<typeof format.checkResult> = {
    ...new Secrets(workshop.env).mask(run),
    machine: post.machine,
    tests: tests && [...tests],
    testFiles: [...testFiles],
  };
  return { parent: start, files: { [format.RESULT_FILE]: JSON.stringify(result) } };
}
