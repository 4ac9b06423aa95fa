import { createHash, createHmac, randomBytes } from "node:crypto";
import type { Dispatcher } from "@proctor/temporal";
import type { Assignment, AttemptRunner, Submission } from "../agents/attempt-runner.ts";
import { reportOf } from "../agents/report.ts";
import type { Settings } from "../config/settings.ts";
import { ignoring } from "../debug.ts";
import { scratchCommit } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { Attempt } from "../rules/state.ts";
import { decryptProgress } from "./encryption.ts";
import {
  attemptQueue,
  attemptResult,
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

  /** `local` runs the attempts of remote (A2A) agents, which need no worker. */
  constructor(connection: FleetConnection, secret: Buffer, local: AttemptRunner) {
    this.#connection = connection;
    this.#secret = secret;
    this.#local = local;
  }

  async run(assignment: Assignment): Promise<Submission> {
    const { settings, workplace, jobs, dispatcher } = this.#connection;
    const { step, attempt, agent, base, start, prompt, ref, signal, emit } = assignment;
    if (settings.agents[agent]?.endpoint) return this.#local.run(assignment);

    const job = jobNameOf(assignment) + (ref ? "" : `-review-${randomBytes(4).toString("hex")}`);
    const key = createHmac("sha256", this.#secret).update(job).digest("hex");
    const limits = {
      stallMs: settings.stall ?? settings.agents[agent]?.stall,
      timeoutMs: settings.timeout,
    };
    const jobSpec: JobSpec = {
      kind: "attempt",
      workplace,
      step,
      attempt,
      base,
      prompt,
      asked: assignment.asked,
      readOnly: !ref,
      key,
      ...limits,
    };
    const relay = new EventRelay(emit);
    const response = await jobs.submit(
      {
        ...{ dispatcher, job, start, jobSpec, signal },
        label: step,
        queue: attemptQueue(settings.taskQueue, agent),
        timeoutMs: settings.timeout + settings.setupTimeout + TRANSFER_ALLOWANCE_MS,
        silenceMs: settings.workerSilence,
        onSend: () => relay.restart(),
        onProgress: (encrypted, round) => relay.progress(decryptProgress(key, encrypted), round),
      },
      attemptResult,
    );
    if ("fault" in response)
      return {
        failure: { kind: "crashed", message: response.fault },
        report: {},
        usage: relay.total(),
        commit: null,
      };

    const { machine, failure, report, usage, outputBytes, warnings, ignored } = response.result;
    relay.finish(
      response.round,
      (await response.read(OUTPUT_FILE).catch(ignoring("reading a worker's output"))) ?? "",
      outputBytes,
      usage,
    );
    for (const text of warnings) emit({ type: "warning", text: `On ${machine}: ${text}` });
    return {
      failure: failure && { ...failure, message: `On ${machine}: ${failure.message}` },
      report: reportOf(report),
      usage: relay.total(),
      models: response.result.models,
      ignored,
      commit: await this.#recommit(response.parent, assignment),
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
