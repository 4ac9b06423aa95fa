// Undoes a checkout that git began and did not finish. Git replaces the files one by one, then the
// index, and last the branch, so a kill can leave any mixture of the two commits.
import { lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { codeOf } from "../errors.ts";
import type { Change, Entry } from "../rules/verification.ts";
import type { Repository } from "./repository.ts";

/** A write that is cut short ends at a multiple of this many bytes. */
const PAGE = 4096;

/**
 * Puts each changed path back as it was `before`, in the index and on disk. A file that holds
 * anything but what git was writing has been edited since, and is left as it is.
 */
export async function undoCheckout(repository: Repository, changes: Change[]): Promise<void> {
  const { git, root } = repository;
  const written = await holdingNewVersion(repository, changes);
  const undone: Change[] = [];
  for (const change of changes) {
    const stats = statsOf(path.join(root, change.path));
    if (stats && !stats.isDirectory()) {
      const isTorn =
        stats.isFile() && stats.size % PAGE === 0 && (await isCutShort(repository, change));
      if (!isTorn && !written.has(change.path)) continue;
      rmSync(path.join(root, change.path));
    }
    undone.push(change);
  }

  // A sparse checkout marks the files that it leaves out, and a new index entry loses that mark.
  const entries = await git.list(["ls-files", "-t", "-z"]);
  const leftOut = new Set(entries.flatMap((entry) => (entry[0] === "S" ? entry.slice(2) : [])));
  const restored = undone.flatMap((change) => (change.before ? change.path : []));
  const paths = (wanted: (file: string) => boolean) => ({
    input: restored.flatMap((file) => (wanted(file) ? `${file}\0` : [])).join(""),
  });
  // `--index-info` drops any entry that is in the way, as where a file has become a folder.
  await git.run(["update-index", "-z", "--index-info"], { input: indexInfo(undone, "before") });
  await git.run(
    ["update-index", "--skip-worktree", "-z", "--stdin"],
    paths((file) => leftOut.has(file)),
  );
  await git.run(
    ["checkout-index", "--force", "--index", "-z", "--stdin"],
    paths((file) => !leftOut.has(file) && isVacant(path.join(root, file))),
  );
}

/** The paths that hold their `after` version on disk, with line endings and filters allowed for. */
async function holdingNewVersion({ git }: Repository, changes: Change[]): Promise<Set<string>> {
  const kept = changes.filter(({ after }) => after);
  const folder = await mkdtemp(path.join(os.tmpdir(), "proctor-index-"));
  const env = { GIT_INDEX_FILE: path.join(folder, "index") };
  try {
    await git.run(["update-index", "-z", "--index-info"], { env, input: indexInfo(kept, "after") });
    await git.run(["update-index", "-q", "--refresh"], { env, allow: [1] });
    const different = new Set(await git.list(["diff-files", "--name-only", "-z"], { env }));
    return new Set(kept.map((change) => change.path).filter((file) => !different.has(file)));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Whether a file holds only the start of one of its versions. Undoing can be cut short too. */
async function isCutShort({ root, objects }: Repository, change: Change): Promise<boolean> {
  const start = readFileSync(path.join(root, change.path));
  if (start.length === 0) return true;
  for (const entry of [change.after, change.before]) {
    const whole = entry && (await objects.text(entry.id));
    // The cut may fall inside a character, which then reads as a replacement character.
    if (whole?.startsWith(start.toString().replace(/\uFFFD$/, ""))) return true;
  }
  return false;
}

function indexInfo(changes: Change[], side: "before" | "after"): string {
  return changes
    .map((change) => {
      const { length } = ((change.before ?? change.after) as Entry).id;
      const { mode, id } = change[side] ?? { mode: "0", id: "0".repeat(length) };
      return `${mode} ${id}\t${change.path}\0`;
    })
    .join("");
}

/** Whether a file can be written at `file` without replacing any other. */
function isVacant(file: string): boolean {
  const stats = statsOf(file);
  if (stats) return stats.isDirectory() && holdsNoFile(file);
  const parent = statsOf(path.dirname(file));
  return parent ? parent.isDirectory() : isVacant(path.dirname(file));
}

function holdsNoFile(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).every(
    (entry) => entry.isDirectory() && holdsNoFile(path.join(folder, entry.name)),
  );
}

function statsOf(file: string) {
  try {
    return lstatSync(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
