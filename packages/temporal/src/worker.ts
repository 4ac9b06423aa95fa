// The worker's side of Temporal: takes jobs from its queues, and sends their heartbeats.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import {
  ACTIVITY,
  BUSY,
  DECLINED,
  heartbeatInterval,
  outageReporter,
  settingsOf,
  type TemporalServer,
} from "./server.ts";

/** The least time between heartbeats, however often a job has news. */
const HEARTBEAT_GAP_MS = 1000;
const RETRY_MS = 1000;
/**
 * How long a job waits for a free slot before it goes back to the queue. This can happen because
 * each queue is polled as if it had all of the worker's slots.
 */
const SLOT_WAIT_MS = 3000;

/** Connection errors that no retry can fix. The SDK's native core gives them only as text. */
const PERMANENT_ERROR = /valid authentication|not have permission|InvalidUri|InvalidCertificate/;

export interface WorkerService {
  queues: string[];
  slots: number;
  identity: string;
  signal: AbortSignal;
  onReady(): void;
  /** Runs one job. If this throws, the job is declined, or lost if it had begun. */
  perform(task: Task): Promise<unknown>;
}

export interface Task {
  input: unknown;
  signal: AbortSignal;
  /** After `signal` has aborted, says whether the supervisor still wants the partial result. */
  isAwaited(): boolean;
  /** Call this before anything is spent. The result of `read` is sent with each heartbeat. */
  begin(read: () => unknown): void;
  /** Sends a heartbeat without waiting for the next regular one. */
  reportNow(): void;
}

export async function serve(server: TemporalServer, service: WorkerService): Promise<void> {
  const report = outageReporter(server);
  const logger = new DefaultLogger(
    "WARN",
    ({ message }) => /^gRPC call poll_/.test(message) && report(serverMessage(message)),
  );
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: "WARN" }, forward: {} } },
  });
  const { connection: options, namespace } = settingsOf(server);
  const connection = await connectTo(options, report, service.signal);
  if (!connection) return;
  try {
    await poll({ connection, namespace }, service, report);
  } catch (error) {
    throw new Error(serverMessage(error), { cause: error });
  } finally {
    await connection.close();
  }
}

async function poll(
  target: { connection: NativeConnection; namespace: string },
  service: WorkerService,
  report: TemporalServer["onOutage"],
) {
  const slots = { free: service.slots };
  const activities = {
    [ACTIVITY](input: unknown) {
      report(null);
      return perform(service, slots, input);
    },
  };
  const settings = {
    ...target,
    activities,
    identity: service.identity,
    maxConcurrentActivityTaskExecutions: service.slots,
    maxHeartbeatThrottleInterval: HEARTBEAT_GAP_MS,
  };
  const workers = await Promise.all(
    service.queues.map((taskQueue) => Worker.create({ ...settings, taskQueue })),
  );
  const stopped: Promise<unknown> = service.signal.aborted
    ? Promise.resolve()
    : once(service.signal, "abort");
  service.onReady();
  await Promise.all(workers.map((worker) => worker.runUntil(stopped)));
}

async function connectTo(
  options: Parameters<typeof NativeConnection.connect>[0],
  report: TemporalServer["onOutage"],
  signal: AbortSignal,
): Promise<NativeConnection | null> {
  do {
    try {
      const connection = await NativeConnection.connect(options);
      report(null);
      return connection;
    } catch (error) {
      if (PERMANENT_ERROR.test(String(error)))
        throw new Error(serverMessage(error), { cause: error });
      report(serverMessage(error));
    }
  } while (await sleep(RETRY_MS, true, { signal }).catch(() => false));
  return null;
}

async function perform(
  service: WorkerService,
  slots: { free: number },
  input: unknown,
): Promise<unknown> {
  const context = Context.current();
  const signal = context.cancellationSignal;
  let read: (() => unknown) | undefined;
  const reportNow = () => context.heartbeat(read?.() ?? null);
  const heartbeatTimer = setInterval(
    reportNow,
    heartbeatInterval(context.info.heartbeatTimeoutMs ?? Infinity),
  );
  let hasSlot = false;
  try {
    for (const since = Date.now(); slots.free === 0; await context.sleep(50))
      if (Date.now() - since > SLOT_WAIT_MS)
        throw new Error("The worker was busy with another queue.");
    slots.free--;
    hasSlot = true;
    return await service.perform({
      ...{ input, signal, reportNow },
      isAwaited: () => context.cancellationDetails?.cancelRequested ?? false,
      begin(reader) {
        read = reader;
        reportNow();
      },
    });
  } catch (error) {
    const failure = ApplicationFailure.create({
      message: (error instanceof Error ? error.message : String(error)).slice(0, 500),
      type: read ? "Lost" : hasSlot ? DECLINED : BUSY,
      details: [read?.() ?? null],
    });
    // A stack trace would reveal this machine's paths.
    throw Object.assign(failure, { stack: "" });
  } finally {
    if (hasSlot) slots.free++;
    clearInterval(heartbeatTimer);
  }
}

/** Extracts the server's message from a native error, which is a dump of the whole reply. */
function serverMessage(error: unknown): string {
  return /message: "([^"]+)"/.exec(String(error))?.[1] ?? String(error);
}
