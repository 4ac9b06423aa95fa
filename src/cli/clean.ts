// `proctor clean`: removes what runs have left behind and no longer need, in every repository.
import { UserError } from "../errors.ts";
import { Store } from "../store/store.ts";
import { oneLine } from "../text/clip.ts";
import { parseDuration } from "../text/duration.ts";
import { Broom } from "./clean/broom.ts";
import { clearShared, clearUpAfter } from "./clean/leftovers.ts";
import { prune } from "./clean/prune.ts";

interface Flags {
  dryRun?: boolean;
  olderThan?: string;
}

export async function cleanCommand({ dryRun = false, olderThan }: Flags): Promise<number> {
  const cutOff = olderThan === undefined ? Number.NEGATIVE_INFINITY : Date.now() - ageIn(olderThan);
  const store = new Store(process.env);
  try {
    const broom = new Broom(store, dryRun);
    for (const run of store.allRuns()) {
      const journal = store.journal(run);
      if (journal.isLive()) {
        broom.say(`Left ${broom.nameOf(journal.state)} alone: it is running.`);
        continue;
      }
      await clearUpAfter(broom, journal);
      if (journal.state.updatedAt < cutOff) await prune(broom, journal);
    }
    await clearShared(broom);
    broom.sumUp();
    return 0;
  } finally {
    store.close();
  }
}

/** No timer waits this long, so it has none of the other durations' cap. */
function ageIn(text: string): number {
  const age = parseDuration(text);
  if (age !== null) return age;
  throw new UserError(
    `--older-than must be a duration in days or hours, such as 90d, not "${oneLine(text, 40)}".`,
  );
}
