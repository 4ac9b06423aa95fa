import { writeFileSync } from "node:fs";
import path from "node:path";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { innerTemplate } from "../worktree/inner-repository.ts";
import { removeFolder } from "../worktree/remove.ts";
import { Worktree } from "../worktree/worktree.ts";

/**
 * Throws unless git can read a new file in a clean checkout of `start`. This tells a git that fails
 * on anything from one that fails on what an agent left in `worktree`.
 */
export async function requireWorkingGit(
  repository: Repository,
  worktree: Worktree,
  start: string,
): Promise<void> {
  const probe = new Worktree(repository, path.join(worktree.folder, "probe"), "agent");
  try {
    await probe.reset(start, start, await innerTemplate(repository));
    writeFileSync(path.join(probe.paths.path, "proctor-probe"), worktree.folder);
    const { leftOut } = await probe.snapshot(start);
    if (leftOut.some(({ path, cause }) => path === "proctor-probe" && cause === "unstorable"))
      throw new GitError("git add fails even on a plain file");
  } finally {
    await removeFolder(probe.folder);
  }
}
