// What is settled on one machine is settled on the other, whichever hears first.
import fc from "fast-check";
import { expect, test } from "vitest";
import { DealError } from "../src/index.ts";
import { at, Bicycles, twoBuyers } from "./bicycles.ts";

const PLACES = [[["bea"]], [["sam"]], [["sam", "bea"]]];

async function approved(guests) {
  const world = await twoBuyers({ quantity: 1 }, guests);
  const { market, sam, bea } = world;
  sam.approve("bea");
  bea.approve("sam");
  await market.sync();
  const states = () => [sam.with("bea").state, bea.with("sam").state];
  return { ...world, states, id: sam.with("bea").id };
}

test.each(PLACES)("only the hirer's verified work is done, with %j away", async (guests) => {
  const { market, sam, bea, id, states } = await approved(guests);
  // One of the two has yet to hear from the other.
  sam.me.done(id);
  bea.me.hire(id);
  await sam.sync();
  await market.sync();
  expect(states()).toEqual(["approved", "approved"]);
  expect(() => sam.me.done(id)).toThrow("verified");
  if (guests.includes("sam"))
    expect(sam.deliver({ op: "done", deal: id, verified: true }).outcome).toBe("refused");

  bea.me.done(id, { verified: true });
  await market.sync();
  expect(states()).toEqual(["done", "done"]);
});

test("a guest's withdrawal frees nothing until the host has heard it", async () => {
  const { market, sam, bea, id, states } = await approved(["sam"]);
  bea.me.done(id);
  sam.me.reject(id);
  expect(sam.with("bea")).toMatchObject({ awaits: "delivery", hostHeardAt: expect.any(Number) });
  expect(() => sam.approve("cal")).toThrow("quantity");
  await market.sync();
  expect([...states(), sam.with("cal").state]).toEqual(["done", "done", "declined"]);
});

test("a guest's done gives way to a withdrawal that the host heard first", async () => {
  const { market, sam, bea, id, states } = await approved(["bea"]);
  sam.me.reject(id);
  bea.me.done(id);
  await market.sync();
  expect([...states(), bea.me.intents()[0].looking]).toEqual(["declined", "declined", true]);
});

test("an acceptance that waits for an absent guest is shown as waiting", async () => {
  const market = new Bicycles();
  const sam = market.add("sam");
  await market.hub.run();
  const bea = market.add("bea", {}, { isGuest: true });
  await bea.host.run({ venues: bea.venues, speaker: at() });
  await market.hub.run({ speaker: at() });
  expect(sam.with("bea")).toMatchObject({ state: "open", awaits: "confirmation" });
  await bea.sync();
  expect(sam.with("bea")).not.toHaveProperty("awaits");
  expect(sam.with("bea").state).toBe("agreed");
});

const ACTS = {
  approve: (me, { id, termsHash }) => me.approve(id, termsHash ?? ""),
  reject: (me, { id }) => me.reject(id),
  done: (me, { id, hired }) => me.done(id, { verified: hired && me.name !== "sam" }),
  hire: (me, { id }) => me.name !== "sam" && me.hire(id),
};
const WEIGHTS = { sync: 16, approve: 12, done: 8, hire: 6, reject: 1 };
const step = fc.noBias(
  fc.record({
    act: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([act, n]) => Array(n).fill(act))),
    who: fc.constantFrom(0, 0, 0, 1, 1, 2, 3),
    deal: fc.nat(2),
    faults: fc.array(fc.constantFrom("none", "none", "none", "request", "reply", "twice")),
  }),
);

async function syncWithFaults(person, faults) {
  const lost = new Error("lost");
  person.carry = (request) => {
    const fault = faults.shift();
    if (fault === "request") throw lost;
    if (fault === "twice") person.deliver(request);
    const reply = person.deliver(request);
    if (fault === "reply") throw lost;
    return reply;
  };
  await person.sync().catch((error) => expect(error).toBe(lost));
  person.carry = person.deliver;
}

test("whatever crosses or is lost, no store passes the quantity and all end with one story", {
  tags: "slow",
}, async () => {
  const seen = new Set();
  async function play(quantity, away, steps) {
    const market = new Bicycles();
    const delivery = { min: "2027-03-01", max: "2027-03-15" };
    const people = ["sam", "bea", "cal", "dan"].map((name, index) =>
      market.add(
        name,
        { limits: { delivery }, ...(index === 0 && { quantity }) },
        { isGuest: away[index] },
      ),
    );
    await market.run();
    // Random steps seldom get a deal this far, and most of the crossings come after it.
    people[0].approve("bea");
    people[1].approve("sam");
    await market.sync();
    const check = () => {
      for (const host of [market.hub, people[0].host]) {
        const deals = host.as("sam").deals();
        const sold = deals.filter(
          (one) => one.state !== "declined" && one.approvedBy.includes("sam"),
        );
        expect(sold.length).toBeLessThanOrEqual(quantity);
        for (const { state, blockedBy, hired } of deals)
          seen.add(hired ? `hired, ${state}` : (blockedBy ?? state));
      }
    };
    for (const { act, who, deal, faults } of steps) {
      const { me } = people[who];
      const deals = me.deals();
      try {
        if (act === "sync") await syncWithFaults(people[who], [...faults]);
        else ACTS[act](me, deals[deal % deals.length]);
      } catch (error) {
        if (!(error instanceof DealError)) throw error;
      }
      check();
    }
    await market.sync();
    await market.sync();
    check();
    const story = (me) =>
      Object.fromEntries(
        me.deals().map(({ id, state, terms, awaits }) => [id, { state, terms, awaits }]),
      );
    for (const { me } of people) expect(story(me)).toEqual(story(market.hub.as(me.name)));
  }
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 2 }),
    fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }),
    fc.array(step, { minLength: 40, maxLength: 40 }),
    play,
  );
  await fc.assert(property, {
    seed: Number(process.env.DEAL_SEED ?? 7),
    numRuns: Number(process.env.DEAL_RUNS ?? 30),
    endOnFailure: true,
  });
  for (const what of ["declined", "done", "fulfilled", "hired, approved", "hired, done"])
    expect(seen).toContain(what);
});
