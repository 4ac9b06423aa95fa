// `proctor clean`: removes what runs have left behind and no longer need, in every repository.
import { UserError } from "../../errors.ts";
import { Store } from "../../store/store.ts";
import { oneLine } from "../../text/clip.ts";
import { parseDuration } from "../../text/duration.ts";
import { Cleaner } from "./cleaner.ts";
import { clearShared, clearUpAfter } from "./leftovers.ts";
import { dropMergedBranch } from "./merged-branch.ts";
import { clearOpened } from "./opened.ts";
import { prune } from "./prune.ts";

interface CleanRequest {
  dryRun?: boolean;
  /** Also forget the runs that were last used this long ago, such as "90d". */
  olderThan?: string;
  /** Called with a sentence for each thing that is removed or kept. */
  onProgress(line: string): void;
}

/** Resolves to the bytes freed, or to null if there was nothing to clean. */
export async function clean({
  dryRun = false,
  olderThan,
  onProgress,
}: CleanRequest): Promise<number | null> {
  const cutOff = olderThan === undefined ? Number.NEGATIVE_INFINITY : Date.now() - ageIn(olderThan);
  const store = new Store(process.env);
  try {
    const cleaner = new Cleaner(store, dryRun, onProgress);
    for (const run of store.allRuns()) {
      const journal = store.journalOrDamage(run);
      if (journal instanceof Error) {
        cleaner.say(`Left one run alone. ${journal.message}`);
        continue;
      }
      if (journal.isLive()) {
        cleaner.say(`Left ${cleaner.nameOf(journal.state)} alone: it is running.`);
        continue;
      }
      await clearUpAfter(cleaner, journal);
      await clearOpened(cleaner, journal);
      await dropMergedBranch(cleaner, journal);
      if (journal.state.updatedAt < cutOff) await prune(cleaner, journal);
    }
    await clearShared(cleaner);
    return cleaner.freedBytes;
  } finally {
    store.close();
  }
}

/** Parses `--older-than`. Unlike a time limit it sets no timer, so it may exceed 20 days. */
function ageIn(text: string): number {
  const age = parseDuration(text);
  if (age !== null) return age;
  throw new UserError(
    `--older-than must be a duration in days or hours, such as 90d, not "${oneLine(text, 40)}".`,
  );
}
