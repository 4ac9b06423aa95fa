import { readSync } from "node:fs";
import type { Readable } from "node:stream";
import { codeOf } from "../errors.ts";

const SCRATCH = Buffer.alloc(64 * 1024);

/** Emits what waits in a pipe, and returns whether it is still open. Node has no public way to do so without awaiting. */
export function drain(pipe: Readable): boolean {
  const { fd } = (pipe as Readable & { _handle: { fd: number } | null })._handle ?? { fd: -1 };
  try {
    for (let size = readSync(fd, SCRATCH); size > 0; size = readSync(fd, SCRATCH))
      pipe.emit("data", Buffer.from(SCRATCH.subarray(0, size)));
    return false;
  } catch (error) {
    return codeOf(error) === "EAGAIN";
  }
}
