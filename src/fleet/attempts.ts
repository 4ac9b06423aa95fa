import { createHash, createHmac, randomBytes } from "node:crypto";
import type { Dispatcher } from "@proctor/temporal";
import type { AgentEvent } from "../agents/agent.ts";
import {
  type Assignment,
  type AttemptRunner,
  type Submission,
  WorkStranded,
} from "../agents/attempt-runner.ts";
import { reportOf } from "../agents/report.ts";
import type { Settings } from "../config/settings.ts";
import { ignoring } from "../debug.ts";
import { scratchCommit } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { awakeNow } from "../process/stopwatch.ts";
import { type AgentFailure, addUsage, type Usage } from "../rules/claims.ts";
import type { Attempt } from "../rules/state.ts";
import { sentence } from "../text/clip.ts";
import { decryptProgress } from "./encryption.ts";
import {
  attemptQueue,
  attemptResult,
  DELIVERY_MS,
  type JobSpec,
  OUTPUT_FILE,
  type WorkspaceSettings,
} from "./format.ts";
import type { JobClient } from "./job-client.ts";
import { EventRelay } from "./relay.ts";

/**
 * Extra time added to a job's timeout, for fetching and pushing. The worker ends its own agent, so
 * Temporal's timeout only has to catch a worker that hangs.
 */
export const TRANSFER_ALLOWANCE_MS = 30 * 60_000;

/** How often a review or a check is sent again after its worker was lost. */
export const MAX_RESENDS = 3;
/** How long a run with nothing else under way waits for work that cannot be handed in. */
const STRANDED_MS = 60_000;
/** How long finished work waits for its lost worker to be started again. */
const RESTART_MS = 60_000;
/** Past this many workers whose agent cannot work, the agent itself counts as unusable. */
const MAX_AVOIDED = 100;

/** What a runner needs to send jobs to workers in one Temporal namespace. */
export interface FleetConnection {
  repository: Repository;
  settings: Settings;
  workplace: WorkspaceSettings;
  jobs: JobClient;
  dispatcher: Dispatcher;
}

/** An attempt's job name. It is deterministic, so that a restarted supervisor finds the job. */
function jobNameOf({ step, attempt }: Pick<Assignment, "step" | "attempt">): string {
  const digest = createHash("sha256").update(step).digest("hex").slice(0, 8);
  return `${step.replace(/[^\w-]/g, "").slice(0, 40)}-${digest}-${attempt}`;
}

export const jobOf = ({ step, number }: Attempt) => jobNameOf({ step, attempt: number });

/**
 * Runs attempts on workers. A worker is trusted no more than its agent: only its files and its
 * report are used, and the files are verified as usual.
 */
export class FleetAttemptRunner implements AttemptRunner {
  readonly #connection: FleetConnection;
  readonly #secret: Buffer;
  readonly #local: AttemptRunner;
  /** For each queue, the workers whose agent cannot work, with what each reported. */
  readonly #avoided = new Map<string, Map<string, AgentFailure>>();

  /** `local` runs the attempts of remote (A2A) agents, which need no worker. */
  constructor(connection: FleetConnection, secret: Buffer, local: AttemptRunner) {
    this.#connection = connection;
    this.#secret = secret;
    this.#local = local;
  }

