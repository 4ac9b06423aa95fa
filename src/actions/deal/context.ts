// What every action on deals starts from, and the one way in which a person changes a deal.
import { Host, type Principal } from "@proctor/negotiation";
import { startedByARun } from "../../context/caller.ts";
import { syncWithHosts, venuesOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import type { Store } from "../../store/store.ts";

export interface DealContext {
  store: Store;
  host: Host;
}

export function dealContextFor(store: Store): DealContext {
  // Agents are refused, or one could approve its own terms or read the other side's limits.
  if (startedByARun(store.home))
    throw new UserError(
      "Only a person can do this, and this command was started by one of proctor's agents or speakers.",
    );
  return { store, host: new Host(store.deals) };
}

/**
 * Makes a person's change as one transaction, then sends it to the hosts on other machines.
 * `onStored` gets what `change` returned, before any network call. Resolves to a warning for each
 * host that could not be reached, and for each deal that its host had already settled otherwise.
 */
export async function changeDeals(
  { store, host }: DealContext,
  change: () => string,
  onStored: (says: string) => void,
): Promise<string[]> {
  onStored(store.atomically(change));
  const consequence =
    "This is recorded here, and the next deal command that reaches that host tells it.";
  const venues = venuesOf(store);
  const guests = [...new Set(venues.map(({ principal }) => principal))];
  const settled = guests.flatMap((name) =>
    host
      .as(name)
      .deals()
      .filter(({ awaits, state }) => awaits === "delivery" && ["done", "declined"].includes(state))
      .map(({ id, state }) => ({ name, id, state })),
  );
  const faults = await syncWithHosts(host, venues);
  const overruled = settled.flatMap(({ name, id, state }) => {
    const now = host.as(name).deal(id).state;
    return now === state
      ? []
      : `The host had heard from the other side first, so deal ${id} is ${now}, not ${state}.`;
  });
  return [...faults.map((fault) => `${fault}\n${consequence}`), ...overruled];
}

/** The principals whose briefs are stored on this machine, which leaves out guests. */
export function localPrincipals(host: Host): Principal[] {
  return host.principals().flatMap(({ name, away }) => (away ? [] : host.as(name)));
}
