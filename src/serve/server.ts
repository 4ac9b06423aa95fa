// Starts and stops the HTTP server of `proctor serve`.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Host } from "@proctor/negotiation";
import { RunService } from "../actions/run-service.ts";
import { Invitations } from "../deals/network/invitations.ts";
import { codeOf, messageOf, UserError } from "../errors.ts";
import { JournalCache } from "../queries/journal-cache.ts";
import type { Store } from "../store/store.ts";
import { Access } from "./access.ts";
import { hostsOf, type ListenAddress, originOf } from "./address.ts";
import { createApp } from "./app.ts";
import { LIMITS } from "./limits.ts";
import { Merges } from "./merges.ts";
import type { Launcher } from "./tasks/launcher.ts";
import { TaskReader } from "./tasks/reader.ts";
import { TaskService } from "./tasks/service.ts";
import { TaskWatchdog } from "./tasks/watchdog.ts";

interface ServerOptions {
  store: Store;
  address: ListenAddress;
  launcher: Launcher;
  /**
   * Gives the owner's token. It is called once the port is bound, so a failed start replaces no
   * token.
   */
  token(): string;
  /** Receives each unexpected error in full. HTTP callers get only a generic message. */
  onFault(error: unknown): void;
}

interface RunningServer {
  url: string;
  token: string;
  /** Drops every connection, and ends any merge that is being verified. Runs go on. */
  close(): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { store, launcher, onFault } = options;
  const server = await listen(options.address);
  try {
    const address = { ...options.address, port: (server.address() as AddressInfo).port };
    const [url, token] = [originOf(address), options.token()];
    const journalCache = new JournalCache(store);
    const taskReader = new TaskReader(store, journalCache, launcher);
    const watchdog = new TaskWatchdog(store, taskReader, launcher, onFault);
    const taskService = new TaskService({ store, taskReader, watchdog, launcher, onFault });
    const access = new Access(token, url, hostsOf(address), new Invitations(store));
    const [runService, host] = [new RunService(store, journalCache), new Host(store.deals)];
    const merges = new Merges(store, onFault);
    const app = createApp({
      origin: url,
      access,
      journalCache,
      runService,
      taskReader,
      taskService,
      merges,
      host,
      store,
      onFault,
    });
    server.on("request", getRequestListener(app.fetch)).on("error", onFault);
    const stopWatching = journalCache.watch(() => watchdog.resumeStoppedRuns());
    watchdog.resumeStoppedRuns();
    return {
      url,
      token,
      async close() {
        stopWatching();
        server.close().closeAllConnections();
        await Promise.all([watchdog.stop(), merges.stop()]);
      },
    };
  } catch (error) {
    server.close();
    throw error;
  }
}

async function listen({ host, port }: ListenAddress): Promise<http.Server> {
  const server = http.createServer({
    headersTimeout: LIMITS.headersMs,
    requestTimeout: LIMITS.requestMs,
    connectionsCheckingInterval: LIMITS.headersMs / 2,
  });
  server.maxConnections = LIMITS.connections;
  server.timeout = LIMITS.idleMs;
  try {
    await once(server.listen(port, host), "listening");
    return server;
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE")
      throw new UserError(
        `Port ${port} is in use; choose another with --port, or give --port 0 for any free one.`,
        { cause: error },
      );
    throw new UserError(
      `Cannot listen on ${host}, port ${port} (${codeOf(error) ?? messageOf(error)}); check --host and --port.`,
      { cause: error },
    );
  }
}
