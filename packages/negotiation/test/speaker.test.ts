import fc from "fast-check";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { builtInSpeaker } from "../src/index.ts";
import { utility } from "../src/rules/utility.ts";
import { connect } from "./market.ts";

// The speaker draws its concessions at random, so the draws are seeded here.
beforeEach(() => {
  let state = 1;
  const random = vi.spyOn(Math, "random").mockImplementation(() => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  });
  return () => random.mockRestore();
});

/** Runs a deal between two mandates, of which the first opens. */
async function meet(...mandates) {
  const { host } = connect();
  for (const [index, name] of ["first", "second"].entries())
    host.as(name).add({ name: "port", networks: ["n"], intent: "Port a tool", ...mandates[index] });
  await host.run();
  return { host, deal: host.as("first").deals()[0] };
}
const bargain = async (...limits) => (await meet(...limits.map((one) => ({ limits: one })))).deal;

/** Plays two sides, each `{ limits, speaker, pull }`, with no host. Returns their turns. */
function play(...sides) {
  const turns = [];
  while (turns.length < 12 && !["accept", "decline"].includes(turns.at(-1)?.action)) {
    const { speaker = builtInSpeaker, ...side } = sides[turns.length % 2];
    const { action, terms } = speaker({
      ...{ facts: {}, needs: [], may: "agree", decision: "continue", refused: null, ...side },
      ...{ turns, legalActions: turns.length % 2 ? ["counter", "accept"] : ["counter"] },
    });
    turns.push({ action, terms: action === "accept" ? turns.at(-1).terms : terms });
  }
  return turns;
}

/** A seller who goes from 6000 to 3000, and takes what beats its next offer. */
const conceder = (exponent, { untilLastTurn = false } = {}) => ({
  speaker({ turns }) {
    const isOpener = turns.length % 2 === 0;
    const time = Math.min(1, Math.floor(turns.length / 2) / (isOpener || untilLastTurn ? 5 : 4));
    const price = Math.round(6000 - 3000 * time ** exponent);
    const terms = turns.at(-1)?.terms;
    if (terms?.price >= price)
      return isOpener ? { action: "counter", terms } : { action: "accept" };
    return { action: "counter", terms: { price } };
  },
});

const VALUES = [-7, -1.5, 0, 0.001, 1, 2, 19.99, 20, 3013, 1e9];
const allows = ({ min = -Infinity, max = Infinity, oneOf }, value) =>
  oneOf?.includes(value) ?? (value >= min && value <= max);

const limit = fc
  .tuple(
    fc.subarray(VALUES, { minLength: 1, maxLength: 5 }),
    fc.constantFrom("min", "max", "both", "oneOf"),
    fc.nat(9),
    fc.nat(3),
  )
  .map(([values, kind, pick, weight]) => {
    const [min, max] = [values[0], values.at(-1)];
    const kinds = { min: { min }, max: { max }, both: { min, max }, oneOf: { oneOf: values } };
    return { ...kinds[kind], weight, ...(pick < values.length && { ideal: values[pick] }) };
  });

test("it agrees exactly when the limits overlap, whatever their shape", () => {
  const pairs = fc.array(fc.tuple(limit, limit), { minLength: 1, maxLength: 3 });
  const property = fc.property(pairs, (terms) => {
    const sides = [0, 1].map((side) => ({
      limits: Object.fromEntries(terms.map((pair, index) => [`term${index}`, pair[side]])),
    }));
    const turns = play(...sides);
    for (const [at, turn] of turns.entries())
      for (const [name, one] of Object.entries(turn.terms ? sides[at % 2].limits : {}))
        expect(allows(one, turn.terms[name])).toBe(true);
    const overlap = terms.every((pair) =>
      VALUES.some((value) => pair.every((one) => allows(one, value))),
    );
    expect(turns.at(-1).action).toBe(overlap ? "accept" : "decline");
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.SPEAKER_CASES ?? 1000) });
});

