// What the machine has left of disk space and file descriptors.
import { readFileSync, statfsSync } from "node:fs";
import { logIgnored } from "../debug.ts";
import { MachineFault } from "../errors.ts";

/** With less than this free, a disk counts as full. A failed write can leave a few blocks. */
const FULL_BELOW_BYTES = 256 * 1024;
/** The descriptors that a run needs for itself, and for one agent with its checks and its git. */
const OWN_DESCRIPTORS = 48;
const DESCRIPTORS_PER_JOB = 20;

export function isDiskFull(folder: string): boolean {
  try {
    const { bavail, bsize, blocks, ffree, files } = statfsSync(folder);
    // Some file systems report no size, or no count of inodes.
    return (blocks > 0 && bavail * bsize < FULL_BELOW_BYTES) || (files > 0 && ffree === 0);
  } catch (error) {
    logIgnored("measuring free disk space", error);
    return false;
  }
}

/** Throws if the disk under any of `folders` is full. */
export function requireDiskSpace(folders: string[]): void {
  const full = folders.find(isDiskFull);
  if (full)
    throw new MachineFault(
      `The disk is full at ${full}; free some space, then run the same command again.`,
    );
}

/** How many jobs fit in this process's limit on open files. Only Linux says what that is. */
export function jobsThatFit(): number {
  try {
    const limit = readFileSync("/proc/self/limits", "utf8").match(/^Max open files +(\d+)/m)?.[1];
    if (limit)
      return Math.max(1, Math.floor((Number(limit) - OWN_DESCRIPTORS) / DESCRIPTORS_PER_JOB));
  } catch (error) {
    logIgnored("reading the limit on open files", error);
  }
  return Infinity;
}
