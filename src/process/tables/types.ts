import type { ProcessMark } from "../marks.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** When the process started. With the pid, this identifies one process, across reboots too. */
  started: string;
  marks: ProcessMark[];
}

export interface ProcessTable {
  find(pid: number): ProcessEntry | null;
  /** Lists live processes. With `youngOnly`, processes older than proctor's own may be left out. */
  list(youngOnly: boolean): ProcessEntry[];
  /** Call this right after spawning `pid` with `mark`, as the leader of a new process group. */
  track(pid: number, mark: ProcessMark): TrackedGroup;
}

interface TrackedGroup {
  /** As `ProcessTable.list`, but processes older than the group's leader may be left out. */
  list(): ProcessEntry[];
  /** Call this once the group has ended. */
  forget(): void;
}
