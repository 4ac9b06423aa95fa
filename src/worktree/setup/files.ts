// File operations for set-up, which must be safe in a folder that an agent has altered.
import { constants, lstatSync, mkdirSync, realpathSync, rmSync, type Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import { runUtility } from "../../process/utility.ts";
import { removeFolder } from "../remove.ts";

/**
 * The system's `cp` is several times faster than Node's, and shares blocks where the file system
 * can.
 */
const CP_FLAGS = process.platform === "darwin" ? ["-a", "-c"] : ["-a", "--reflink=auto"];

/** From this size, a file is worth a process or a stream of its own. */
export const LARGE_FILE_BYTES = 2 ** 20;

export function lstatIfExists(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined; // One of its folders is a file, or may not be entered.
  }
}

/** Copies a file, link or folder to a path that is free. Nothing is shared with the original. */
export async function copy(from: string, to: string): Promise<void> {
  const stats = lstatIfExists(from);
  if (stats && (stats.isDirectory() || stats.size >= LARGE_FILE_BYTES)) {
    try {
      await runUtility("cp", [...CP_FLAGS, from, to]);
      return;
    } catch (error) {
      // This system's `cp` may lack a flag. If the cause is another, Node's copy will report it.
      logIgnored("copying with cp", error);
      await remove(to);
    }
  }
  const mode = constants.COPYFILE_FICLONE;
  await fs.cp(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode,
  });
}

/** Removes a file, link or folder, even if parts of it are read-only. */
export async function remove(file: string): Promise<void> {
  await fs.rm(file, { recursive: true, force: true }).catch((error) => {
    logIgnored("removing a path, before retrying with write permission", error);
    return removeFolder(file);
  });
}

/** The folders that lead to `relative`, outermost first. */
export function ancestors(relative: string): string[] {
  const names = relative.split("/");
  return names.slice(1).map((_, index) => names.slice(0, index + 1).join("/"));
}

/**
 * Makes each parent of `relative` a real folder, so that nothing is written through a link. Returns
 * the full path.
 */
export function makeParentFolders(folder: string, relative: string): string {
  for (const ancestor of ancestors(relative)) {
    const file = path.join(folder, ancestor);
    if (lstatIfExists(file)?.isDirectory()) continue;
    rmSync(file, { force: true });
    mkdirSync(file);
  }
  return path.join(folder, relative);
}

/** Puts a copy of `from` at `relative` in `folder`, in place of whatever is there. */
export async function replaceWithCopy(
  from: string,
  folder: string,
  relative: string,
): Promise<void> {
  const to = makeParentFolders(folder, relative);
  await remove(to);
  await copy(from, to);
}

/** Calls `work` with copies of the `files` of `root` in `folder`, and then removes them. */
export async function withCopies<T>(
  root: string,
  files: string[],
  folder: string,
  work: () => Promise<T>,
): Promise<T> {
  try {
    for (const file of files)
      await replaceWithCopy(realpathSync(path.join(root, file)), folder, file);
    return await work();
  } finally {
    // The work may have removed the whole folder, or put a link in its place.
    if (files.length > 0 && lstatIfExists(folder)?.isDirectory())
      for (const file of files) await remove(makeParentFolders(folder, file));
  }
}
