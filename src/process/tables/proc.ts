// Lists processes on Linux, from /proc.
import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { isHelper } from "../helpers.ts";
import { marksHeldOpenBy, marksIn } from "../marks.ts";
import type { ProcessEntry, ProcessTable } from "./types.ts";

/**
 * How often one scan lists /proc at most, since a busy machine may never stop starting processes.
 */
const MAX_LISTINGS = 32;
/** How long to wait for a process to finish an exec. */
const EXEC_MS = 100;

/** Blocks the whole thread, so it is only for brief waits in code that cannot await. */
function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

export function procTable(): ProcessTable {
  // Files in /proc report a size of 0, so `readFileSync` would allocate 64 kB for each. One buffer
  // serves them all.
  const buffer = Buffer.alloc(64 * 1024);
  const read = (file: string) => {
    let [text, fd] = ["", -1];
    try {
      fd = openSync(`/proc/${file}`, "r");
      for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer))
        text += buffer.toString("latin1", 0, size);
    } catch {
      // Expected: the process has just ended, or belongs to another user.
    }
    if (fd >= 0) closeSync(fd);
    return text;
  };
  const boot = read("sys/kernel/random/boot_id").trim();
  const listPids = () => readdirSync("/proc").map(Number).filter(Number.isInteger);

  function statOf(pid: number) {
    const stat = read(`${pid}/stat`);
    // The program's name comes first, in brackets, and may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const field = (numberInManual: number) => Number(fields[numberInManual - 3]);
    return {
      hasEnded: !stat || fields[0] === "Z",
      parent: field(4),
      group: field(5),
      ticks: field(22),
      isLoading: field(23) > 0 && field(26) === 0,
      hasEnvironment: field(51) > field(50),
    };
  }

  const own = statOf(process.pid);
  // Whether /proc shows that a process is in the middle of an exec. Some kernels hide code
  // addresses, and then every process seems to be, even proctor's own.
  const showsLoading = !own.isLoading;

  /**
   * A process's environment. The file is empty in the middle of an exec, which would hide the marks
   * of a daemon that is just starting, so the read is retried.
   */
  function environmentOf(pid: number): string {
    for (let waitedMs = 0; ; waitedMs++) {
      const text = read(`${pid}/environ`);
      if (text || !showsLoading || waitedMs === EXEC_MS) return text;
      const { isLoading, hasEnvironment } = statOf(pid);
      if (!isLoading && !hasEnvironment) return text;
      sleepSync(1);
    }
  }

  function find(
    pid: number,
    { hasEnded, parent, group, ticks } = statOf(pid),
  ): ProcessEntry | null {
    if (hasEnded) return null;
    const inherited = marksIn(environmentOf(pid));
    const marks = inherited.length > 0 ? inherited : marksHeldOpenBy(pid);
    return { pid, parent, group, started: `${ticks}@${boot}`, marks };
  }

  // Pids of processes older than proctor, which it cannot have started. Every check ends with a
  // scan, and skipping these saves hundreds of reads on a desktop.
  let older = new Set<number>();

  /** The live processes that started at or after `sinceTicks`. Only their environments are read. */
  function listFrom(sinceTicks: number, isSkipped = (_pid: number) => false): ProcessEntry[] {
    let unread = listPids();
    older = new Set(unread.filter((pid) => older.has(pid)));
    const seen = new Set<number>();
    const entries: ProcessEntry[] = [];
    for (let round = 0; unread.length > 0 && round < MAX_LISTINGS; round++) {
      let mayHaveMissed = false;
      for (const pid of unread) {
        seen.add(pid);
        if (isSkipped(pid) || (sinceTicks >= own.ticks && older.has(pid))) continue;
        const stat = statOf(pid);
        if (stat.ticks < own.ticks) older.add(pid);
        if (stat.ticks < sinceTicks) continue;
        // A process that is young enough may have started another since the listing, and ended.
        mayHaveMissed = true;
        const entry = find(pid, stat);
        if (entry) entries.push(entry);
      }
      unread = mayHaveMissed ? listPids().filter((pid) => !seen.has(pid)) : [];
    }
    return entries;
  }

  return {
    find: (pid) => find(pid),
    list: (youngOnly) => listFrom(youngOnly ? own.ticks : 0),
    track(pid) {
      const sinceTicks = statOf(pid).ticks || own.ticks;
      return { list: () => listFrom(sinceTicks, isHelper), forget() {} };
    },
  };
}
