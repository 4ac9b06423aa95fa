// The hosts at which this store's principals are guests. Tokens are kept in files, apart from the database and its backups.
import { rmSync } from "node:fs";
import type { Venue } from "@proctor/negotiation";
import type { Membership } from "../../store/networks.ts";
import type { Store } from "../../store/store.ts";
import { readTokenFile, writeTokenFile } from "../../store/token-file.ts";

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
    // The token is read each time, so that a run that stays up takes a new one. Most commands never load the transport.
    async call(request, signal) {
      const { callerOf } = await import("./call.ts");
      return callerOf(url, readTokenFile(home.guestToken(membership)))(request, signal);
    },
  };
}
