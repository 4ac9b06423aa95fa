// A short exchange with each host that has been joined, around a person's act.
import type { Host, Venue } from "@proctor/negotiation";
import { messageOf } from "../../errors.ts";
import type { Store } from "../../store/store.ts";
import { oneLine } from "../../text/clip.ts";
import { venueOf } from "./memberships.ts";

const BRIEFLY_MS = 3000;

export function venuesOf(store: Store): Venue[] {
  return store.networks.memberships().map((membership) => venueOf(store, membership));
}

/** Never fails: it resolves to a sentence for each host that could not be reached. */
export async function exchangeNews(host: Host, venues: Venue[]): Promise<string[]> {
  const signal = AbortSignal.timeout(BRIEFLY_MS);
  const exchange = (venue: Venue) =>
    host.sync(venue, signal).then(
      () => [],
      (error) => {
        const cause = signal.aborted
          ? `It took over ${BRIEFLY_MS / 1000} seconds.`
          : oneLine(messageOf(error));
        return [`Not up to date with ${venue.name}. ${cause}`];
      },
    );
  return (await Promise.all(venues.map(exchange))).flat();
}
