import { startedByARun } from "../context/caller.ts";
import { UserError } from "../errors.ts";
import { endOrphans } from "../process/end.ts";
import type { RunState } from "../rules/state.ts";
import type { Decision } from "../rules/steering/decisions.ts";
import { wake } from "../socket/wake.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";

/** Stores a person's decision first and wakes the run second, so that it works whether or not the run is up. */
export async function act(
  store: Store,
  journal: Journal,
  decide: (state: RunState) => Decision,
): Promise<string> {
  requirePerson(store, journal);
  // A dead run may have left git in the middle of a landing, and agents at work.
  if (journal.state.supervisor && !journal.isLive())
    await endOrphans(store.home.owner(journal.state.id, journal.state.epoch));
  let says = "";
  journal.write((state) => {
    const decision = decide(state);
    says = decision.says;
    return decision.facts;
  });
  if (journal.isLive()) await wake(journal.state.supervisor);
  return says;
}

export function isAgent(store: Store, journal: Journal): boolean {
  return startedByARun(store.home, journal.isLive() ? journal.state.supervisor?.pid : undefined);
}

export function requirePerson(store: Store, journal: Journal): void {
  if (!isAgent(store, journal)) return;
  throw new UserError(
    "Only a person can do this, and this command was started by one of proctor's agents or checks.",
  );
}
