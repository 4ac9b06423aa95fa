import type { ChildProcess } from "node:child_process";
import { ignoring } from "../debug.ts";

/**
 * Returns `child`, or throws if there were no descriptors for its pipes. Node reports that only
 * later, and meanwhile returns a child that has no streams.
 */
export function withPipes<Child extends ChildProcess>(child: Child): Child {
  if (child.stdin) return child;
  child.on("error", ignoring("starting a program with no descriptors left"));
  throw Object.assign(new Error(`${child.spawnfile} could not be started.`), { code: "EMFILE" });
}
