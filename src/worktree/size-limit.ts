// Keeps git from reading a tracked file that has grown past the limit on a change. Finding the edited
// files takes a pass over the whole worktree, so that is done only if adding them turns out slow.
import { randomUUID } from "node:crypto";
import { linkSync, renameSync, rmSync } from "node:fs";
import { unlink } from "node:fs/promises";
import path from "node:path";
import { ignoring } from "../debug.ts";
import { settlesWithin } from "../process/deadline.ts";
import { MAX_CHANGED_BYTES } from "../rules/ignored.ts";
import { lstatIfExists } from "./setup/files.ts";
import type { Worktree } from "./worktree.ts";

/** A `git add` that ends within this time cannot have hashed `MAX_CHANGED_BYTES`. */
const SURELY_SMALL_MS = 200;

/**
 * Runs `add`, which fills the worktree's index. If the edits and the `newBytes` of new files may be
 * too large together, this stops it, puts the index back and resolves to null.
 */
export async function unlessTooLarge<T>(
  worktree: Worktree,
  newBytes: number,
  add: (signal: AbortSignal) => Promise<T>,
): Promise<T | null> {
  const { index } = worktree;
  // Git replaces an index and never writes into it, so a link keeps the old one.
  const oldIndex = `${index}-${randomUUID()}`;
  linkSync(index, oldIndex);
  const stop = new AbortController();
  const adding = add(stop.signal);
  const isSmall =
    (await settlesWithin(adding, SURELY_SMALL_MS)) ||
    newBytes + (await editedBytes(worktree, oldIndex)) <= MAX_CHANGED_BYTES;
  if (isSmall) {
    void unlink(oldIndex).catch(ignoring("removing an old index"));
    return adding;
  }

  stop.abort();
  await Promise.allSettled([adding]);
  rmSync(`${index}.lock`, { force: true });
  renameSync(oldIndex, index);
  return null;
}

/** The size of the tracked files that may differ from `index`. Infinite if git cannot list them. */
async function editedBytes(worktree: Worktree, index: string): Promise<number> {
  const files = await worktree.touchedFiles(index).catch(ignoring("listing edited files"));
  const sizeOf = (file: string) => lstatIfExists(path.join(worktree.paths.path, file))?.size ?? 0;
  return files ? files.reduce((sum, file) => sum + sizeOf(file), 0) : Infinity;
}