  async run(assignment: Assignment): Promise<Submission> {
    if (this.#connection.settings.agents[assignment.agent]?.endpoint)
      return this.#local.run(assignment);
    assignment.onUnderWay?.();
    // The run's loop replaces an attempt that was lost, as it does any other, within the caps.
    return assignment.ref
      ? this.#runJob(jobNameOf(assignment), assignment)
      : this.#review(assignment);
  }

  /** Sends a review again if its worker was at fault. After that, the candidate waits. */
  async #review(assignment: Assignment): Promise<Submission> {
    let spent: Usage = { tokens: null, costUsd: null };
    const emit = (event: AgentEvent) =>
      assignment.emit(
        event.type === "usage" ? { ...event, usage: addUsage(spent, event.usage) } : event,
      );
    for (let resends = 0; ; resends++) {
      const job = `${jobNameOf(assignment)}-review-${randomBytes(4).toString("hex")}`;
      const answer = await this.#runJob(job, { ...assignment, emit }).catch((error) => {
        if (!(error instanceof WorkStranded)) throw error;
        return failed("unusable", error.message, { tokens: null, costUsd: null });
      });
      spent = addUsage(spent, answer.usage);
      if (!answer.failure || !(answer.workerLost || answer.setAside))
        return { ...answer, usage: spent };
      if (resends === MAX_RESENDS) return failed("unusable", answer.failure.message, spent);
    }
  }

  /** Starts an agent at most once. */
  async #runJob(job: string, assignment: Assignment): Promise<Submission> {
    const { settings, jobs, dispatcher } = this.#connection;
    const { step, agent, start, signal, emit } = assignment;
    const key = createHmac("sha256", this.#secret).update(job).digest("hex");
    const queue = attemptQueue(settings.taskQueue, agent);
    const avoided = this.#avoided.get(queue) ?? new Map<string, AgentFailure>();
    this.#avoided.set(queue, avoided);
    const avoid = [...avoided.keys()];
    const relay = new EventRelay(step, emit);
    let obstacle: string | null | undefined;
    let waitingSince: number | undefined;
    let restartBy = Infinity;
    let hasGivenUp = false;
    const submit = (isFinished: boolean) =>
      jobs.submit(
        {
          ...{ dispatcher, job, start, signal, queue, isFinished },
          label: step,
          jobSpec: this.#specOf(assignment, key),
          avoid,
          timeoutMs: settings.timeout + settings.setupTimeout + TRANSFER_ALLOWANCE_MS + DELIVERY_MS,
          silenceMs: settings.workerSilence,
          onProgress: (encrypted) => relay.progress(decryptProgress(key, encrypted)),
          shouldLeave: (isQueued) => {
            hasGivenUp = isQueued && awakeNow() > restartBy;
            if (hasGivenUp) return true;
            const isStuck = Boolean(relay.last?.obstacle);
            obstacle = isQueued || isStuck ? assignment.obstacle?.() : null;
            if (!isStuck) return Boolean(obstacle) && !isFinished;
            waitingSince ??= awakeNow();
            const waitedMs = Math.min(jobs.idleMs, awakeNow() - waitingSince);
            return waitedMs > (obstacle ? settings.workerSilence / 2 : STRANDED_MS);
          },
        },
        attemptResult,
      );

    let { hasBegun = false } = assignment;
    let response = await submit(hasBegun);
    // A worker that is started again still has the work that it did not hand in.
    const { last } = relay;
    const isKept = last ? last.obstacle || last.hasFinished : hasBegun;
    if (response.as === "lost" && assignment.ref && isKept) {
      const loss = response;
      // After a fault that the run has named, a person is expected. A dead machine may never return.
      if (last && !last.obstacle) restartBy = awakeNow() + RESTART_MS;
      [hasBegun, waitingSince] = [true, undefined];
      response = await submit(hasBegun);
      if (response.as === "stopped" && hasGivenUp) {
        await jobs.withdraw(dispatcher, job);
        response = loss;
      }
    }

    if (response.as === "stopped") {
      const { machine, obstacle: cause } = relay.last ?? {};
      if (cause && !signal.aborted)
        throw new WorkStranded(
          `${machine} has finished ${step}, and cannot hand the work in. ${sentence(cause)} It keeps the work; put that right, then run the same command again.`,
        );
      if (!signal.aborted) await jobs.withdraw(dispatcher, job);
      const why = obstacle ?? "The agent was stopped.";
      return { ...failed("crashed", why, relay.usage), setAside: true };
    }
    if (response.as === "unreadable") return failed("crashed", response.why, relay.usage);
    if (response.as === "declined" && !hasBegun) {
      const [known] = avoided.values();
      const message = known?.message ?? `Every worker declined ${step}. ${response.why}`;
      return failed(known?.kind ?? "unusable", message, relay.usage);
    }
    if (response.as !== "done") {
      const where = relay.last ? ` on ${relay.last.machine}` : "";
      const why = `The attempt was lost${where}. ${response.why}`;
      return { ...failed("crashed", why, relay.usage), workerLost: true };
    }

    const { machine, identity, report, usage, outputBytes, warnings, ...result } = response.result;
    relay.finish(
      (await response.read(OUTPUT_FILE).catch(ignoring("reading a worker's output"))) ?? "",
      outputBytes,
    );
    for (const text of warnings) emit({ type: "warning", text: `On ${machine}: ${text}` });
    const failure = result.failure && {
      ...result.failure,
      message: `On ${machine}: ${result.failure.message}`,
    };
    // A key, a program or a service belongs to one machine, so another worker may do better.
    // One that was sent the job though it is avoided has ignored that, and would do so for ever.
    const isWorkersFault =
      !avoid.includes(identity) &&
      (failure?.kind === "bad-key" || failure?.kind === "unusable") &&
      avoided.size < MAX_AVOIDED;
    if (isWorkersFault && !avoided.has(identity)) {
      avoided.set(identity, failure);
      emit({
        type: "warning",
        text: `${sentence(failure.message)} That worker gets no more work from this run.`,
      });
    }
    return {
      ...result,
      failure,
      report: reportOf(report),
      usage,
      commit: await this.#recommit(response.parent, assignment),
      ...(isWorkersFault && { setAside: true }),
    };
  }

  #specOf({ step, attempt, agent, base, prompt, asked, ref }: Assignment, key: string): JobSpec {
    const { settings, workplace } = this.#connection;
    return {
      ...{ kind: "attempt", workplace, step, attempt, base, prompt, asked, key },
      readOnly: !ref,
      stallMs: settings.stall ?? settings.agents[agent]?.stall,
      timeoutMs: settings.timeout,
    };
  }

  /** Commits the worker's files again on `base`, so that none of the worker's history is kept. */
  async #recommit(
    workerCommit: string,
    { step, attempt, base, ref }: Assignment,
  ): Promise<string | null> {
    const { repository } = this.#connection;
    const [{ tree }, before] = await Promise.all([
      repository.objects.commit(workerCommit),
      repository.objects.commit(base),
    ]);
    if (!ref || tree === before.tree) return null;
    const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
    await repository.git.run(["update-ref", ref, commit]);
    return commit;
  }
}

function failed(kind: AgentFailure["kind"], message: string, usage: Usage): Submission {
  return { failure: { kind, message, silent: true }, report: {}, usage, commit: null };
}
