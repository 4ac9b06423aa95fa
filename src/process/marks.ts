import { randomBytes } from "node:crypto";
import { constants, openSync, readlinkSync, unlinkSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { logIgnored } from "../debug.ts";

const PREFIX = "PROCTOR_MARK_";

/**
 * An environment variable that every descendant of a process inherits, so that it can be found even
 * after leaving its process group. Each mark has its own name, so that marks nest when proctor runs
 * under proctor.
 */
export interface ProcessMark {
  name: string;
  /** The store and run that the process belongs to, as a path such as `STORE/RUN`. */
  owner: string;
}

export function newMark(owner: string): ProcessMark {
  return { name: PREFIX + randomBytes(8).toString("hex").toUpperCase(), owner };
}

const MARK = new RegExp(`(${PREFIX}[0-9A-F]{16})=([\\w/-]+)`, "g");

/** The marks in a process's environment, however its entries are separated. */
export function marksIn(environment: string): ProcessMark[] {
  return [...environment.matchAll(MARK)].map(([, name = "", owner = ""]) => ({ name, owner }));
}

/**
 * Some daemons, Redis among them, overwrite their environment. So on Linux a process also inherits
 * this descriptor, of a deleted file that is named after its mark. Shells and Node leave such a high
 * one open in their children.
 */
export const MARK_DESCRIPTOR = 63;

/** A file in memory is quicker to make, and can be made when the disk is full. */
const MARK_FOLDERS = ["/dev/shm", os.tmpdir()];

/** Opens the file for `MARK_DESCRIPTOR`. Null if there can be none. */
export function openMarkFile({ name, owner }: ProcessMark): number | null {
  if (process.platform !== "linux") return null;
  for (const folder of MARK_FOLDERS) {
    const file = path.join(folder, `${name}=${owner.replaceAll("/", "+")}`);
    try {
      const descriptor = openSync(file, constants.O_CREAT | constants.O_EXCL, 0o600);
      unlinkSync(file);
      return descriptor;
    } catch (error) {
      logIgnored("making the file that marks a process", error);
    }
  }
  return null;
}

/** The mark that a Linux process holds in `MARK_DESCRIPTOR`, if any. */
export function marksHeldOpenBy(pid: number): ProcessMark[] {
  try {
    const file = readlinkSync(`/proc/${pid}/fd/${MARK_DESCRIPTOR}`);
    return marksIn(path.basename(file).replaceAll("+", "/"));
  } catch {
    return []; // Expected: the descriptor is not open, or the process is another user's.
  }
}

export function belongsTo(mark: ProcessMark, owner: string): boolean {
  return mark.owner === owner || mark.owner.startsWith(`${owner}/`);
}
