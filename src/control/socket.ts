import { once } from "node:events";
import { rmSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import type { Holder } from "../rules/facts.ts";
import type { Home } from "../store/home.ts";
import { newSocketFolder } from "./socket-folder.ts";

/** The run's socket, in a folder that only its owner can enter. Any connection wakes the run. */
export async function listen(home: Home, wake: () => void): Promise<{ path: string; close(): Promise<void> }> {
  const folder = newSocketFolder(home);
  const file = path.join(folder, "run.sock");
  const server = net.createServer((connection) => {
    connection.destroy();
    wake();
  });
  await once(server.listen(file), "listening");
  return {
    path: file,
    async close() {
      await once(server.close(), "close");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Tells a run that there are new facts. They are already stored, so a wake that fails only costs time. */
export async function wake(holder: Holder | null): Promise<void> {
  if (!holder?.socket) return;
  const connection = net.connect(holder.socket);
  await once(connection, "connect").catch(() => {});
  connection.destroy();
}
