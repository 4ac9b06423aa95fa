// Reads an agent's work in a sparse worktree, where a missing file need not be a deleted one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import { PATTERNS_FILE, skippedIn, WITH_SPARSE_CHECKOUT } from "../git/sparse.ts";
import { lstatIfExists } from "./setup/files.ts";
import type { Worktree } from "./worktree.ts";

/**
 * A copy of a sparse worktree's index as it was handed out. It says which files were left out, even
 * after a crash, and whatever the user's checkout has become since.
 */
export const sparseIndexOf = ({ folder }: Pick<Worktree, "folder">) =>
  path.join(folder, "sparse-index");

/** Lies in the worktree's own `.git`, so that it is cleared with it. */
const DELETED_LIST = ".git/proctor-deleted";

/** Records the deletions of an agent that works elsewhere, and so cannot widen the worktree. */
export function recordDeletions(worktreePath: string, files: string[]): void {
  writeFileSync(path.join(worktreePath, DELETED_LIST), files.join("\0"));
}

function recordedDeletions({ paths }: Worktree): Set<string> {
  const list = path.join(paths.path, DELETED_LIST);
  return new Set(lstatIfExists(list)?.isFile() ? readFileSync(list, "utf8").split("\0") : []);
}

/**
 * Gives the skip-worktree bit to the files that were left out of `worktree`, except those that its
 * agent has written or deleted. Does nothing unless the worktree is sparse.
 */
export async function markLeftOut(repository: Repository, worktree: Worktree): Promise<void> {
  if (!existsSync(sparseIndexOf(worktree))) return;
  const leftOut = await skippedInIndex(repository, worktree, sparseIndexOf(worktree));
  const stillLeftOut = await leftOutByAgent(repository, worktree);
  const deleted = recordedDeletions(worktree);
  const isKept = (file: string) => !deleted.has(file) && (stillLeftOut?.has(file) ?? true);
  const update = (flag: string, files: string[]) =>
    worktree.git(["update-index", flag, "-z", "--stdin"], { input: files.map(withNul).join("") });
  await update("--skip-worktree", leftOut.filter(isKept));
  await update(
    "--no-skip-worktree",
    leftOut.filter((file) => !isKept(file)),
  );
  await worktree.git([...WITH_SPARSE_CHECKOUT, "update-index", "--force-write-index"]);
}

const withNul = (file: string) => `${file}\0`;

/**
 * The files that git inside the worktree leaves out. An agent deletes another by widening the
 * patterns first, or with `git rm --sparse`. Null if that repository or its index may have been made
 * anew, since every file that was left out would then look deleted.
 */
async function leftOutByAgent(
  repository: Repository,
  worktree: Worktree,
): Promise<Set<string> | null> {
  const inner = (name: string) => path.join(worktree.paths.path, ".git", name);
  const isFile = (name: string) => lstatIfExists(inner(name))?.isFile();
  if (!repository.sparse || !isFile(PATTERNS_FILE) || !isFile("index")) return null;
  const skipped = await skippedInIndex(repository, worktree, inner("index")).catch(
    ignoring("reading the index of a worktree's own repository"),
  );
  if (!skipped) return null;
  const wasWidened =
    isFile("config.worktree") ||
    readFileSync(inner(PATTERNS_FILE), "utf8") !== repository.sparse.patterns;
  return wasWidened || skipped.length > 0 ? new Set(skipped) : null;
}

async function skippedInIndex({ git, gitDir }: Repository, { paths }: Worktree, index: string) {
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: paths.path, GIT_INDEX_FILE: index };
  return skippedIn((await git.run(["ls-files", "-z", "-t"], { cwd: paths.path, env })).stdout);
}
