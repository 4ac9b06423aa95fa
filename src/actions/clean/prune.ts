// `proctor clean --older-than`: deletes a finished run's records and logs. Its branch stays.
import path from "node:path";
import { isSpendable } from "../../deals/hires.ts";
import { attemptRef } from "../../git/branch.ts";
import { whatWaits } from "../../rules/conclusion.ts";
import type { Attempt, RunState } from "../../rules/state.ts";
import { runStatus } from "../../rules/status.ts";
import type { Journal } from "../../store/journal.ts";
import { formatBytes } from "../../text/bytes.ts";
import { sentence } from "../../text/clip.ts";
import type { Cleaner } from "./cleaner.ts";
import { hasUnsavedEdits } from "./leftovers.ts";
import { hasOpenedWorktrees } from "./opened.ts";

export async function prune(cleaner: Cleaner, journal: Journal): Promise<void> {
  const { store, dryRun } = cleaner;
  const { state, seq } = journal;
  const name = cleaner.nameOf(state);
  const reason = reasonToKeep(cleaner, journal);
  if (reason) return cleaner.say(`Kept ${name}. ${sentence(reason)}`);

  // Delete the refs first: once the run's records are gone, a later clean could not find them.
  const unlanded = unlandedWork(state);
  const superseded = state.attempts.filter((attempt) => !unlanded.has(attempt));
  if ((await cleaner.deleteRefs(state, superseded)) === null) return;

  const planFolder = path.dirname(path.resolve(state.root, state.planPath));
  const ownsPlan =
    path.dirname(planFolder) === store.home.servedPlan("") && !cleaner.isReplaced(state);
  const bytes = await cleaner.removeIf(
    [store.home.logs(state.id), ...(ownsPlan ? [planFolder] : [])],
    () => {
      journal.refresh();
      if (journal.seq !== seq) return false;
      if (!dryRun) store.forget(state);
      return true;
    },
  );
  if (bytes === null) return cleaner.say(`Kept ${name}. It has just been used.`);

  const day = new Date(state.updatedAt).toISOString().slice(0, 10);
  cleaner.report("Pruned", "prune", `${name}, last used on ${day} (${formatBytes(bytes)})`);
  for (const { step, serial } of unlanded)
    cleaner.say(`  The edits of ${step} never landed, and stay at ${attemptRef(state.id, serial)}`);
}

function reasonToKeep(cleaner: Cleaner, journal: Journal): string | null {
  const { store } = cleaner;
  const { state } = journal;
  if (journal.isLive()) return "It is running";
  if (hasUnsavedEdits(store.home, state)) return "Its worktrees are all that holds some edits";
  if (hasOpenedWorktrees(state)) return "A worktree that a person opened is still there";
  const deal = store.hires.dealsOf(state.id).find((id) => isSpendable(store, id));
  if (deal) return `Its cost counts against the price of deal ${deal}, which is not over`;
  if (store.served.isOpen(state.id))
    return "Its task is open, until `proctor serve` has seen it end";
  // Nobody can answer or resume a run that another has replaced.
  if (cleaner.isReplaced(state)) return null;

  const waits = whatWaits(state);
  if (waits) return waits;
  const { state: ending } = runStatus(state, false);
  if (ending === "completed" || ending === "canceled") return null;
  if (ending === "failed" && unlandedWork(state).size === 0) return null;
  const why =
    ending === "failed" ? "It failed with edits that have not landed" : "It has not ended";
  return `${why}; run it again, or give it up with \`proctor cancel\``;
}

/** Each step's latest edits, unless they or a later attempt landed. */
function unlandedWork({ records }: RunState): Set<Attempt> {
  return new Set(
    [...records.values()].flatMap(({ attempts }) => {
      const last = attempts.findLast(({ work, end }) => work || end?.as === "landed");
      return last && last.end?.as !== "landed" ? last : [];
    }),
  );
}
