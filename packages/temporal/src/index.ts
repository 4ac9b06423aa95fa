// The dispatcher and the worker are imported on demand, so that a supervisor never loads the
// worker's native code.
import type { TemporalServer } from "./server.ts";
import type { WorkerService } from "./worker.ts";

export type { Dispatcher, Job } from "./dispatcher.ts";
export type { Task } from "./worker.ts";

export async function connect(server: TemporalServer) {
  return new (await import("./dispatcher.ts")).Dispatcher(server);
}

/** Takes jobs until `service.signal` aborts. */
export async function serve(server: TemporalServer, service: WorkerService): Promise<void> {
  return (await import("./worker.ts")).serve(server, service);
}
