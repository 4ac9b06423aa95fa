// Lists processes with `ps`, on systems that have no /proc.
import { marksIn } from "../marks.ts";
import { runUtilitySync } from "../utility.ts";
import { recordGroup, withRecordedMarks } from "./group-records.ts";
import type { ProcessEntry, ProcessTable } from "./types.ts";

const COLUMNS = "pid=,ppid=,pgid=,state=,lstart=,command=";
/** One live process. The state `Z` marks one that has ended. */
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.{24})(.*)$/gm;

/** `environmentFlag` makes this system's `ps` print each environment after the command. */
export function psTable(environmentFlag: string): ProcessTable {
  function query(selection: string[]): ProcessEntry[] {
    const args = [environmentFlag, "-ww", ...selection, "-o", COLUMNS];
    const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
    const { stdout } = runUtilitySync("ps", args, { encoding: "latin1", env, maxBuffer: 2 ** 28 });
    return [...(stdout ?? "").matchAll(ROW)].map(([, pid, parent, group, started, command]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: started ?? "",
      marks: marksIn(command ?? ""),
    }));
  }
  const find = (pid: number) => withRecordedMarks(query(["-p", String(pid)]))[0] ?? null;
  const list = () => withRecordedMarks(query(["-A"]));
  return {
    find,
    list,
    track(pid, mark) {
      const leader = find(pid);
      return { list, forget: leader ? recordGroup(leader, mark) : () => {} };
    },
  };
}
