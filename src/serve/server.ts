import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Host } from "@proctor/negotiation";
import { RunService } from "../actions/run-service.ts";
import { Invitations } from "../deals/network/invitations.ts";
import { syncWithHosts, venuesOf } from "../deals/network/memberships.ts";
import { codeOf, messageOf, UserError } from "../errors.ts";
import { JournalCache } from "../queries/journal-cache.ts";
import type { Store } from "../store/store.ts";
import { Access } from "./access.ts";
import { type Address, hostsOf, originOf } from "./address.ts";
import { createApp } from "./app.ts";
import { LIMITS } from "./limits.ts";
import { Board } from "./tasks/board.ts";
import { Desk } from "./tasks/desk.ts";
import { Keeper } from "./tasks/keeper.ts";
import type { Launcher } from "./tasks/launcher.ts";

interface Options {
  store: Store;
  address: Address;
  launcher: Launcher;
  /** Asked for once the port is won, so that a start that fails replaces no token. */
  token(): string;
  /** Hears what went wrong, in full. Callers are told less. */
  onFault(error: unknown): void;
}

interface Server {
  url: string;
  token: string;
  /** Drops every connection. Runs go on. */
  close(): Promise<void>;
}

export async function startServer(options: Options): Promise<Server> {
  const { store, launcher, onFault } = options;
  const server = await listen(options.address);
  try {
    const address = { ...options.address, port: (server.address() as AddressInfo).port };
    const [url, token] = [originOf(address), options.token()];
    const catalog = new JournalCache(store);
    const board = new Board(store, catalog, launcher);
    const keeper = new Keeper(store, board, launcher, onFault);
    const desk = new Desk({ store, board, keeper, launcher, onFault });
    const access = new Access(token, url, hostsOf(address), new Invitations(store));
    const [lookout, host] = [new RunService(store, catalog), new Host(store.deals)];
    const passOn = () => syncWithHosts(host, venuesOf(store));
    const app = createApp({
      origin: url,
      access,
      catalog,
      lookout,
      board,
      desk,
      host,
      passOn,
      onFault,
    });
    server.on("request", getRequestListener(app.fetch)).on("error", onFault);
    const stopWatching = catalog.watch(() => keeper.tend());
    keeper.tend();
    return {
      url,
      token,
      async close() {
        stopWatching();
        server.close().closeAllConnections();
        await keeper.stop();
      },
    };
  } catch (error) {
    server.close();
    throw error;
  }
}

async function listen({ host, port }: Address): Promise<http.Server> {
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
      );
    throw new UserError(
      `Cannot listen on ${host}, port ${port} (${codeOf(error) ?? messageOf(error)}); check --host and --port.`,
    );
  }
}
