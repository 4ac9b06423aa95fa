// Keeps the commits that are being verified safe from `git gc`, until the run ends.
import { deleteRefs, listRefs, setRef } from "../git/branch.ts";
import type { Committer } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";

/** The refs are reused in turn. A commit that loses its ref, and is then pruned, is made again. */
const REFS = 256;

const prefixOf = (run: string) => `refs/proctor/staged/${run}`;

/** As `commit`, and puts each commit under a ref. */
export function keepingCommits(repository: Repository, run: string, commit: Committer): Committer {
  let made = 0;
  return async (...args) => {
    const id = await commit(...args);
    await setRef(repository, `${prefixOf(run)}/${made++ % REFS}`, id);
    return id;
  };
}

export async function releaseCommits(repository: Repository, run: string): Promise<void> {
  await deleteRefs(repository, await listRefs(repository, prefixOf(run)));
}
