import { once } from "node:events";
import net from "node:net";

const MAX_CONNECTIONS = 128;
/** For the whole of a connection, which carries one request. */
const DEADLINE_MS = 10_000;

interface ConnectionHandlers {
  onConnect?(): void;
  /** The client has sent something, which is still unread. A mere wake never gets this far. */
  onData(connection: net.Socket): Promise<void>;
}

/** Listens on a Unix socket. Resolves to a function that stops, and hangs up on whoever is still there. */
export async function listen(
  file: string,
  handlers: ConnectionHandlers,
): Promise<() => Promise<void>> {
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
  server.on("error", () => {}); // A client that could not be accepted is no reason to end the run.
  return async () => {
    for (const connection of connections) connection.destroy();
    await once(server.close(), "close");
  };
}
