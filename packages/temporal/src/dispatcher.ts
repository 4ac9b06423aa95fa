// The supervisor's side of Temporal. Each job is a standalone activity, so Temporal queues it,
// times it, and gives it to another worker if the first one dies.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  ActivityExecutionAlreadyStartedError,
  ActivityExecutionFailedError,
  ActivityNotFoundError,
  Client,
  Connection,
  isGrpcServiceError,
  NamespaceNotFoundError,
} from "@temporalio/client";
import { ACTIVITY, outageReporter, settingsOf, type TemporalServer } from "./server.ts";

const POLL_MS = 1000;
const CALL_TIMEOUT_MS = 10_000;
/** How long a canceled job has to return the work that it had done. */
const CANCEL_GRACE_MS = 8000;
/** A worker that has not polled for this long is gone, since each poll lasts only a minute. */
const POLLER_GONE_MS = 75_000;
const ACTIVITY_QUEUE = 2;
const FAILED_PRECONDITION = 9;
const WHY_STOPPED = "Its work can no longer land.";

/** gRPC status codes that no retry can fix, each with what to tell the user. */
const PERMANENT_ERRORS = new Map([
  [3, "Temporal refused the request"],
  [7, "Temporal denied access; check TEMPORAL_API_KEY and the namespace"],
  [
    12,
    "This Temporal server has no standalone activities; use server 1.31 or later, with activity.enableStandalone on",
  ],
  [16, "Temporal refused the credentials; check TEMPORAL_API_KEY and the TEMPORAL_TLS settings"],
]);

export interface Job {
  id: string;
  queue: string;
  /**
   * Whether an earlier supervisor may have started this job. If it did, the existing job's result
   * is used, even if that job has already finished.
   */
  mayExist: boolean;
  /** Builds the job's input. Called only if the job has to be started. */
  input(): Promise<unknown>;
  /** The time limit for one worker's try, not counting time in the queue. */
  timeoutMs: number;
  /** A worker that is silent for this long is replaced. */
  silenceMs: number;
  signal: AbortSignal;
  /** Called about once a second with the job's current status. */
  onLook(status: JobStatus): void;
}

interface JobStatus {
  /** Which worker's try this is, from 1. Rises each time that the job goes to another worker. */
  round: number;
  /** The identity of the worker that has the job. Null while the job is in the queue. */
  worker: string | null;
  progress: unknown;
  /** Why the previous worker did not finish the job. */
  setback: string | null;
}

const grpcErrorIn = (error: unknown) => [error, (error as Error).cause].find(isGrpcServiceError);

export class Dispatcher {
  readonly namespace: string;
  readonly #connection: Connection;
  readonly #client: Client;
  readonly #closed = new AbortController();
  readonly #report: TemporalServer["onOutage"];

  constructor(server: TemporalServer) {
    const { connection, namespace } = settingsOf(server);
    // Turn off the SDK's retries, which would hide an outage, and shorten gRPC's back-off, which
    // would keep waiting for minutes after the server is back.
    const channelArgs = { "grpc.max_reconnect_backoff_ms": 2000 };
    this.#connection = Connection.lazy({ ...connection, interceptors: [], channelArgs });
    this.#client = new Client({ connection: this.#connection, namespace });
    this.namespace = namespace;
    this.#report = outageReporter(server);
    setMaxListeners(0, this.#closed.signal);
  }

  /** Waits until the server answers. Throws on an error that waiting cannot fix. */
  async ready(signal: AbortSignal): Promise<void> {
    await this.#retryWhileDown(signal, () => this.#exists("proctor-probe"));
  }

  /** Resolves to the worker's result, or to null if the job was canceled or ended without one. */
  async run(job: Job): Promise<{ result: unknown } | null> {
    const finished = new AbortController();
    let graceTimer: NodeJS.Timeout | undefined;
    let canceled: Promise<void> | undefined;
    const cancel = () => {
      graceTimer = setTimeout(() => finished.abort(), CANCEL_GRACE_MS);
      canceled = this.#cancel(job.id);
    };
    job.signal.addEventListener("abort", cancel);
    const watching = this.#watch(job, finished.signal);
    try {
      return await this.#startAndAwait(job, finished.signal);
    } catch (error) {
      if (job.signal.aborted) void this.#terminateEventually(job.id);
      if (job.signal.aborted || error instanceof ActivityExecutionFailedError) return null;
      throw error;
    } finally {
      job.signal.removeEventListener("abort", cancel);
      clearTimeout(graceTimer);
      finished.abort();
      await Promise.all([watching, canceled]);
    }
  }

  /** Ends a job without waiting for its result. False if the server could not be told. */
  terminate(id: string): Promise<boolean> {
    return this.#withDeadline(() =>
      this.#client.activity.getHandle(id).terminate(WHY_STOPPED),
    ).then(
      () => true,
      (error) =>
        error instanceof ActivityNotFoundError || grpcErrorIn(error)?.code === FAILED_PRECONDITION,
    );
  }

