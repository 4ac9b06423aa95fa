import { UserError } from "../errors.ts";
import type { RunState } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { startedByARun } from "./caller.ts";
import type { Decision } from "./decisions.ts";
import { wake } from "./socket.ts";

/** Stores a person's decision first and wakes the run second, so that it works whether or not the run is up. */
export async function act(store: Store, journal: Journal, decide: (state: RunState) => Decision): Promise<string> {
  requirePerson(store, journal);
  let says = "";
  journal.write((state) => {
    const decision = decide(state);
    says = decision.says;
    return decision.facts;
  });
  if (journal.isLive()) await wake(journal.state.holder);
  return says;
}

export function isAgent(store: Store, journal: Journal): boolean {
  return startedByARun(store.home, journal.isLive() ? journal.state.holder?.pid : undefined);
}

export function requirePerson(store: Store, journal: Journal): void {
  if (!isAgent(store, journal)) return;
  throw new UserError("Only a person can do this, and this command was started by one of proctor's agents or checks.");
}
