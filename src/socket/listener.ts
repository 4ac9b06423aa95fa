import { once } from "node:events";
import net from "node:net";
import { ignoring } from "../debug.ts";

const MAX_CONNECTIONS = 128;
/** The time limit for a whole connection, which carries one request. */
const DEADLINE_MS = 10_000;

interface SocketHandlers {
  onConnect?(): void;
  /**
   * Called when the client has sent data, still unread. A connection that only wakes the run sends
   * none.
   */
  onData(connection: net.Socket): Promise<void>;
}

/**
 * Listens on a Unix socket. Resolves to a function that stops, and hangs up on whoever is still
 * there.
 */
export async function listen(file: string, handlers: SocketHandlers): Promise<() => Promise<void>> {
  const connections = new Set<net.Socket>();
  const server = net.createServer((connection) => {
    handlers.onConnect?.();
    const hangUp = () => void connection.destroy();
    if (connections.size >= MAX_CONNECTIONS) return hangUp();
    connections.add(connection);
    const deadline = setTimeout(hangUp, DEADLINE_MS);
    connection.on("error", hangUp).once("close", () => {
      clearTimeout(deadline);
      connections.delete(connection);
    });
    connection.once("data", (chunk) => {
      connection.pause().unshift(chunk);
      handlers.onData(connection).catch(hangUp);
    });
  });
  await once(server.listen(file), "listening");
  server.on("error", ignoring("accepting a connection")); // A client that could not be accepted is no reason to end the run.
  return async () => {
    for (const connection of connections) connection.destroy();
    await once(server.close(), "close");
  };
}
