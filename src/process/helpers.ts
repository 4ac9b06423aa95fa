import type { ChildProcess } from "node:child_process";
import { ignoring } from "../debug.ts";

const helpers = new Set<number | undefined>();

/** Whether `pid` is one of the shells and gits that this process keeps up for its own commands. */
export const isHelper = (pid: number) => helpers.has(pid);

/**
 * Notes `child` as a helper and returns it, or throws if there were no descriptors for its pipes.
 * Node reports that only later, and meanwhile returns a child that has no streams.
 */
export function asHelper<Child extends ChildProcess>(child: Child): Child {
  if (child.stdin) {
    helpers.add(child.pid);
    return child.once("exit", () => helpers.delete(child.pid));
  }
  child.on("error", ignoring("starting a program with no descriptors left"));
  throw Object.assign(new Error(`${child.spawnfile} could not be started.`), { code: "EMFILE" });
}
