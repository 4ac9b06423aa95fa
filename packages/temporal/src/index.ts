// Each half loads its own part of the SDK, so a supervisor never loads the worker's native code.
import type { Server } from "./server.ts";
import type { Service } from "./worker.ts";

export type { Dispatcher, Job } from "./dispatcher.ts";
export type { Task } from "./worker.ts";

export async function connect(server: Server) {
  return new (await import("./dispatcher.ts")).Dispatcher(server);
}

/** Takes jobs until `service.signal` aborts. */
export async function serve(server: Server, service: Service): Promise<void> {
  return (await import("./worker.ts")).serve(server, service);
}
