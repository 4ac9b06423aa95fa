// The worker's half: it takes jobs from its queues, and keeps their heartbeats going.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { ACTIVITY, outageReporter, type Server, settingsOf } from "./server.ts";

/** A cancel reaches a worker only in the reply to a heartbeat. */
const HEARTBEAT_MS = 500;
const RETRY_MS = 1000;
/** Each queue is polled as if it had all the slots. A job that finds none free goes back after this long. */
const SLOT_WAIT_MS = 3000;

/** The native core gives these only as text. */
const HOPELESS = /valid authentication|not have permission|InvalidUri|InvalidCertificate/;

export interface Service {
  queues: string[];
  slots: number;
  identity: string;
  signal: AbortSignal;
  onReady(): void;
  /** A job that throws goes back to the queue. An agent's failure must be returned as a value. */
  perform(task: Task): Promise<unknown>;
}

export interface Task {
  input: unknown;
  /** Which worker's try this is, from 1. */
  round: number;
  signal: AbortSignal;
  /** Once `signal` has aborted: whether the supervisor still waits for what was done. */
  isAwaited(): boolean;
  /** Each heartbeat carries what `read` returns. */
  reportWith(read: () => unknown): void;
}

export async function serve(server: Server, service: Service): Promise<void> {
  const report = outageReporter(server);
  const logger = new DefaultLogger(
    "WARN",
    ({ message }) => /^gRPC call poll_/.test(message) && report(wordsOf(message)),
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
    throw new Error(wordsOf(error));
  } finally {
    await connection.close();
  }
}

async function poll(
  place: { connection: NativeConnection; namespace: string },
  service: Service,
  report: Server["onOutage"],
) {
  const slots = { free: service.slots };
  const activities = {
    [ACTIVITY](input: unknown) {
      report(null);
      return perform(service, slots, input);
    },
  };
  const settings = {
    ...place,
    activities,
    identity: service.identity,
    maxConcurrentActivityTaskExecutions: service.slots,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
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
  report: Server["onOutage"],
  signal: AbortSignal,
): Promise<NativeConnection | null> {
  do {
    try {
      const connection = await NativeConnection.connect(options);
      report(null);
      return connection;
    } catch (error) {
      if (HOPELESS.test(String(error))) throw new Error(wordsOf(error));
      report(wordsOf(error));
    }
  } while (await sleep(RETRY_MS, true, { signal }).catch(() => false));
  return null;
}

async function perform(
  service: Service,
  slots: { free: number },
  input: unknown,
): Promise<unknown> {
  const context = Context.current();
  const signal = context.cancellationSignal;
  let read = (): unknown => null;
  const beat = setInterval(() => context.heartbeat(read()), HEARTBEAT_MS);
  try {
    for (const since = Date.now(); slots.free === 0; await context.sleep(50))
      if (Date.now() - since > SLOT_WAIT_MS)
        throw new Error("The worker was busy with another queue.");
    slots.free--;
    const task: Task = {
      input,
      round: context.info.attempt,
      signal,
      isAwaited: () => context.cancellationDetails?.cancelRequested ?? false,
      reportWith(reader) {
        read = reader;
      },
    };
    return await service.perform(task).finally(() => slots.free++);
  } finally {
    clearInterval(beat);
  }
}

/** The SDK's native core wraps the server's words in a dump of the whole reply. */
function wordsOf(error: unknown): string {
  return /message: "([^"]+)"/.exec(String(error))?.[1] ?? String(error);
}
