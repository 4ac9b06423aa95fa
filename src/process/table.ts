// The operating system's list of processes: /proc on Linux, `ps` elsewhere.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readSync } from "node:fs";
import { type Mark, marksIn } from "./marks.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** With the pid, this names one process for good, across reboots too. */
  started: string;
  marks: Mark[];
}

interface ProcessTable {
  find(pid: number): ProcessEntry | null;
  /** Live processes; with `youngOnly`, those older than this one may be left out. */
  list(youngOnly: boolean): ProcessEntry[];
  /** Returns a look at the live processes that start from now on. It gives null once only `list` can tell. */
  watch(): () => ProcessEntry[] | null;
}

const FEW_PIDS = 32;
/** No machine uses up its pids this fast. */
const BEFORE_PIDS_WRAP_MS = 100;

function procTable(): ProcessTable {
  // These files state no size, so `readFileSync` would take 64 kB anew for each of them.
  const buffer = Buffer.alloc(64 * 1024);
  const read = (file: string) => {
    let [text, fd] = ["", -1];
    try {
      fd = openSync(`/proc/${file}`, "r");
      for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer))
        text += buffer.toString("latin1", 0, size);
    } catch {
      // It has just ended, or is another user's.
    }
    if (fd >= 0) closeSync(fd);
    return text;
  };
  const boot = read("sys/kernel/random/boot_id").trim();
  const ticksOf = (entry: ProcessEntry | null) => Number(entry?.started.split("@")[0]);

  function find(pid: number): ProcessEntry | null {
    const stat = read(`${pid}/stat`);
    // The program's name comes first, in brackets, and may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!stat || fields[0] === "Z") return null;
    const started = `${fields[19]}@${boot}`;
    return {
      pid,
      parent: Number(fields[1]),
      group: Number(fields[2]),
      started,
      marks: marksIn(read(`${pid}/environ`)),
    };
  }

  // Every check ends with a scan, so the hundreds of older processes on a desktop are read only once.
  const ownStart = ticksOf(find(process.pid));
  let older = new Set<number>();

  function list(youngOnly: boolean): ProcessEntry[] {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    older = new Set(pids.filter((pid) => older.has(pid)));
    const entries = pids.flatMap((pid) => (youngOnly && older.has(pid) ? [] : (find(pid) ?? [])));
    for (const entry of entries) if (ticksOf(entry) < ownStart) older.add(entry.pid);
    return entries;
  }

  // Linux hands pids out in order, so the processes that started just now can be looked up by number.
  function watch(): () => ProcessEntry[] | null {
    const lastPid = () => Number(read("sys/kernel/ns_last_pid"));
    const [first, began] = [lastPid(), performance.now()];
    return () => {
      const entries: ProcessEntry[] = [];
      // The last pid is read anew, since a process may start another and end before it is looked up.
      for (let pid = first, last = lastPid(); first > 0 && last >= pid && last <= first + FEW_PIDS; last = lastPid()) {
        if (last === pid) return performance.now() - began < BEFORE_PIDS_WRAP_MS ? entries : null;
        while (pid < last) {
          const entry = existsSync(`/proc/${++pid}`) && find(pid);
          if (entry) entries.push(entry);
        }
      }
      return null;
    };
  }
  return { find, list, watch };
}

/** `environmentFlag` makes this system's `ps` print each environment after the command. */
export function psTable(environmentFlag: string): ProcessTable {
  function query(selection: string[]): ProcessEntry[] {
    const args = [environmentFlag, "-ww", ...selection, "-o", "pid=,ppid=,pgid=,state=,lstart=,command="];
    const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
    const { stdout } = spawnSync("ps", args, { encoding: "latin1", env, maxBuffer: 2 ** 28 });
    const rows = (stdout ?? "").matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.{24})(.*)$/gm);
    return [...rows].map(([, pid, parent, group, started = "", command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started,
      marks: marksIn(command),
    }));
  }
  return { find: (pid) => query(["-p", String(pid)])[0] ?? null, list: () => query(["-A"]), watch: () => () => null };
}

export const processTable = process.platform === "linux" ? procTable() : psTable("-E");
