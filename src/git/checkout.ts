// Reads the state of the user's own checkout, to tell whether its branch can be moved.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import path from "node:path";
import type { Change } from "../rules/verification.ts";
import { type Repository, resolveCommit } from "./repository.ts";

/** The files and folders by which git marks an unfinished operation, and that operation. */
const OPERATIONS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

const SUBMODULE = "160000";

export interface Checkout {
  /** The git folder of this checkout alone, which holds its HEAD and its index. */
  folder: string;
  /** The full name of its branch. Null if HEAD is detached. */
  ref: string | null;
  /** Null on a branch that has no commit yet. */
  head: string | null;
  /** The git command, such as `rebase`, that has stopped there and waits to be continued. */
  operation: string | null;
}

export async function readCheckout(repository: Repository): Promise<Checkout> {
  const { git } = repository;
  const [folder, ref, head] = await Promise.all([
    git.text(["rev-parse", "--absolute-git-dir"]),
    git.text(["symbolic-ref", "--quiet", "HEAD"], { allow: [1] }),
    resolveCommit(repository, "HEAD"),
  ]);
  const [, operation = null] =
    Object.entries(OPERATIONS).find(([name]) => existsSync(path.join(folder, name))) ?? [];
  return { folder, ref: ref || null, head, operation };
}

/**
 * The paths whose uncommitted content would be lost if `changes` were checked out, ignored files
 * among them. A file with an unresolved conflict always counts, since git will not merge past it.
 */
export async function editsInTheWay(
  { git, root }: Repository,
  changes: Change[],
): Promise<string[]> {
  const touched = new Set(changes.map((change) => change.path));
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "-uno",
    "--ignore-submodules=dirty",
  ];
  const edited = (await git.list(status)).flatMap((entry) => {
    const file = entry.slice(3);
    return touched.has(file) || /^(U.|.U|AA|DD)/.test(entry) ? file : [];
  });

  // Where names are not case-sensitive, a file that is renamed by case is found under its new name.
  const removed = new Set(changes.flatMap(({ path, after }) => (after ? [] : path.toLowerCase())));
  const untracked = changes
    .filter(({ before, after }) => !before && after?.mode !== SUBMODULE)
    .flatMap((change) => filesAt(root, change.path))
    .filter((file) => !removed.has(file.toLowerCase()));
  return [...new Set([...edited, ...untracked])].sort();
}

/** The files that keep a new one from being made at `file`: on its path, in its place, or in it. */
function filesAt(root: string, file: string): string[] {
  let reached = "";
  for (const name of file.split("/")) {
    reached = path.join(reached, name);
    const stats = lstatSync(path.join(root, reached), { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isDirectory()) return [reached];
  }
  return readdirSync(path.join(root, file)).flatMap((name) => filesAt(root, `${file}/${name}`));
}
