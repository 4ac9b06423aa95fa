// Agents that are hired under a deal. They may start once the deal is approved, may spend up to its
// price, and complete it by landing verified steps.
import { DealError, type DealView, Host, type Principal } from "@proctor/negotiation";
import type { Settings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import type { AgentPolicy } from "../rules/availability.ts";
import { type RunState, recordOf } from "../rules/state.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { oneLine } from "../text/clip.ts";
import { formatCost } from "../text/cost.ts";
import { syncWithHosts, venuesOf } from "./network/memberships.ts";

const SYNC_EVERY_MS = 5000;

interface Hire {
  deal: string;
  hirer: Principal;
  endpoint: string | undefined;
}

export class Hires implements AgentPolicy {
  readonly #store: Store;
  readonly #hires = new Map<string, Hire>();
  readonly #otherRuns = new Map<string, Journal>();
  /** Schedules a sync, which begins after the transaction in progress. */
  #onHire: () => unknown = () => {};

  /** Throws if an agent's settings name a deal that is not in this store. */
  constructor(store: Store, agents: Settings["agents"]) {
    this.#store = store;
    for (const [agent, { deal, principal, endpoint }] of Object.entries(agents)) {
      if (deal)
        this.#hires.set(agent, {
          deal,
          endpoint,
          hirer: hirerOf(new Host(store.deals), agent, deal, principal),
        });
    }
  }

  /**
   * Runs `work` while keeping in step with the hosts on other machines, so that they hear when work
   * begins and when it is verified, and so that the other side's withdrawal stops the next attempt.
   * What a host cannot be told now stays queued for the next deal command.
   */
  async syncDuring<T>(work: () => Promise<T>): Promise<T> {
    const hires = [...this.#hires.values()];
    const venues = venuesOf(this.#store).filter(({ name, principal }) =>
      hires.some(({ deal, hirer }) => hirer.name === principal && hirer.deal(deal).venue === name),
    );
    if (venues.length === 0) return work();
    const host = new Host(this.#store.deals);
    let latest = syncWithHosts(host, venues);
    const sync = () => (latest = latest.then(() => syncWithHosts(host, venues)));
    await latest;
    this.#onHire = sync;
    const timer = setInterval(sync, SYNC_EVERY_MS);
    try {
      return await work();
    } finally {
      clearInterval(timer);
      await sync();
    }
  }

  /** Why `agent` may not start now, if it may not. */
  obstacle(agent: string, state: RunState): string | null {
    const hire = this.#hires.get(agent);
    if (!hire) return null;
    const deal = hire.hirer.deal(hire.deal);
    const fault = termsFault(deal, hire) ?? this.#overspend(deal, state);
    return fault && `The agent ${agent} works under deal ${deal.id}, ${fault}`;
  }

  /**
   * Records that `agent` starts work under its deal, and returns whether it may. Call it in the
   * transaction that starts the attempt, so that no revocation can come in between.
   */
  admit(agent: string, state: RunState): boolean {
    const hire = this.#hires.get(agent);
    if (!hire) return true;
    if (this.obstacle(agent, state)) return false;
    hire.hirer.hire(hire.deal);
    if (hire.hirer.deal(hire.deal).awaits) this.#onHire();
    const before = { attemptsBefore: state.attempts.length, spentBefore: spentBy(agent, state) };
    this.#store.hires.add({ deal: hire.deal, run: state.id, agent, ...before });
    return true;
  }

  /**
   * Called once a run has completed. Marks as done each deal whose agent landed every step that it
   * took on, and returns a note about each.
   */
  onCompleted(state: RunState): string[] {
    const fulfilled = [...this.#hires].filter(([agent, { deal, hirer }]) => {
      const record = this.#store.hires
        .under(deal)
        .find((one) => one.run === state.id && one.agent === agent);
      const taken = state.attempts
        .slice(record?.attemptsBefore ?? Infinity)
        .filter((one) => one.agent === agent);
      const isOwnLanding = (step: string) => {
        const { outcome, landing, attempts } = recordOf(state, step);
        return (
          outcome?.state === "completed" && attempts[(landing?.attempt ?? 0) - 1]?.agent === agent
        );
      };
      if (taken.length === 0 || !taken.every(({ step }) => isOwnLanding(step))) return false;
      if (hirer.deal(deal).state !== "approved") return false;
      hirer.done(deal, { verified: true });
      return true;
    });
    return fulfilled.map(([, { deal }]) => `Deal ${deal} is done.`);
  }

  /**
   * Explains that a deal's price is used up, or returns null. Spending in all runs is added up, so
   * that a fresh run cannot spend the price again.
   */
  #overspend({ id, terms }: DealView, state: RunState): string | null {
    const records = this.#store.hires.under(id);
    const spent = records.reduce((sum, { run, agent, spentBefore }) => {
      return sum + spentBy(agent, run === state.id ? state : this.#stateOf(run)) - spentBefore;
    }, 0);
    const price = Number(terms?.price);
    if (spent < price || (price === 0 && spent === 0)) return null;
    return (
      `and has spent ${formatCost(spent)} of its price of ${formatCost(price)}. ` +
      "Agree a new deal to go on."
    );
  }

  #stateOf(id: string): RunState | undefined {
    const run = this.#store.run(id);
    const journal = this.#otherRuns.get(id) ?? (run && this.#store.journal(run));
    if (journal) this.#otherRuns.set(id, journal);
    journal?.refresh();
    return journal?.state;
  }
}

/**
 * Whether more work could yet be done under a deal, so that what has been spent under it still
 * matters.
 */
export function isSpendable(store: Store, deal: string): boolean {
  const host = new Host(store.deals);
  const parties = host
    .principals()
    .map(({ name }) => host.as(name))
    .filter((one) => isPartyTo(one, deal));
  return parties.some((party) => !["declined", "done"].includes(party.deal(deal).state));
}

const spentBy = (agent: string, state: RunState | undefined) =>
  state?.spendByAgent.get(agent)?.costUsd ?? 0;

function termsFault({ state, terms }: DealView, { endpoint }: Hire): string | null {
  if (state === "declined" || state === "done")
    return `which is ${state}. Agree a new deal, or use another agent.`;
  if (state !== "approved")
    return `which is ${state}, and not yet approved by both sides. See \`proctor deal inbox\`.`;
  const { price, currency = "USD", endpoint: agreed = endpoint } = terms ?? {};
  if (typeof price !== "number" || String(currency).toUpperCase() !== "USD")
    return "whose terms have no price in US dollars to cap it with. Agree a new deal that has one.";
  return agreed === endpoint
    ? null
    : `which is for the endpoint ${oneLine(String(agreed))}. Correct proctor.toml.`;
}

function hirerOf(host: Host, agent: string, deal: string, named: string | undefined): Principal {
  const local = host.principals().filter(({ name, away }) => !away && name === (named ?? name));
  const [hirer, other] = local
    .map(({ name }) => host.as(name))
    .filter((principal) => isPartyTo(principal, deal));
  const place = `proctor.toml: agents.${agent}`;
  if (!hirer)
    throw new UserError(
      `${place}: ${named ?? "this store"} has no deal ${deal}; see \`proctor deal status\`.`,
    );
  if (other)
    throw new UserError(
      `${place}: both sides of that deal are here; ` +
        `set principal to the one who hires, ${hirer.name} or ${other.name}.`,
    );
  return hirer;
}

function isPartyTo(principal: Principal, deal: string): boolean {
  try {
    return Boolean(principal.deal(deal));
  } catch (error) {
    if (error instanceof DealError) return false;
    throw error;
  }
}
