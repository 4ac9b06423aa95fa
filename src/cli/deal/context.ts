// How every deal command opens the store, and finds whom and what it is about.

import { type About, DealError, type Host, type Principal } from "@proctor/negotiation";
import {
  changeDeals,
  type DealContext,
  dealContextFor,
  localPrincipals,
} from "../../actions/deal/context.ts";
import { syncWithHosts, venuesOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import { Store } from "../../store/store.ts";
import { few } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";

const REFUSED = 1;

export interface DealFlags {
  as?: string;
  intent?: string;
  json?: boolean;
}

/** Opens the store for one deal command, and resolves to the command's exit code. */
export async function withDealContext(
  work: (context: DealContext) => Promise<number> | number,
): Promise<number> {
  const store = new Store(process.env);
  try {
    return await work(dealContextFor(store));
  } catch (error) {
    if (!(error instanceof DealError)) throw error;
    if (error.kind === "invalid") throw new UserError(error.message, { cause: error });
    console.error(printable(error.message));
    return REFUSED;
  } finally {
    store.close();
  }
}

/** Runs a command that changes deals, and prints what `change` returns once it is stored. */
export function changeAndPrint(change: (context: DealContext) => string): Promise<number> {
  return withDealContext(async (context) => {
    printWarnings(await changeDeals(context, () => change(context), console.log));
    return 0;
  });
}

/** Prints why each host could not be reached, followed by `consequence` if there is one. */
export function printWarnings(faults: string[], consequence?: string): void {
  for (const fault of faults)
    console.error(printable(consequence ? `${fault}\n${consequence}` : fault));
}

/** Runs a command that only reads deals, after fetching what is new from other machines. */
export function withSyncedDeals(work: (context: DealContext) => number): Promise<number> {
  return withDealContext(async (context) => {
    const faults = await syncWithHosts(context.host, venuesOf(context.store));
    printWarnings(faults, "Its deals are shown as they were last seen.");
    return work(context);
  });
}

export function changeAs(flags: DealFlags, work: (me: Principal) => string): Promise<number> {
  return changeAndPrint(({ host }) => work(actorOf(host, flags)));
}

/**
 * Like `changeAs`, but first fetches what is new from other machines. Never use it for a change
 * that takes authority away, which must be stored before anything more is sent.
 */
export function settleAs(flags: DealFlags, work: (me: Principal) => string): Promise<number> {
  return withDealContext(async (context) => {
    const { host, store } = context;
    await syncWithHosts(host, venuesOf(store)); // A host that is down is reported after the change.
    printWarnings(await changeDeals(context, () => work(actorOf(host, flags)), console.log));
    return 0;
  });
}

export function actorOf(host: Host, flags: DealFlags): Principal {
  const me = principalOf(host, flags);
  if (host.principals().some(({ name, away }) => away && name === me.name))
    throw new UserError(`${me.name} is a guest here, and does this on their own machine.`);
  return me;
}

export function principalOf(host: Host, flags: DealFlags): Principal {
  const local = localPrincipals(host);
  const names = local.map(({ name }) => name);
  const [only, rival] = local;
  const me = flags.as === undefined ? !rival && only : host.as(flags.as);
  if (me && host.principals().some(({ name }) => name === me.name)) return me;
  if (!only)
    throw new UserError("There is no mandate here yet; add one with `proctor deal add FILE`.");
  throw new UserError(
    `${me ? `${me.name} has no mandate here. ` : ""}Say who you are with --as: ${few(names, 20).join(", ")}.`,
  );
}

/** The full id of the deal that a person typed. Any prefix that matches just one deal will do. */
export function dealId(me: Principal, typed: string): string {
  const ids = me.deals().map(({ id }) => id);
  const [id, ...rivals] = ids.includes(typed)
    ? [typed]
    : ids.filter((one) => typed && one.startsWith(typed));
  if (!id)
    throw new UserError(`${me.name} has no deal ${typed}; \`proctor deal status\` lists them.`);
  if (rivals.length > 0)
    throw new UserError(`${typed} could be ${few([id, ...rivals]).join(", ")}; give more of it.`);
  return id;
}

/**
 * The name of the intent that a person typed. They may give its mandate file's path, with or
 * without `.toml`.
 */
export function intentName(me: Principal, { intent: typed }: DealFlags): string {
  const all = me.intents();
  const live = all.filter(({ state }) => state !== "closed");
  const file = typed?.split("/").at(-1);
  const named =
    all.find(({ name }) => name === file) ?? all.find(({ name }) => name === `${file}.toml`);
  const [intent, rival] = typed === undefined ? (live.length > 0 ? live : all) : [named];
  if (intent && !rival) return intent.name;
  if (all.length === 0)
    throw new UserError(`${me.name} has no intent yet; add one with \`proctor deal add FILE\`.`);
  throw new UserError(
    `Name one of ${me.name}'s intents with --intent: ${all.map(({ name }) => name).join(", ")}.`,
  );
}

export function aboutOf(me: Principal, deal: string | undefined, flags: DealFlags): About {
  if (deal === undefined) return { intent: intentName(me, flags) };
  if (flags.intent !== undefined) throw new UserError("Name a deal or an intent, and not both.");
  return { deal: dealId(me, deal) };
}
