// The supervisor's side of Temporal. Each job is a standalone activity, which Temporal queues and
// times. Its retries are off, since they would start agents that the supervisor does not count.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  ActivityExecutionAlreadyStartedError,
  ActivityExecutionFailedError,
  ActivityNotFoundError,
  ApplicationFailure,
  Client,
  Connection,
  isGrpcServiceError,
  NamespaceNotFoundError,
  TimeoutFailure,
} from "@temporalio/client";
import {
  ACTIVITY,
  BUSY,
  DECLINED,
  heartbeatInterval,
  outageReporter,
  settingsOf,
  type TemporalServer,
} from "./server.ts";

const POLL_MS = 1000;
const CALL_TIMEOUT_MS = 10_000;
/** How long a job has to return the work that it had done, once it has heard of its cancel. */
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
  /** Null to rejoin a job that an earlier supervisor started, even one that has since ended. */
  input: object | null;
  /** The job's time limit, not counting time in the queue. */
  timeoutMs: number;
  /** A worker that is silent for this long counts as lost. */
  silenceMs: number;
  signal: AbortSignal;
  /** Stops the wait, and leaves the job as it is. */
  leave: AbortSignal;
  /** Called about once a second with the job's current status. */
  onLook(status: JobStatus): void;
}

interface JobStatus {
  isQueued: boolean;
  progress: unknown;
}

type JobEnd =
  | { as: "done"; result: unknown }
  /** A worker gave the job back before it had begun. It may be sent again under the same id. */
  | { as: "busy" | "declined"; why: string }
  /** The job has no result, and may have begun. `progress` is the last that its worker reported. */
  | { as: "lost"; why: string; progress?: unknown }
  /** The job was canceled, or left. */
  | { as: "stopped" };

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

  /** Gives the job to at most one worker, and resolves to how it ended. */
  async run(job: Job): Promise<JobEnd> {
    const finished = new AbortController();
    let graceTimer: NodeJS.Timeout | undefined;
    let canceled: Promise<void> | undefined;
    const stopWaiting = () => finished.abort();
    const cancel = () => {
      graceTimer = setTimeout(stopWaiting, heartbeatInterval(job.silenceMs) + CANCEL_GRACE_MS);
      canceled = this.#cancel(job.id);
    };
    job.signal.addEventListener("abort", cancel);
    job.leave.addEventListener("abort", stopWaiting);
    const watching = this.#watch(job, finished.signal);
    try {
      return { as: "done", result: await this.#startAndAwait(job, finished.signal) };
    } catch (error) {
      if (job.signal.aborted) void this.#terminateEventually(job.id);
      if (job.signal.aborted || job.leave.aborted) return { as: "stopped" };
      // A server that keeps nothing on disk forgets its jobs when it restarts.
      if (error instanceof ActivityNotFoundError)
        return { as: "lost", why: "Temporal no longer knows the job." };
      if (error instanceof ActivityExecutionFailedError) return this.#endOf(job.id, error.cause);
      throw error;
    } finally {
      job.signal.removeEventListener("abort", cancel);
      job.leave.removeEventListener("abort", stopWaiting);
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

  async #endOf(id: string, failure: Error | undefined): Promise<JobEnd> {
    if (failure instanceof ApplicationFailure) {
      const { type, message: why, details } = failure;
      if (type === BUSY || type === DECLINED)
        return { as: type === BUSY ? "busy" : "declined", why };
      return { as: "lost", why, progress: details?.[0] };
    }
    const timeout = failure instanceof TimeoutFailure ? failure : null;
    const why = !timeout
      ? "The job was stopped in Temporal."
      : timeout.timeoutType === "HEARTBEAT"
        ? "Its worker fell silent."
        : "Its worker ran out of time.";
    const status = await this.#statusOf(id).catch(() => null);
    return { as: "lost", why, progress: timeout?.lastHeartbeatDetails ?? status?.progress };
  }

  async #startAndAwait(job: Job, finished: AbortSignal): Promise<unknown> {
    if (job.input) await this.#retryWhileDown(job.signal, () => this.#start(job));
    // A cancel sent just before the start found no job, so send it again.
    if (job.signal.aborted) await this.#cancel(job.id);
    return this.#retryWhileDown(finished, () =>
      this.#connection.withAbortSignal(finished, () =>
        this.#client.activity.getHandle(job.id).result(),
      ),
    );
  }

  async #start({ id, queue, timeoutMs, silenceMs, input }: Job): Promise<void> {
    const start = () =>
      this.#client.activity.start(ACTIVITY, {
        id,
        taskQueue: queue,
        args: [input],
        startToCloseTimeout: timeoutMs,
        heartbeatTimeout: silenceMs,
        retry: { maximumAttempts: 1 },
        // A start whose reply was lost is sent again, and must not create a second job.
        idReusePolicy: "ALLOW_DUPLICATE_FAILED_ONLY",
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

  async #statusOf(id: string): Promise<JobStatus> {
    const found = await this.#withDeadline(() =>
      this.#client.activity.getHandle(id).describe({ includeHeartbeatDetails: true }),
    );
    return {
      isQueued: found.runState === "SCHEDULED",
      progress: await found.getHeartbeatDetails(),
    };
  }

  async #watch({ id, onLook }: Job, finished: AbortSignal): Promise<void> {
    while (await sleep(POLL_MS, true, { signal: finished }).catch(() => false)) {
      // Errors are ignored here, since the wait for the result meets them too.
      await this.#connection
        .withAbortSignal(finished, () => this.#statusOf(id))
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
