import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";

/** Says whether Node is to stay alive for `child`. A helper that is idle must not keep proctor from ending. */
export function setAwaited(child: ChildProcess, isAwaited: boolean): void {
  for (const handle of [child, ...((child.stdio ?? []) as (Socket | null)[])])
    handle?.[isAwaited ? "ref" : "unref"]();
}
