// Deals between machines: a host's invitations, and a guest's memberships.

import { joinHost, leaveHost } from "../../actions/deal/network.ts";
import { hostOrigin } from "../../deals/network/call.ts";
import { Invitations } from "../../deals/network/invitations.ts";
import { syncWithHosts, venueOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import { printable } from "../../text/printable.ts";
import { quote } from "../../text/shell.ts";
import { type DealFlags, printWarnings, withDealContext } from "./context.ts";
import { readToken } from "./token.ts";

const HOST_NOT_TOLD = "It may not have heard that you left; ask its owner to uninvite you.";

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
  return withDealContext(async ({ store }) => {
    const { guest, token } = await new Invitations(store).invite(name, network, { handover });
    const { principal, networks } = guest;
    const command = `proctor deal join ${quote(url)} --as ${quote(principal)}`;
    const lines = [
      `${principal} is invited to ${networks.join(", ")}. Any earlier token of theirs is dead.`,
      ...(handover
        ? [
            "Their intents here, and the open deals of those, are paused; they add their own at home.",
          ]
        : []),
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
  return withDealContext(({ store }) => {
    const principal = new Invitations(store).withdraw(name);
    console.log(
      `The token of ${principal} is dead. Their intents and open deals are paused; agreements stand.`,
    );
    return 0;
  });
}

export function joinCommand(address: string, flags: DealFlags): Promise<number> {
  const url = hostOrigin(address);
  return withDealContext(async ({ store, host }) => {
    const { membership, isKnown } = await joinHost({ store, host }, url, flags.as, readToken);
    const { principal, networks } = membership;
    console.log(`${principal} has joined ${networks.join(", ")} at ${url}.`);
    console.log(
      "Intents in those networks are listed there. Briefs, facts and limits stay on this machine.",
    );
    const faults = await syncWithHosts(host, [venueOf(store, membership)]);
    printWarnings(faults, "The next `proctor deal run` tries again.");
    console.log(`Next: proctor deal ${isKnown ? "run" : "add FILE"}`);
    return 0;
  });
}

export function leaveCommand(address: string | undefined, flags: DealFlags): Promise<number> {
  const url = address === undefined ? undefined : hostOrigin(address);
  return withDealContext(async ({ store, host }) => {
    const { membership, unreachable } = await leaveHost({ store, host }, url, flags.as);
    printWarnings(unreachable, HOST_NOT_TOLD);
    console.log(
      `${membership.principal} has left ${membership.url}. Open deals there have ended; agreements stand.`,
    );
    return 0;
  });
}

export function networksCommand({ json }: DealFlags): Promise<number> {
  return withDealContext(({ store }) => {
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
