// Merges commits in git's object store, with no checkout.
import type { Work } from "../rules/facts.ts";
import { scratchCommit } from "./commits.ts";
import { GitError } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Merge {
  /** The merged tree. Its files hold conflict markers unless `conflicts` is empty. */
  tree: string;
  conflicts: string[];
}

/** Applies `work` on top of the commit `onto`, with no checkout. */
export async function applyWork(repository: Repository, work: Work, onto: string): Promise<Merge> {
  const { objects } = repository;
  if (work.base === onto) return { tree: (await objects.commit(work.commit)).tree, conflicts: [] };
  // Git before 2.40 has no flag to choose the merge base. A copy of `onto` whose parent is the
  // work's base has the same effect.
  const rebased = await scratchCommit(
    repository,
    (await objects.commit(onto)).tree,
    work.base,
    "Merge base",
  );
  return mergeCommits(repository, rebased, work.commit);
}

export async function mergeCommits(
  { git }: Repository,
  ours: string,
  theirs: string,
): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const { status, stdout } = await git.run(args, { allow: [1] });
  const [tree, ...conflicts] = stdout.split("\0").filter(Boolean);
  // Status 1 also means a bad argument, and some conflicts, such as a split folder, name no file.
  if (!tree) throw new GitError(`git could not merge ${theirs} into ${ours}.`);
  return {
    tree,
    conflicts: status === 1 && conflicts.length === 0 ? ["(a renamed folder)"] : conflicts,
  };
}
