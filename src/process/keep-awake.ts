import { spawn } from "node:child_process";
import { ignoring, logChild } from "../debug.ts";

/**
 * Keeps a Mac from going to sleep until the returned function is called, or proctor ends. The
 * display may still sleep.
 */
export function keepAwake(env: NodeJS.ProcessEnv): () => void {
  if (process.platform !== "darwin") return () => {};
  // -i prevents idle sleep, -s prevents any sleep on mains power, and -w ends both with proctor.
  const child = spawn("caffeinate", ["-i", "-s", "-w", String(process.pid)], {
    env: { PATH: env.PATH },
    stdio: "ignore",
  });
  logChild(child).on("error", ignoring("keeping the machine awake")).unref();
  return () => child.kill();
}