test("a buyer and a seller agree on however narrow an overlap, wherever their limits are kept", () => {
  const gap = fc.integer({ min: 1, max: 3000 });
  const cases = fc.tuple(fc.nat(30), gap, gap, fc.boolean(), fc.constantFrom("opposed", "unknown"));
  const property = fc.property(cases, ([width, below, above, buyerOpens, pull]) => {
    const buyer = { pull, limits: { price: { max: 4000 + width, ideal: 4000 + width - below } } };
    const seller = { pull, limits: { price: { min: 4000, ideal: 4000 + above } } };
    expect(play(...(buyerOpens ? [buyer, seller] : [seller, buyer])).at(-1).action).toBe("accept");
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([0.25, 1, 4, 8])(
  "it keeps 45%% of the range against a conceder of exponent %d",
  (power) => {
    const buyer = { limits: { price: { max: 4000, ideal: 2000 } } };
    for (const turns of [play(buyer, conceder(power)), play(conceder(power), buyer)]) {
      expect(turns.at(-1).action).toBe("accept");
      expect(turns.at(-1).terms.price).toBeLessThanOrEqual(3550);
    }
  },
);

test("it does not settle for an offer that a patient seller is plainly going to improve on", () => {
  // The seller's last offer is 4771, which is inside this limit.
  const buyer = { limits: { price: { max: 5000, ideal: 2000 } } };
  const last = play(buyer, conceder(4, { untilLastTurn: true })).at(-1);
  expect(last.action).toBe("accept");
  expect(last.terms.price).toBeLessThanOrEqual(4100);
});

describe("its limit cannot be worked out", () => {
  const offersTo = (seller, price) =>
    play({ limits: { price } }, seller)
      .filter((_, at) => at % 2 === 0)
      .map(({ terms }) => terms.price);
  const still = { speaker: () => ({ action: "counter", terms: { price: 9000 } }) };

  test.each([
    ["stands still", still],
    ["concedes late", conceder(4)],
    ["concedes evenly", conceder(1)],
  ])("by extending its first offers, against a seller who %s", (_, seller) => {
    const misses = Array.from({ length: 50 }, () => {
      const [first, second, third] = offersTo(seller, { max: 4000, ideal: 2000 });
      const exponent = Math.log2((third - first) / (second - first));
      const line = first + (second - first) * 5;
      const curve = first + (second - first) * 5 ** exponent;
      return Math.min(Math.abs(line - 4000), Math.abs(curve - 4000));
    });
    expect(misses.filter((miss) => miss < 200).length).toBeLessThanOrEqual(5);
  });

  test("from a fixed ratio between it and the first offer, or the first step", () => {
    const spread = (of) => {
      const values = Array.from({ length: 50 }, of);
      return Math.max(...values) / Math.min(...values);
    };
    expect(spread(() => 4000 - offersTo(still, { max: 4000 })[0])).toBeGreaterThan(1.8);
    expect(spread(() => offersTo(still, { max: 4000, ideal: 2000 })[1] - 2000)).toBeGreaterThan(2);
  });
});

test("each side gives way on the term that matters less to it, even if both put price first", () => {
  const buyer = (price, days) => ({
    limits: {
      price: { max: 4000, ideal: 3000, weight: price },
      days: { max: 300, ideal: 100, weight: days },
    },
  });
  const seller = (price, days) => ({
    limits: {
      price: { min: 3000, ideal: 4000, weight: price },
      days: { min: 100, ideal: 300, weight: days },
    },
  });
  for (const order of [(sides) => sides, (sides) => sides.toReversed()]) {
    const { terms } = play(...order([buyer(9, 1), seller(1, 9)])).at(-1);
    expect([terms.price <= 3300, terms.days >= 240]).toEqual([true, true]);
    expect(play(...order([buyer(9, 1), seller(6, 4)])).at(-1).terms.days).toBe(300);
  }
});

test("utility is 1 at the ideals and 0 at the limits, by weight, for numbers, dates and lists", () => {
  const limits = {
    price: { max: 4000, ideal: 3000, weight: 2 },
    by: { max: "2027-03-11", ideal: "2027-03-01" },
    licence: { oneOf: ["MIT", "ISC"], ideal: "MIT" },
  };
  const worth = (price, by, licence) => utility(limits, { price, by, licence });
  expect(worth(3000, "2027-03-01", "MIT")).toBe(1);
  expect(worth(4000, "2027-03-11", "ISC")).toBe(0);
  expect(worth(3500, "2027-03-06", "ISC")).toBe(0.375);
  expect(worth(2000, "2027-03-01", "MIT")).toBe(1.5);
});

test("it bargains over a date, and a day that the calendar lacks is no date", async () => {
  const { state, terms } = await bargain(
    { by: { max: "2099-03-15", ideal: "2099-02-01" } },
    { by: { min: "2099-03-01", ideal: "2099-05-01" } },
  );
  expect([state, terms.by]).toEqual(["agreed", expect.stringMatching(/^2099-03-(0[1-9]|1[0-5])$/)]);
  await expect(bargain({ by: { max: "2099-02-30" } })).rejects.toThrow(/or a date/);
  await expect(bargain({ by: { min: 1, max: "2099-02-03" } })).rejects.toThrow(/two dates/);
});

test("two buyers do not agree, on one machine or on two, unless they name their sides", async () => {
  const buyers = [350, 500].map((max) => ({ limits: { price: { max } } }));
  expect((await meet(...buyers)).deal).toMatchObject({ state: "declined", turns: [{}] });
  const apart = buyers.map((buyer) => ({ ...buyer, pull: "unknown" }));
  for (const sides of [apart, apart.toReversed()])
    expect(play(...sides).at(-1).action).toBe("decline");
  const named = await meet({ ...buyers[0], side: "want" }, { ...buyers[1], side: "offer" });
  expect(named.deal.state).toBe("agreed");
});

test("it recommends a meeting by what the intents share, and asks when that is little", async () => {
  const introduce = (intent) =>
    meet(
      { policy: "introduce", intent: "Meet founders of climate startups" },
      { policy: "introduce", intent },
    );
  expect((await introduce("Founder of a climate company")).deal.state).toBe("agreed");
  expect((await introduce("Meet people to play chess")).deal.state).toBe("declined");
  const { host, deal } = await introduce("Climate protest on Saturday in Oslo");
  for (const name of ["first", "second"]) {
    const [question] = host.as(name).inbox().questions;
    expect(question).toMatchObject({ yesOrNo: true, deal: { id: deal.id } });
    host.as(name).answer({ [question.id]: "Yes please" });
    await host.run();
  }
  expect(host.as("first").deal(deal.id).state).toBe("agreed");
});

test("a term may be named like a member of every object", async () => {
  const limits = { constructor: { oneOf: ["a"] }, toString: { min: 1, max: 1, ideal: 1 } };
  expect((await bargain(limits, limits)).state).toBe("agreed");
});
