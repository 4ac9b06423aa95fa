// A market in bicycles, whose principals live at one host or visit it from stores of their own.
import { DatabaseSync } from "@photostructure/sqlite";
import { Host, openDatabase } from "../src/index.ts";

const newHost = () => new Host(openDatabase(new DatabaseSync(":memory:")));
const wire = (value) => JSON.parse(JSON.stringify(value));

/** Every agent offers `prices[buyer]`, and accepts whatever it can. */
export const at =
  (prices = {}) =>
  ({ legalActions, principal, counterpart, limits }) => ({
    action: legalActions.includes("accept") ? "accept" : legalActions[0],
    terms: {
      price: prices[principal] ?? prices[counterpart.principal] ?? 400,
      ...(limits.delivery && { delivery: "2027-03-10" }),
    },
  });

export class Bicycles {
  hub = newHost();
  people = [];

  /** Sam sells, and everyone else buys. A guest's `carry` is the line to the host. */
  add(name, change = {}, { isGuest = false } = {}) {
    const host = isGuest ? newHost() : this.hub;
    const me = host.as(name);
    const guest = { principal: name, executor: "first", networks: ["town"] };
    const deliver = (request) => wire(this.hub.receive(guest, wire(request)));
    const call = async (request) => person.carry(request);
    const venues = isGuest ? [{ name: "hub", principal: name, networks: ["town"], call }] : [];
    const person = {
      ...{ me, host, venues, deliver, carry: deliver },
      add: (more) =>
        me.add({
          ...{ name: "bike", networks: ["town"], intent: "A bicycle" },
          ...(name === "sam"
            ? { side: "offer", limits: { price: { min: 300, ideal: 500 } } }
            : { side: "want", limits: { price: { max: 500 } } }),
          ...change,
          ...more,
        }),
      with: (other) => me.deals().findLast((deal) => deal.with === other),
      approve: (other) => me.approve(person.with(other).id, person.with(other).termsHash),
      sync: async () => isGuest && host.sync(venues[0]),
    };
    if (isGuest) this.hub.as(name).handover(guest.executor, { away: true });
    person.add();
    this.people.push(person);
    return person;
  }

  async sync() {
    for (const person of [...this.people, ...this.people]) await person.sync();
  }

  /** Runs every machine's agents in turn, often enough for an offer to be accepted. */
  async run(options = { speaker: at() }) {
    const guests = this.people.filter(({ venues }) => venues.length > 0);
    for (let round = 0; round < (guests.length > 0 ? 4 : 1); round++) {
      await this.sync();
      await this.hub.run(options);
      for (const { host, venues } of guests) await host.run({ ...options, venues });
    }
    await this.sync();
  }
}

/** Sam has agreed with both Bea and Cal. `guests` names those who are on other machines. */
export async function twoBuyers(change, guests = []) {
  const market = new Bicycles();
  const [sam, bea, cal] = ["sam", "bea", "cal"].map((name) =>
    market.add(name, name === "sam" ? change : {}, { isGuest: guests.includes(name) }),
  );
  await market.run({ speaker: at({ bea: 350, cal: 450 }) });
  return { market, sam, bea, cal };
}
