// Ends processes together with everything that they started: SIGTERM first, then SIGKILL.
import { setTimeout as sleep } from "node:timers/promises";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import { belongsTo, type ProcessMark } from "./marks.ts";
import { processTable } from "./table.ts";
import type { ProcessEntry } from "./tables/types.ts";

const GRACE_MS = 2000;
const GIVE_UP_MS = 10_000;

/**
 * Call this right after spawning the leader of the process group `group`. The returned function
 * ends that group, every process that carries `mark`, and all their descendants. The process
 * `wrapper` is spared SIGTERM, so that the program inside it has time to clean up.
 */
export function trackTree(
  group: number,
  mark: ProcessMark,
  wrapper?: number,
): () => Promise<number> {
  const { list, forget } = processTable.track(group, mark);
  const isInTree = (entry: ProcessEntry) =>
    entry.group === group || entry.marks.some(({ name }) => name === mark.name);
  return () => endAll(list, isInTree, wrapper).finally(forget);
}

/**
 * Ends what an earlier proctor started for `owner` and left behind. Resolves to the number of
 * processes.
 */
export function endOrphans(owner: string): Promise<number> {
  return endAll(
    () => processTable.list(false),
    (entry) => entry.marks.some((mark) => belongsTo(mark, owner)),
  );
}

async function endAll(
  list: () => ProcessEntry[],
  isRoot: (entry: ProcessEntry) => boolean,
  wrapper?: number,
): Promise<number> {
  // Signalled processes are remembered between scans, because a child with a cleared environment
  // cannot be recognised once its parent has gone.
  const signalled = new Set<string>();
  const identity = (entry: ProcessEntry) => `${entry.pid} ${entry.started}`;
  const began = performance.now();
  for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
    const all = list().filter((entry) => entry.pid !== process.pid);
    const targets = withDescendants(
      all,
      (entry) => isRoot(entry) || signalled.has(identity(entry)),
    );
    const elapsed = performance.now() - began;
    if (targets.length === 0 || elapsed > GIVE_UP_MS) return signalled.size;
    for (const entry of targets) {
      if (elapsed > GRACE_MS) sendSignal(entry.pid, "SIGKILL");
      else if (!signalled.has(identity(entry)) && entry.pid !== wrapper)
        sendSignal(entry.pid, "SIGTERM");
      signalled.add(identity(entry));
    }
    await sleep(pause);
  }
}

function withDescendants(
  all: ProcessEntry[],
  isRoot: (entry: ProcessEntry) => boolean,
): ProcessEntry[] {
  const found = new Set(all.filter(isRoot));
  for (const { pid } of found) {
    for (const entry of all) if (entry.parent === pid || entry.group === pid) found.add(entry);
  }
  return [...found];
}

/** Signals a process, or a process group if `pid` is negative. Never throws. */
export function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    // ESRCH means that the process has already ended.
    if (codeOf(error) !== "ESRCH") logIgnored(`sending ${name} to process ${pid}`, error);
  }
}
