// Helpers for long-lived child processes that proctor talks to through pipes.
import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";

/** Sets whether `child` keeps Node running. An idle child must not stop proctor from exiting. */
export function setKeepsNodeAlive(child: ChildProcess, keepsAlive: boolean): void {
  for (const handle of [child, ...((child.stdio ?? []) as (Socket | null)[])])
    handle?.[keepsAlive ? "ref" : "unref"]();
}

/** Whether the output in `chunks` ends with the ASCII `text`. Only the end is decoded. */
export function endsWith(chunks: Buffer[], text: string): boolean {
  const { length } = text;
  const tail = chunks
    .slice(-length)
    .map((chunk) => chunk.toString("latin1", Math.max(0, chunk.length - length)));
  return tail.join("").endsWith(text);
}
