// Invites guests to this host. Each guest has one token, of which only the hash is stored. A token
// is 128 random bits, so an unsalted hash cannot be brute-forced.
import { randomUUID } from "node:crypto";
import { DealError, type Guest, greet, Host, type Principal } from "@proctor/negotiation";
import { UserError } from "../../errors.ts";
import type { Store } from "../../store/store.ts";
import { few } from "../../text/clip.ts";
import { sha256 } from "../../text/hash.ts";
import { newToken } from "../../text/tokens.ts";

const MAX_GUESTS = 1000;

export class Invitations {
  readonly #store: Store;
  readonly #host: Host;

  constructor(store: Store) {
    this.#store = store;
    this.#host = new Host(store.deals);
  }

  /** Makes a new token for a guest, which revokes any earlier token of that principal. */
  async invite(
    name: string,
    typed: string[],
    { handover = false } = {},
  ): Promise<{ guest: Guest; token: string }> {
    const me = this.#host.as(name);
    const networks = [...new Set(await validNetworks(me.name, typed))];
    return this.#store.atomically(() => {
      const isLocal = this.#host.principals().some((one) => one.name === me.name && !one.away);
      if (isLocal && handover) requireSettled(me);
      if (isLocal && !handover)
        throw new UserError(
          `${me.name} has mandates on this machine, and a token would act in their name. ` +
            "Choose another name, or add --handover to move them to the other machine.",
        );
      if (
        this.#store.networks.guests().filter(({ principal }) => principal !== me.name).length >=
        MAX_GUESTS
      )
        throw new UserError(
          `There are ${MAX_GUESTS} guests, which is the limit; uninvite one first.`,
        );
      const [guest, token] = [
        { principal: me.name, executor: revokeExecutor(me), networks },
        newToken(),
      ];
      this.#store.networks.invite(guest, sha256(token));
      return { guest, token };
    });
  }

  withdraw(name: string): string {
    const me = this.#host.as(name);
    return this.#store.atomically(() => {
      if (!this.#store.networks.guests().some(({ principal }) => principal === me.name))
        throw new UserError(
          `${me.name} has no invitation; \`proctor deal networks\` lists the guests.`,
        );
      revokeExecutor(me);
      this.#store.networks.uninvite(me.name);
      return me.name;
    });
  }

  guestWith(token: string): Guest | undefined {
    return this.#store.networks.guestWith(sha256(token));
  }
}

/** Deals do not move with a principal, who could then settle them on neither machine. */
function requireSettled(me: Principal): void {
  const unsettled = me
    .deals()
    .filter(({ state }) => state === "agreed" || state === "approved")
    .map((deal) => `deal ${deal.id} with ${deal.with} is ${deal.state}`);
  if (unsettled.length > 0)
    throw new DealError(
      "refused",
      `${me.name} cannot move yet: ${few(unsettled).join(", ")}. Deals stay on this machine, ` +
        "so finish each with `proctor deal done`, or end it with `proctor deal reject`.",
    );
}

/**
 * Hands `me` over to a new executor, whose name is returned. The old executor loses its authority,
 * and the intents are paused until the new one publishes them again.
 */
function revokeExecutor(me: Principal): string {
  const executor = `guest-${randomUUID()}`;
  for (const { name, state } of me.intents()) if (state === "active") me.pause(name);
  me.handover(executor, { away: true });
  return executor;
}

/** Validates network names as the guest will, so that every invitation can be accepted. */
async function validNetworks(principal: string, networks: string[]): Promise<string[]> {
  try {
    return (await greet(async () => ({ principal, networks, intents: [] }))).networks;
  } catch (error) {
    if (!(error instanceof DealError)) throw error;
    throw new UserError(`--network ${error.issues[0]?.message}.`, { cause: error });
  }
}
