// A short exchange with each host that has been joined, around a person's command.
import type { Host, Venue } from "@proctor/negotiation";
import { venueOf } from "../../deals/network/memberships.ts";
import { messageOf } from "../../errors.ts";
import type { Store } from "../../store/store.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";

const BRIEFLY_MS = 3000;

export function venuesOf(store: Store): Venue[] {
  return store.networks.memberships().map((membership) => venueOf(store, membership));
}

/** Never fails: a host that is down is named, with `consequence`, and the result is false. */
export async function exchangeNews(host: Host, venues: Venue[], consequence: string): Promise<boolean> {
  const signal = AbortSignal.timeout(BRIEFLY_MS);
  const exchange = (venue: Venue) =>
    host.sync(venue, signal).then(
      () => true,
      (error) => {
        const cause = signal.aborted ? `It took over ${BRIEFLY_MS / 1000} seconds.` : oneLine(messageOf(error));
        console.error(printable(`Not up to date with ${venue.name}. ${cause}\n${consequence}`));
        return false;
      },
    );
  return (await Promise.all(venues.map(exchange))).every(Boolean);
}
