// Deals between machines: a host's invitations, and a guest's memberships.
import { greet } from "@proctor/negotiation";
import { callerOf, hostOrigin } from "../../deals/network/call.ts";
import { Invitations } from "../../deals/network/invitations.ts";
import { join, leave, venueOf } from "../../deals/network/memberships.ts";
import { messageOf, UserError } from "../../errors.ts";
import { printable } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import { type Flags, withDesk } from "./desk.ts";
import { exchangeAndWarn } from "./news.ts";
import { readToken } from "./token.ts";

const UNHEARD = "It may not have heard that you left; ask its owner to uninvite you.";

interface InviteFlags {
  network?: string[];
  url?: string;
  handover?: boolean;
  json?: boolean;
}

export function inviteCommand(
  name: string,
  { network = [], handover, json, ...flags }: InviteFlags,
): Promise<number> {
  if (network.length === 0)
    throw new UserError("Say which networks the guest may enter, with --network NAME.");
  const url = hostOrigin(flags.url ?? "http://127.0.0.1:7420");
  return withDesk(async ({ store }) => {
    const { guest, token } = await new Invitations(store).invite(name, network, { handover });
    const { principal, networks } = guest;
    const command = `proctor deal join ${quote(url)} --as ${quote(principal)}`;
    const lines = [
      `${principal} is invited to ${networks.join(", ")}. Any earlier token of theirs is dead.`,
      `Send them this command, and the token that it asks for. The token is not shown again.\n`,
      `  ${command}\n  ${token}\n`,
      ...(flags.url
        ? []
        : ["From another machine, the address is the --public-url of `proctor serve`."]),
      "Keep up both `proctor serve` and, for your own turns, `proctor deal run --follow`.",
    ];
    console.log(json ? JSON.stringify({ principal, networks, token, command }) : lines.join("\n"));
    return 0;
  });
}

export function uninviteCommand(name: string): Promise<number> {
  return withDesk(({ store }) => {
    const principal = new Invitations(store).withdraw(name);
    console.log(
      `The token of ${principal} is dead. Their intents and open deals are paused; agreements stand.`,
    );
    return 0;
  });
}

export function joinCommand(address: string, flags: Flags): Promise<number> {
  const url = hostOrigin(address);
  return withDesk(async ({ store, host }) => {
    const wanted = flags.as === undefined ? undefined : host.as(flags.as).name;
    const token = await readToken();
    const { principal, networks } = await greet(callerOf(url, token)).catch((error) => {
      throw new UserError(`Could not join ${url}. ${messageOf(error)}`);
    });
    if ((wanted ?? principal) !== principal)
      throw new UserError(
        `That token is for ${principal}; join with --as ${quote(principal)}, or ask for another.`,
      );
    const known = host.principals().find(({ name }) => name === principal);
    if (known?.away)
      throw new UserError(`${principal} is a guest of this store; join from their own machine.`);
    // Otherwise a host could choose whose intents it is sent.
    if (known && wanted === undefined)
      throw new UserError(
        `That token is for ${principal}. To list their intents there, add --as ${quote(principal)}.`,
      );

    const membership = { url, principal, networks };
    join(store, membership, token);
    console.log(`${principal} has joined ${networks.join(", ")} at ${url}.`);
    console.log(
      "Intents in those networks are listed there. Briefs, facts and limits stay on this machine.",
    );
    await exchangeAndWarn(
      host,
      [venueOf(store, membership)],
      "The next `proctor deal run` tries again.",
    );
    console.log(`Next: proctor deal ${known ? "run" : "add FILE"}`);
    return 0;
  });
}

export function leaveCommand(address: string | undefined, flags: Flags): Promise<number> {
  const url = address === undefined ? undefined : hostOrigin(address);
  return withDesk(async ({ store, host }) => {
    const name = flags.as === undefined ? undefined : host.as(flags.as).name;
    const [membership, rival] = store.networks
      .memberships()
      .filter((one) => (url ?? one.url) === one.url && (name ?? one.principal) === one.principal);
    if (!membership || rival)
      throw new UserError(
        `${rival ? "Give the host's address and --as" : "There is no such membership"}; \`proctor deal networks\` lists them.`,
      );
    const me = host.as(membership.principal);
    // With no networks, its intents are unlisted. That comes first, so that no deal opens behind the last that is ended.
    const venues = [venueOf(store, { ...membership, networks: [] })];
    const isHeard = await exchangeAndWarn(host, venues, UNHEARD);
    for (const { id, venue, state } of me.deals())
      if (venue === membership.url && (state === "open" || state === "paused")) me.reject(id);
    if (isHeard) await exchangeAndWarn(host, venues, UNHEARD);
    leave(store, membership);
    console.log(
      `${me.name} has left ${membership.url}. Open deals there have ended; agreements stand.`,
    );
    return 0;
  });
}

export function networksCommand({ json }: Flags): Promise<number> {
  return withDesk(({ store }) => {
    const guests = store.networks
      .guests()
      .map(({ principal, networks }) => ({ principal, networks }));
    const memberships = store.networks.memberships();
    const lines = [
      ...guests.map(
        ({ principal, networks }) => `${principal} is a guest here, in ${networks.join(", ")}.`,
      ),
      ...memberships.map(
        (one) => `${one.principal} has joined ${one.networks.join(", ")} at ${one.url}.`,
      ),
    ];
    const none =
      "Nobody is invited, and nothing is joined. See `proctor deal invite` and `proctor deal join`.";
    console.log(
      json ? JSON.stringify({ guests, memberships }) : printable(lines.join("\n") || none),
    );
    return 0;
  });
}
