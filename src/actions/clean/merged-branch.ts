// `proctor clean` deletes the branch of a completed run whose work has been merged.
import { existsSync } from "node:fs";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { placementOf } from "../../git/placement.ts";
import { withRepository } from "../../git/repository.ts";
import type { Journal } from "../../store/journal.ts";
import type { Cleaner } from "./cleaner.ts";

export async function dropMergedBranch(cleaner: Cleaner, journal: Journal): Promise<void> {
  const { store, dryRun } = cleaner;
  const { state, seq } = journal;
  // A replaced run's branch belongs to the newer run, and a branch that was there first to the user.
  if (cleaner.isReplaced(state) || store.originOf(state) === "branch") return;
  if (state.ending?.state !== "completed" || !existsSync(state.root)) return;
  try {
    await withRepository(state.root, process.env, (repository) => {
      if (repository.gitDir !== store.repositoryOf(state)) return;
      const branch = new Branch(repository, state.branch);
      if (branch.read() !== state.tip) return;
      const { mergedInto } = placementOf(repository.git, state);
      if (!mergedInto) return;
      const what = `the branch ${branch.name} in ${state.root}, which was merged into ${mergedInto}`;
      if (branch.isCheckedOut()) return cleaner.say(`Kept ${what}: it is checked out.`);
      // A run needs the store's lock in order to start, so none can begin on the branch meanwhile.
      const isDeleted = store.atomically(() => {
        journal.refresh();
        if (journal.seq !== seq || store.isReplaced(state)) return false;
        if (dryRun) return true;
        // After a squash or a rebase, only this ref keeps the commits that `log` and `audit` read.
        branch.keep(state.tip, "old");
        branch.delete(state.tip);
        return true;
      });
      if (isDeleted) cleaner.report("Deleted", "delete", what);
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    cleaner.say(`Left the branch of ${cleaner.nameOf(state)}. ${error.message}`);
  }
}
