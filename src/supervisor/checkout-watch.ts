import { existsSync, fstatSync, lstatSync, type Stats } from "node:fs";
import path from "node:path";
import { isAgentFile } from "../agents/cli/owner/files.ts";
import { CONFIG_FILE } from "../config/settings.ts";
import { logIgnored } from "../debug.ts";
import { type Repository, resolveCommit } from "../git/repository.ts";
import type { RunState } from "../rules/state.ts";
import { few } from "../text/clip.ts";

/**
 * The files in the user's checkout that differ from its HEAD, each with a stamp that changes when
 * it does, and whether agents are given a copy of it.
 */
type UncommittedFiles = Map<string, { stamp: string; isCopied: boolean }>;

/**
 * Leaves out what is proctor's business: `proctor.toml`, a file that its output has been sent to,
 * and `ownPaths`, such as the plan, which the run reads from the checkout.
 */
export async function uncommittedFiles(
  { git, root }: Repository,
  ...ownPaths: string[]
): Promise<UncommittedFiles> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  const entries = await git.list([...args, "--", ...excluding(root, ownPaths)]);
  const outputs = [1, 2].map((fd) => fstatSync(fd));
  const files: UncommittedFiles = new Map();
  for (const entry of entries) {
    const file = entry.slice(3);
    const stats = statsOf(path.join(root, file));
    if (outputs.some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino)) continue;
    const isCopied = entry.startsWith("??") && isAgentFile(file);
    files.set(file, { stamp: `${stats?.size} ${stats?.mtimeMs}`, isCopied });
  }
  return files;
}

function excluding(root: string, ownPaths: string[]): string[] {
  return [CONFIG_FILE, ...ownPaths]
    .map((file) => path.resolve(root, file))
    .filter((file) => file.startsWith(root + path.sep))
    .map((file) => `:(exclude,literal)${file}`);
}

function statsOf(file: string): Stats | null {
  try {
    return lstatSync(file);
  } catch (error) {
    logIgnored(`looking at ${file}`, error); // A deleted file is listed too.
    return null;
  }
}

export function uncommittedWarning(files: UncommittedFiles): string[] {
  const unseen = [...files].flatMap(([file, { isCopied }]) => (isCopied ? [] : file));
  if (unseen.length === 0) return [];
  return [`The run will not see your uncommitted changes to ${few(unseen).join(", ")}.`];
}

/**
 * Records the state of the user's checkout, in order to warn later if an agent has written to it.
 */
export async function watchCheckout(repository: Repository, ...ownPaths: string[]) {
  const look = () =>
    Promise.all([uncommittedFiles(repository, ...ownPaths), resolveCommit(repository, "HEAD")]);
  const [before, head] = await look();

  const strayEditWarning = async (state: RunState): Promise<string[]> => {
    const [after, newHead] = await look();
    const diff = ["diff-tree", "-r", "-z", "--name-only", `${head}`, `${newHead}`, "--"];
    const moved = head && newHead && head !== newHead && !isRunsCommit(state, newHead);
    const committed = moved
      ? await repository.git.list([...diff, ...excluding(repository.root, ownPaths)])
      : [];
    const edited = [...before.keys(), ...after.keys()].filter(
      (file) => before.get(file)?.stamp !== after.get(file)?.stamp,
    );
    const files = [...new Set([...edited, ...committed])];
    if (files.length === 0) return [];
    const advice =
      "If that was not you, an agent wrote outside its worktree, which --sandbox prevents.";
    return [`Your checkout changed while the run was up: ${few(files, 10).join(", ")}. ${advice}`];
  };
  return { uncommitted: before, strayEditWarning };
}

/**
 * Whether `file` is as it is only because a person has checked out the run's work to try it. The
 * run's branch may hold an older plan than theirs, which must not count as an edit.
 */
export function isRunsOwnCopy({ git, root }: Repository, state: RunState, file: string): boolean {
  if (path.isAbsolute(file)) return false;
  const ask = (...args: string[]) => git.runSync(args, { allow: [1, 128] });
  const committed = ask("rev-parse", "--verify", "--quiet", `${state.tip}:${file}`);
  if (!committed || committed !== ask("hash-object", "--", file)) return false;
  // Git writes the files before it moves HEAD, and holds this lock meanwhile.
  if (existsSync(path.resolve(root, ask("rev-parse", "--git-path", "index.lock")))) return true;
  const branch = ask("symbolic-ref", "--quiet", "HEAD");
  if (branch) return branch === `refs/heads/${state.branch}`;
  return isRunsCommit(state, ask("rev-parse", "HEAD"));
}

function isRunsCommit({ tip, landings }: RunState, commit: string): boolean {
  return commit === tip || landings.some((landing) => landing.commit === commit);
}
