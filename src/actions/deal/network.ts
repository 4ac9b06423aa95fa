// Joining and leaving a network of deals that another machine hosts.

import { greet } from "@proctor/negotiation";
import { callerOf } from "../../deals/network/call.ts";
import { join, leave, syncWithHosts, venueOf } from "../../deals/network/memberships.ts";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../text/shell.ts";
import type { DealContext } from "./context.ts";

/**
 * Joins the host at `url` with an invitation's token. `isKnown`: the principal already exists here.
 */
export async function joinHost(
  { store, host }: DealContext,
  url: string,
  as: string | undefined,
  readToken: () => Promise<string>,
) {
  const wanted = as === undefined ? undefined : host.as(as).name;
  const token = await readToken();
  const { principal, networks } = await greet(callerOf(url, token)).catch((error) => {
    throw new UserError(`Could not join ${url}. ${messageOf(error)}`, { cause: error });
  });
  if ((wanted ?? principal) !== principal)
    throw new UserError(
      `That token is for ${principal}; join with --as ${quote(principal)}, or ask for another.`,
    );
  const known = host.principals().find(({ name }) => name === principal);
  if (known?.away)
    throw new UserError(`${principal} is a guest of this store; join from their own machine.`);
  // Require --as for an existing principal, or a host could choose whose intents it is sent.
  if (known && wanted === undefined)
    throw new UserError(
      `That token is for ${principal}. To list their intents there, add --as ${quote(principal)}.`,
    );

  const membership = { url, principal, networks };
  join(store, membership, token);
  return { membership, isKnown: Boolean(known) };
}

/** Ends a principal's open deals at a host and forgets its token, even if it cannot be reached. */
export async function leaveHost(
  { store, host }: DealContext,
  url: string | undefined,
  as: string | undefined,
) {
  const name = as === undefined ? undefined : host.as(as).name;
  const [membership, rival] = store.networks
    .memberships()
    .filter((one) => (url ?? one.url) === one.url && (name ?? one.principal) === one.principal);
  if (!membership || rival)
    throw new UserError(
      `${rival ? "Give the host's address and --as" : "There is no such membership"}; \`proctor deal networks\` lists them.`,
    );
  const me = host.as(membership.principal);
  // Syncing with no networks unlists the principal's intents. Do that first, so that no new deal
  // opens while the existing ones are being ended.
  const venues = [venueOf(store, { ...membership, networks: [] })];
  const unreachable = await syncWithHosts(host, venues);
  for (const { id, venue, state } of me.deals())
    if (venue === membership.url && (state === "open" || state === "paused")) me.reject(id);
  if (unreachable.length === 0) unreachable.push(...(await syncWithHosts(host, venues)));
  leave(store, membership);
  return { membership, unreachable };
}
