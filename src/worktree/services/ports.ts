// Reserves blocks of TCP ports. A block is reserved by listening on one further port that stands for
// it. So the reservation holds against every proctor on the machine, whatever its store or user, and
// the system ends it when the process dies.
import { randomInt } from "node:crypto";
import { createServer, type Server } from "node:net";
import { logIgnored } from "../../debug.ts";
import { codeOf, UserError } from "../../errors.ts";

const BLOCK_SIZE = 10;
const BLOCKS = 1000;
/** All blocks lie below the ports that Linux and macOS give to outgoing connections. */
const FIRST_PORT = 20_000;
const FIRST_LOCK_PORT = FIRST_PORT - BLOCKS;
/** Only Linux refuses a loopback address when another program listens on all addresses. */
const HOSTS = ["127.0.0.1", "::1", ...(process.platform === "linux" ? [] : ["0.0.0.0", "::"])];

export interface PortBlock {
  first: number;
  release(): void;
}

/** Reserves a block in which no port is in use. */
export async function reserveFreePorts(start = randomInt(BLOCKS)): Promise<PortBlock> {
  for (let tried = 0; tried < BLOCKS; tried++) {
    const block = await reservePorts(FIRST_PORT + ((start + tried) % BLOCKS) * BLOCK_SIZE);
    if (block && (await isFree(block))) return block;
    block?.release();
  }
  throw new UserError(
    `No ${BLOCK_SIZE} ports in a row are free from ${FIRST_PORT} to ${FIRST_PORT + BLOCKS * BLOCK_SIZE - 1}; lower --jobs, or end another run.`,
  );
}

/** Reserves the block that begins at `first`. Null if it is reserved already. */
export async function reservePorts(first: number): Promise<PortBlock | null> {
  const lock = await listen(FIRST_LOCK_PORT + (first - FIRST_PORT) / BLOCK_SIZE, "127.0.0.1");
  return lock && { first, release: () => void lock.close() };
}

async function isFree({ first }: PortBlock): Promise<boolean> {
  for (let port = first; port < first + BLOCK_SIZE; port++) {
    for (const host of HOSTS) {
      const server = await listen(port, host);
      if (!server) return false;
      server.close();
    }
  }
  return true;
}

/**
 * Null if the port is in use. Any other error means that nothing can listen on `host`, as on a
 * machine without IPv6, so nothing can clash there either.
 */
function listen(port: number, host: string): Promise<Server | null> {
  const server = createServer((socket) => socket.destroy()).unref();
  return new Promise((resolve) => {
    server.on("error", (error) => {
      if (codeOf(error) === "EADDRINUSE") return resolve(null);
      if (host === "127.0.0.1") logIgnored(`listening on port ${port}`, error);
      resolve(server);
    });
    server.listen({ port, host, exclusive: true }, () => resolve(server));
  });
}
