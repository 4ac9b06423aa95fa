// How every deal command opens the store, and finds whom and what it is about.
import { type About, DealError, Host, type Principal } from "@proctor/negotiation";
import { startedByARun } from "../../context/caller.ts";
import { venuesOf } from "../../deals/network/memberships.ts";
import { UserError } from "../../errors.ts";
import { Store } from "../../store/store.ts";
import { few } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { exchangeAndWarn, type Output } from "./news.ts";

const REFUSED = 1;

export interface Desk {
  store: Store;
  host: Host;
}

export interface Flags {
  as?: string;
  intent?: string;
  json?: boolean;
}

export function deskAt(store: Store): Desk {
  // An agent could otherwise approve its own terms, or read the other side's limits.
  if (startedByARun(store.home))
    throw new UserError(
      "Only a person can do this, and this command was started by one of proctor's agents or speakers.",
    );
  return { store, host: new Host(store.deals) };
}

/** Resolves to the exit code. */
export async function withDesk(work: (desk: Desk) => Promise<number> | number): Promise<number> {
  const store = new Store(process.env);
  try {
    return await work(deskAt(store));
  } catch (error) {
    if (!(error instanceof DealError)) throw error;
    if (error.kind === "invalid") throw new UserError(error.message);
    console.error(printable(error.message));
    return REFUSED;
  } finally {
    store.close();
  }
}

/** Every act of a person goes through here, as one transaction. What `work` returns is printed once that has committed. */
export async function perform(
  desk: Desk,
  work: (desk: Desk) => string,
  output: Output = console,
): Promise<void> {
  output.log(desk.store.atomically(() => work(desk)));
  const unheard =
    "This is recorded here, and the next deal command that reaches that host tells it.";
  await exchangeAndWarn(desk.host, venuesOf(desk.store), unheard, output);
}

export function act(work: (desk: Desk) => string): Promise<number> {
  return withDesk((desk) => perform(desk, work).then(() => 0));
}

/** For a command that only reads. It first fetches what is new at other hosts. */
export function withNews(work: (desk: Desk) => number): Promise<number> {
  return withDesk(async (desk) => {
    await exchangeAndWarn(
      desk.host,
      venuesOf(desk.store),
      "Its deals are shown as they were last seen.",
    );
    return work(desk);
  });
}

export function actAs(flags: Flags, work: (me: Principal) => string): Promise<number> {
  return act(({ host }) => work(actorOf(host, flags)));
}

export function actorOf(host: Host, flags: Flags): Principal {
  const me = principalOf(host, flags);
  if (host.principals().some(({ name, away }) => away && name === me.name))
    throw new UserError(`${me.name} is a guest here, and does this on their own machine.`);
  return me;
}

/** Those whose briefs are kept here. */
export function localPrincipals(host: Host): Principal[] {
  return host.principals().flatMap(({ name, away }) => (away ? [] : host.as(name)));
}

export function principalOf(host: Host, flags: Flags): Principal {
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

/** A deal's id may be cut short, as long as it names just one. */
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

/** An intent may be named by its mandate's path, or without `.toml`. */
export function intentName(me: Principal, { intent: typed }: Flags): string {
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

export function aboutOf(me: Principal, deal: string | undefined, flags: Flags): About {
  if (deal === undefined) return { intent: intentName(me, flags) };
  if (flags.intent !== undefined) throw new UserError("Name a deal or an intent, and not both.");
  return { deal: dealId(me, deal) };
}