  /** Whether any worker has polled `queue` recently. */
  async isListening(queue: string): Promise<boolean> {
    const request = {
      namespace: this.namespace,
      taskQueue: { name: queue },
      taskQueueType: ACTIVITY_QUEUE,
    };
    const { pollers } = await this.#withDeadline(() =>
      this.#client.workflowService.describeTaskQueue(request),
    );
    return pollers.some(
      ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLER_GONE_MS,
    );
  }

  close(): Promise<void> {
    this.#closed.abort();
    return this.#connection.close();
  }

  /**
   * Asks Temporal to cancel a job. Errors are ignored: the job may already be over, and an outage
   * must not hold up a person who is stopping a run.
   */
  async #cancel(id: string): Promise<void> {
    await this.#withDeadline(() => this.#client.activity.getHandle(id).cancel(WHY_STOPPED)).catch(
      () => {},
    );
  }

  /** Keeps trying to terminate a job, in case its cancel was lost in an outage. */
  async #terminateEventually(id: string): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted && !(await this.terminate(id)))
      // The sleep rejects only on `close`, which also ends the loop.
      await sleep(POLL_MS, null, { signal }).catch(() => {});
  }

  /** Starts the job unless it exists, and waits for its result. */
  async #startAndAwait(job: Job, finished: AbortSignal): Promise<{ result: unknown }> {
    let exists =
      job.mayExist && (await this.#retryWhileDown(job.signal, () => this.#exists(job.id)));
    for (; ; exists = false) {
      if (!exists) {
        const input = await job.input();
        await this.#retryWhileDown(job.signal, () => this.#start(job, input));
        // A cancel sent just before the start found no job, so send it again.
        if (job.signal.aborted) await this.#cancel(job.id);
      }
      const result = () =>
        this.#connection.withAbortSignal(finished, () =>
          this.#client.activity.getHandle(job.id).result(),
        );
      try {
        return { result: await this.#retryWhileDown(finished, result) };
      } catch (error) {
        // A server that keeps nothing on disk forgets its jobs when it restarts, so start again.
        if (!(error instanceof ActivityNotFoundError) || job.signal.aborted) throw error;
      }
    }
  }

  async #start({ id, queue, timeoutMs, silenceMs }: Job, input: unknown): Promise<void> {
    const start = () =>
      this.#client.activity.start(ACTIVITY, {
        id,
        taskQueue: queue,
        args: [input],
        startToCloseTimeout: timeoutMs,
        heartbeatTimeout: silenceMs,
        retry: { initialInterval: 500, maximumInterval: 5000 },
        // A start whose reply was lost is sent again, and must not create a second job.
        idReusePolicy: "REJECT_DUPLICATE",
      });
    await this.#withDeadline(start).catch((error) => {
      if (!(error instanceof ActivityExecutionAlreadyStartedError)) throw error;
    });
  }

  async #exists(id: string): Promise<boolean> {
    try {
      return Boolean(
        await this.#withDeadline(() => this.#client.activity.getHandle(id).describe()),
      );
    } catch (error) {
      if (error instanceof ActivityNotFoundError) return false;
      throw error;
    }
  }

  async #watch({ id, onLook }: Job, finished: AbortSignal): Promise<void> {
    const readStatus = async (): Promise<JobStatus> => {
      const wanted = { includeHeartbeatDetails: true, includeLastFailure: true };
      const found = await this.#client.activity.getHandle(id).describe(wanted);
      return {
        round: found.attempt,
        worker: found.runState === "SCHEDULED" ? null : (found.lastWorkerIdentity ?? null),
        progress: await found.getHeartbeatDetails(),
        setback: (await found.getLastFailure())?.message ?? null,
      };
    };
    while (await sleep(POLL_MS, true, { signal: finished }).catch(() => false)) {
      // Errors are ignored here: progress is only displayed, and the wait for the result meets the
      // same errors.
      await this.#connection
        .withAbortSignal(finished, () => this.#withDeadline(readStatus))
        .then((seen) => {
          this.#report(null);
          onLook(seen);
        })
        .catch(() => {});
    }
  }

  #withDeadline<T>(call: () => Promise<T>): Promise<T> {
    return this.#connection.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
  }

  /** Retries `call` for as long as the server is unreachable. */
  async #retryWhileDown<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      try {
        const result = await call();
        this.#report(null);
        return result;
      } catch (error) {
        if (error instanceof NamespaceNotFoundError)
          throw new Error(
            `Temporal has no such namespace as ${error.namespace}; create it, or correct TEMPORAL_NAMESPACE.`,
            { cause: error },
          );
        const cause = grpcErrorIn(error);
        if (!cause || signal.aborted) throw error;
        const advice = PERMANENT_ERRORS.get(cause.code);
        if (advice) throw new Error(`${advice} (${cause.details}).`, { cause: error });
        this.#report(cause.details);
        await sleep(POLL_MS, undefined, { signal });
      }
    }
  }
}
