// Names the processes that have worktrees but no run. Such a name takes the place of a run's id in
// folders and process marks.
import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { processTable } from "../process/table.ts";

export interface WorktreeOwner {
  name: string;
  /** A recheck is an audit, a sync, a merge or a draft. */
  kind: "recheck" | "worker";
  isLive(): boolean;
}

/**
 * The owner name of a process. The name includes a hash of the start time, since pids are reused.
 */
export function ownerName(kind: WorktreeOwner["kind"], pid = process.pid): string {
  const started = createHash("sha256").update(processTable.find(pid)?.started ?? "");
  return `${kind}-${pid}-${started.digest("hex").slice(0, 8)}`;
}

export function ownersIn(folder: string): WorktreeOwner[] {
  const names = existsSync(folder)
    ? readdirSync(folder).filter((name) => !name.endsWith(".removing"))
    : [];
  return names.flatMap((name) => {
    const [, kind, pid] = /^(\w+)-(\d+)-/.exec(name) ?? [];
    if (kind !== "recheck" && kind !== "worker") return [];
    return {
      name,
      kind,
      isLive: () =>
        processTable.find(Number(pid)) !== null && ownerName(kind, Number(pid)) === name,
    };
  });
}
