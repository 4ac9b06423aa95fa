import { once } from "node:events";
import net from "node:net";
import type { SupervisorProcess } from "../rules/facts.ts";

/** Tells a run that there are new facts. They are already stored, so a wake that fails only costs time. */
export async function wake(holder: SupervisorProcess | null): Promise<void> {
  if (!holder?.socket) return;
  const connection = net.connect(holder.socket);
  await once(connection, "connect").catch(() => {});
  connection.destroy();
}
