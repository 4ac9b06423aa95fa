import { expect, test } from "vitest";
import { Bicycles } from "./bicycles.ts";

const LIMITS = {
  price: { min: 300, ideal: 500, weight: 1 },
  days: { min: 1, ideal: 11, weight: 9 },
};
const BIDS = {
  bea: { price: 500, days: 2 },
  cal: { price: 320, days: 10 },
  dan: { price: 200, days: 30 },
};

/** Sam has asked each of four buyers for the ideal, and three have answered with a bid. */
function bids() {
  const market = new Bicycles();
  const { hub } = market;
  const sam = market.add("sam", { limits: LIMITS, quantity: 1 });
  const buyers = ["bea", "cal", "dan", "eve"].map((name) => market.add(name, { limits: {} }));
  const review = ({ me }) => hub.beginReview(me.intents()[0].id);
  for (const buyer of buyers) review(buyer).finish({});
  const run = review(sam);
  run.finish({ open: run.search(["bicycle"]).map(({ id }) => ({ candidate: id })) });
  const say = (name, action, terms) => hub.beginTurn(sam.with(name).id).finish({ action, terms });
  for (const { me } of buyers) say(me.name, "propose", { price: 500, days: 11 });
  for (const [name, terms] of Object.entries(BIDS)) say(name, "counter", terms);
  return { hub, sam, say, review };
}

test("offers are ranked by the person's weights, and say whose number each is", () => {
  const { sam, say } = bids();
  say("bea", "counter", { price: 500, days: 9 });
  expect(sam.me.offers()).toMatchObject({
    quantity: 1,
    limits: LIMITS,
    offers: [
      { with: "cal", by: "cal", rank: 1, score: 0.82, terms: BIDS.cal, outside: [] },
      { with: "bea", by: "bea", rank: 2, score: 0.19, terms: BIDS.bea },
      { with: "dan", rank: 3, outside: ["price"] },
      { with: "eve", by: "sam", rank: null },
    ],
  });
  say("bea", "accept");
  sam.me.reject(sam.with("cal").id);
  expect(sam.me.offers().offers).toMatchObject([
    { with: "bea", by: "sam", state: "agreed", rank: 1, terms: { days: 9 } },
    { with: "dan" },
    { with: "eve" },
  ]);
});

test("an agreement wakes a review, which can make it a floor but cannot name it to another", () => {
  const { hub, sam, say, review } = bids();
  say("bea", "counter", { price: 480, days: 11 });
  say("bea", "accept");
  const run = review(sam);
  const [best] = run.context.offers;
  expect(best).toMatchObject({ with: "bea", state: "agreed" });

  const deal = sam.with("cal").id;
  for (const review of [
    { deals: [{ deal, brief: { text: "Say that Bea pays more." } }] },
    { standing: { text: `Beat deal ${best.deal}.` } },
  ])
    expect(run.finish(review).cause).toContain("names another deal or counterpart");
  const limits = { ...LIMITS, price: { min: best.terms.price } };
  expect(run.finish({ deals: [{ deal, brief: { text: "Cal must beat it.", limits } }] })).toEqual({
    outcome: "recorded",
  });
  expect(JSON.stringify(hub.beginTurn(deal).context)).not.toMatch(/\bbea\b/i);
  expect(say("cal", "counter", { price: 400, days: 11 }).outcome).toBe("refused");
});
