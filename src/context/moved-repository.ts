// The store identifies a repository by its path. This file recognises one that has been moved,
// renamed or cloned again.
import { existsSync } from "node:fs";
import path from "node:path";
import { Branch } from "../git/branch.ts";
import type { Repository } from "../git/repository.ts";
import type { RunState } from "../rules/state.ts";
import type { Store } from "../store/store.ts";

/**
 * If this repository has no runs, takes over those of a vanished repository whose commits it holds.
 */
export async function adoptMovedRuns(store: Store, repository: Repository): Promise<void> {
  if (store.runsOf(repository.gitDir).length > 0) return;
  for (const former of store
    .repositories()
    .filter((gitDir) => !existsSync(path.join(gitDir, "HEAD")))) {
    for (const run of store.runsOf(former)) {
      if (!(await repository.objects.info(store.firstBaseOf(run)))) continue;
      const [journal] = store.readableJournals([run]);
      if (journal && (await holdsRun(repository, journal.state)))
        return store.relocate(former, repository);
    }
  }
}

async function holdsRun(
  repository: Repository,
  { id, branch, base, tip }: RunState,
): Promise<boolean> {
  if (new Branch(repository, branch).read() === tip) return true;
  const search = [
    "-1",
    "-F",
    `--grep=Proctor-Run: ${id}`,
    "--ignore-missing",
    "--branches",
    "--remotes",
    `^${base}`,
  ];
  return (await repository.git.text(["rev-list", ...search, "--"])) !== "";
}
