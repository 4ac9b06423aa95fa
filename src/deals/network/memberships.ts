// Joins, leaves and syncs with the hosts at which this store's principals are guests. Tokens are
// kept in files, so that they stay out of the database and its backups.
import { rmSync } from "node:fs";
import type { Host, Venue } from "@proctor/negotiation";
import { messageOf } from "../../errors.ts";
import type { Membership } from "../../store/networks.ts";
import type { Store } from "../../store/store.ts";
import { readTokenFile, writeTokenFile } from "../../store/token-file.ts";
import { oneLine } from "../../text/clip.ts";
import { formatUtc } from "../../text/time.ts";

const SYNC_TIMEOUT_MS = 3000;
/** How often a live view syncs with the hosts. */
export const SYNC_EVERY_MS = 5000;

export function join(store: Store, membership: Membership, token: string): void {
  writeTokenFile(store.home.guestToken(membership), token);
  store.networks.join(membership);
}

export function leave(store: Store, membership: Membership): void {
  store.networks.leave(membership);
  rmSync(store.home.guestToken(membership), { force: true });
}

export function venueOf({ home }: Store, membership: Membership): Venue {
  const { url, principal, networks } = membership;
  return {
    name: url,
    principal,
    networks,
    // The token is read on every call, so that a long run picks up a new one. The transport is
    // imported lazily, because most commands never need it.
    async call(request, signal) {
      const { callerOf } = await import("./call.ts");
      return callerOf(url, readTokenFile(home.guestToken(membership)))(request, signal);
    },
  };
}

export function venuesOf(store: Store): Venue[] {
  return store.networks.memberships().map((membership) => venueOf(store, membership));
}

/** Syncs briefly with every host. Never rejects: resolves to a warning for each that failed. */
export async function syncWithHosts(host: Host, venues: Venue[]): Promise<string[]> {
  const signal = AbortSignal.timeout(SYNC_TIMEOUT_MS);
  const exchange = (venue: Venue) =>
    host.sync(venue, signal).then(
      () => [],
      (error) => {
        const cause = signal.aborted
          ? `It took over ${SYNC_TIMEOUT_MS / 1000} seconds.`
          : oneLine(messageOf(error));
        const heard = host.lastHeard(venue);
        const since = heard === null ? "" : `, last heard from at ${formatUtc(heard)}`;
        return [`Not up to date with ${venue.name}${since}. ${cause}`];
      },
    );
  return (await Promise.all(venues.map(exchange))).flat();
}
