// The supervisor's half. A job is a standalone activity, so Temporal queues it, times it and replaces a dead worker.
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
import { ACTIVITY, outageReporter, type Server, settingsOf } from "./server.ts";

const LOOK_MS = 1000;
const CALL_MS = 10_000;
/** How long a canceled job has to hand in what it had done. */
const WIND_UP_MS = 8000;
/** A worker's poll lasts a minute. */
const POLLER_GONE_MS = 75_000;
const ACTIVITY_QUEUE = 2;
const FAILED_PRECONDITION = 9;
const WHY_STOPPED = "Its work can no longer land.";

const PERMANENT = new Map([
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
  /** An earlier supervisor may have started it, and then it is rejoined, even if it has finished. */
  mayExist: boolean;
  /** Called only if the job has to be started. */
  input(): Promise<unknown>;
  /** For one worker's try, not counting the queue. */
  timeoutMs: number;
  /** A worker that is silent for this long is replaced. */
  silenceMs: number;
  signal: AbortSignal;
  onLook(look: Look): void;
}

interface Look {
  /** From 1. It rises each time that the job goes to another worker. */
  round: number;
  /** Null while it is in the queue. */
  worker: string | null;
  progress: unknown;
  /** Why the last worker did not finish it. */
  setback: string | null;
}

const grpcErrorIn = (error: unknown) => [error, (error as Error).cause].find(isGrpcServiceError);

export class Dispatcher {
  readonly namespace: string;
  readonly #connection: Connection;
  readonly #client: Client;
  readonly #closed = new AbortController();
  readonly #report: Server["onOutage"];

  constructor(server: Server) {
    const { connection, namespace } = settingsOf(server);
    // The SDK's own retries would hide an outage, and gRPC's own back-off would outlast one by minutes.
    const channelArgs = { "grpc.max_reconnect_backoff_ms": 2000 };
    this.#connection = Connection.lazy({ ...connection, interceptors: [], channelArgs });
    this.#client = new Client({ connection: this.#connection, namespace });
    this.namespace = namespace;
    this.#report = outageReporter(server);
    setMaxListeners(0, this.#closed.signal);
  }

  /** Waits for the server. Throws if waiting cannot help. */
  async ready(signal: AbortSignal): Promise<void> {
    await this.#persist(signal, () => this.#exists("proctor-probe"));
  }

  /** Resolves to the worker's result, or to null if the job was canceled or ended without one. */
  async run(job: Job): Promise<{ result: unknown } | null> {
    const over = new AbortController();
    let windUp: NodeJS.Timeout | undefined;
    let canceled: Promise<void> | undefined;
    const cancel = () => {
      windUp = setTimeout(() => over.abort(), WIND_UP_MS);
      canceled = this.#cancel(job.id);
    };
    job.signal.addEventListener("abort", cancel);
    const watching = this.#watch(job, over.signal);
    try {
      return await this.#seeThrough(job, over.signal);
    } catch (error) {
      if (job.signal.aborted) void this.#abandon(job.id);
      if (job.signal.aborted || error instanceof ActivityExecutionFailedError) return null;
      throw error;
    } finally {
      job.signal.removeEventListener("abort", cancel);
      clearTimeout(windUp);
      over.abort();
      await Promise.all([watching, canceled]);
    }
  }

  /** Ends a job that nobody waits for, so that its worker hands in nothing. False if the server could not be told. */
  terminate(id: string): Promise<boolean> {
    return this.#briefly(() => this.#client.activity.getHandle(id).terminate(WHY_STOPPED)).then(
      () => true,
      (error) =>
        error instanceof ActivityNotFoundError || grpcErrorIn(error)?.code === FAILED_PRECONDITION,
    );
  }

  async isListening(queue: string): Promise<boolean> {
    const request = {
      namespace: this.namespace,
      taskQueue: { name: queue },
      taskQueueType: ACTIVITY_QUEUE,
    };
    const { pollers } = await this.#briefly(() =>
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

  /** Never fails: the job may be over, and an outage must not hold up a person who is stopping a run. */
  async #cancel(id: string): Promise<void> {
    await this.#briefly(() => this.#client.activity.getHandle(id).cancel(WHY_STOPPED)).catch(
      () => {},
    );
  }

  /** A cancel may have been lost in an outage, while the agent works on. */
  async #abandon(id: string): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted && !(await this.terminate(id)))
      await sleep(LOOK_MS, null, { signal }).catch(() => {});
  }

  async #seeThrough(job: Job, over: AbortSignal): Promise<{ result: unknown }> {
    let exists = job.mayExist && (await this.#persist(job.signal, () => this.#exists(job.id)));
    for (; ; exists = false) {
      if (!exists) {
        const input = await job.input();
        await this.#persist(job.signal, () => this.#start(job, input));
        // The cancel may have overtaken the start.
        if (job.signal.aborted) await this.#cancel(job.id);
      }
      const result = () =>
        this.#connection.withAbortSignal(over, () =>
          this.#client.activity.getHandle(job.id).result(),
        );
      try {
        return { result: await this.#persist(over, result) };
      } catch (error) {
        // A server that keeps nothing on disk forgets its jobs when it restarts.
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
        // A start whose reply was lost is sent again.
        idReusePolicy: "REJECT_DUPLICATE",
      });
    await this.#briefly(start).catch((error) => {
      if (!(error instanceof ActivityExecutionAlreadyStartedError)) throw error;
    });
  }

  async #exists(id: string): Promise<boolean> {
    try {
      return Boolean(await this.#briefly(() => this.#client.activity.getHandle(id).describe()));
    } catch (error) {
      if (error instanceof ActivityNotFoundError) return false;
      throw error;
    }
  }

  async #watch({ id, onLook }: Job, over: AbortSignal): Promise<void> {
    const look = async (): Promise<Look> => {
      const wanted = { includeHeartbeatDetails: true, includeLastFailure: true };
      const found = await this.#client.activity.getHandle(id).describe(wanted);
      return {
        round: found.attempt,
        worker: found.runState === "SCHEDULED" ? null : (found.lastWorkerIdentity ?? null),
        progress: await found.getHeartbeatDetails(),
        setback: (await found.getLastFailure())?.message ?? null,
      };
    };
    while (await sleep(LOOK_MS, true, { signal: over }).catch(() => false)) {
      // Progress is only for show. Whatever is wrong also reaches the wait for the result.
      await this.#connection
        .withAbortSignal(over, () => this.#briefly(look))
        .then((seen) => {
          this.#report(null);
          onLook(seen);
        })
        .catch(() => {});
    }
  }

  #briefly<T>(call: () => Promise<T>): Promise<T> {
    return this.#connection.withDeadline(Date.now() + CALL_MS, call);
  }

  /** Makes `call` again for as long as the server is away. */
  async #persist<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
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
          );
        const cause = grpcErrorIn(error);
        if (!cause || signal.aborted) throw error;
        const advice = PERMANENT.get(cause.code);
        if (advice) throw new Error(`${advice} (${cause.details}).`);
        this.#report(cause.details);
        await sleep(LOOK_MS, undefined, { signal });
      }
    }
  }
}
