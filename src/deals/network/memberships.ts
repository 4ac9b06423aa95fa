// The hosts at which this store's principals are guests. Tokens are kept in files, apart from the database and its backups.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Venue } from "@proctor/negotiation";
import type { Membership } from "../../store/networks.ts";
import type { Store } from "../../store/store.ts";
import { readTextFile } from "../../text/read.ts";

export function join(store: Store, membership: Membership, token: string): void {
  const file = store.home.guestToken(membership);
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${token}\n`, { mode: 0o600 });
  renameSync(draft, file);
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
      return callerOf(url, readTextFile(home.guestToken(membership), 2 ** 20).trim())(request, signal);
    },
  };
}
