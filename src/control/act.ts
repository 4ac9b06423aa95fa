import type { RunState } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { refuseAgents } from "./caller.ts";
import type { Decision } from "./decisions.ts";
import { wake } from "./socket.ts";

/** Stores a person's decision first and wakes the run second, so that it works whether or not the run is up. */
export async function act(store: Store, journal: Journal, decide: (state: RunState) => Decision): Promise<string> {
  refuseAgents(store.home, process.env, journal.isLive() ? [journal.state.holder?.pid ?? 0] : []);
  let says = "";
  journal.write((state) => {
    const decision = decide(state);
    says = decision.says;
    return decision.facts;
  });
  if (journal.isLive()) await wake(journal.state.holder);
  return says;
}
