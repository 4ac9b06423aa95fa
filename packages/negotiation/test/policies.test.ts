import { describe, expect, test } from "vitest";
import { market, POLICIES, refusal, SECRET } from "./market.ts";

describe.each(POLICIES)("under %s", (policy) => {
  const isMandate = policy === "mandate";

  test("new input makes briefs stale only under mandate, and a lifecycle event never does", () => {
    const { buyer, deal, review } = market(policy);
    for (const event of ["pause", "resume", "wake"]) buyer[event]();
    review(buyer);
    expect(buyer.deal(deal).state).toBe("open");
    buyer.tell("Hello");
    review(buyer);
    expect(buyer.deal(deal).state).toBe(isMandate ? "paused" : "open");
  });

  test("input about one deal holds that one alone", () => {
    const { host, buyer, deal, sibling } = market(policy);
    const turn = host.beginTurn(sibling);
    buyer.tell("Careful", { deal });
    expect([host.beginTurn(deal), turn.isCurrent()]).toEqual([null, true]);
  });

  test("a resumed intent and stalled deals wake one review, only under introduce", () => {
    const { host, buyer, deal, sibling, intentOf, review } = market(policy);
    expect(intentOf(buyer).awake).toBe(false);
    for (const id of [deal, sibling]) host.beginTurn(id).finish({ question: "When?" });
    expect(intentOf(buyer).awake).toBe(!isMandate);
    if (!isMandate) review(buyer);
    expect(intentOf(buyer).awake).toBe(false);
    buyer.pause();
    buyer.resume();
    expect(intentOf(buyer).awake).toBe(!isMandate);
  });

  test("a search opens every result only under introduce", () => {
    const { buyer, beginReview } = market(policy, { open: false });
    beginReview(buyer).search(["python"]);
    expect(buyer.deals()).toHaveLength(isMandate ? 0 : 2);
  });

  test("a later session waits for what was said since the last, and has none of its decisions", async () => {
    const { host, buyer, seller, deal, say, builtInReview, beginReview } = market(policy);
    buyer.decide(deal, "decline");
    await builtInReview(buyer);
    say(deal, "decline");
    buyer.tell("Only weekdays");
    await builtInReview(buyer);
    const next = seller.reopen(deal);
    await builtInReview(seller);
    say(next, "propose", 3000);
    expect(beginReview(buyer).finish({ ask: [{ text: "Why?", deal }] }).outcome).toBe("recorded");
    expect(host.beginTurn(next)).toBeNull();
    buyer.wake();
    await builtInReview(buyer);
    const expected = {
      brief: `${SECRET}\nOnly weekdays`,
      decision: "continue",
      earlier: [[{ action: "decline" }]],
    };
    expect(host.beginTurn(next).context).toMatchObject(expected);
  });

  test("a revoked deal stays stopped when the counterpart reopens it", async () => {
    const { host, buyer, seller, deal } = market(policy);
    buyer.revoke({ deal });
    const next = seller.reopen(deal);
    await host.run();
    expect(buyer.deal(next)).toMatchObject({ state: "paused", decision: "stop" });
  });

  describe("the built-in review", () => {
    test("passes words on once, and a new mandate withdraws those about everything", async () => {
      const { buyer, deal, sibling, mandate, builtInReview } = market(policy);
      const texts = async () => {
        await builtInReview(buyer);
        return [deal, sibling].map((id) => buyer.deal(id).brief.text.split("\n"));
      };
      buyer.tell("Old");
      buyer.tell("Theirs", { deal });
      buyer.amend({ facts: { seats: 3 } });
      expect(await texts()).toEqual([
        [SECRET, "Old", "Theirs"],
        [SECRET, "Old"],
      ]);
      buyer.add(mandate("buyer", { brief: "Fresh" }));
      buyer.tell("New");
      await texts();
      buyer.tell("Newer");
      expect(await texts()).toEqual([
        ["Fresh", "Theirs", "New", "Newer"],
        ["Fresh", "New", "Newer"],
      ]);
    });

    test("keeps an answer to its own deal, until that fact is typed again", async () => {
      const { host, buyer, deal, sibling, mandate, builtInReview } = market(policy, {
        buyer: { facts: { day: "any" } },
      });
      const days = async () => {
        await builtInReview(buyer);
        return [deal, sibling].map((id) => buyer.deal(id).brief.facts.day);
      };
      host.beginTurn(deal).finish({ question: "Which day?", fact: "day" });
      buyer.answer({ [buyer.inbox().questions[0].id]: "Monday" });
      buyer.amend({ facts: { seats: 3 } });
      expect(await days()).toEqual(["Monday", "any"]);
      buyer.add(mandate("buyer", { facts: {} }));
      expect(await days()).toEqual(["Monday", undefined]);
      buyer.amend({ facts: { day: "Friday" } });
      expect(await days()).toEqual(["Friday", "Friday"]);
    });

    test("asks before the built-in speaker goes on past words that it cannot read", async () => {
      const { host, buyer, deal, sibling } = market(policy);
      const states = async () => {
        await host.run();
        return [deal, sibling].map((id) => buyer.deal(id).state);
      };
      const reply = (scope, text) =>
        buyer.answer({
          [buyer.intents()[0].questions.find((one) => one.opportunity === scope).id]: text,
        });
      buyer.tell("Not this one", { deal });
      buyer.tell("Take care");
      expect(await states()).toEqual(["paused", "paused"]);
      const [general, own] = buyer.inbox().questions;
      if (isMandate) buyer.answer({ [general.id]: "yes", [own.id]: "no" });
      else reply(null, "yes");
      expect(await states()).toEqual(["paused", "agreed"]);
    });
  });
});

function asked(policy) {
  const scene = market(policy);
  scene.buyer.wake();
  scene.review(scene.buyer, { ask: [{ text: "When?" }, { text: "Where?" }] });
  return { ...scene, ids: scene.buyer.inbox().questions.map(({ id }) => id) };
}

test("under mandate there is one batch of questions, answered whole or not at all", () => {
  const { buyer, ids, review } = asked("mandate");
  expect(() => buyer.answer({ [ids[0]]: "March" })).toThrow(/together/);
  buyer.wake();
  expect(review(buyer, { ask: [{ text: "Why?" }] })).toEqual(refusal(/still open/));
  expect(buyer.inbox().questions).toHaveLength(2);
  buyer.answer({ [ids[0]]: "March", [ids[1]]: "Here" });
  expect(buyer.inbox().questions).toEqual([]);
  expect(() => buyer.answer({ [ids[0]]: "April" })).toThrow(/has been answered/);
});

test("under introduce questions stand alone, outreach goes on, and a late answer is one message", () => {
  const { host, buyer, deal, ids, review, intentOf } = asked("introduce");
  expect(host.beginTurn(deal)).not.toBeNull();
  buyer.answer({ [ids[0]]: "March" });
  review(buyer, { retire: [ids[1]] });
  for (const _ of [1, 2]) buyer.answer({ [ids[1]]: "Here" });
  expect(intentOf(buyer).questions.map(({ state }) => state)).toEqual(["answered", "retired"]);
  expect(intentOf(buyer).conversation.slice(1)).toMatchObject([
    { kind: "answer" },
    { kind: "message", text: "Here" },
  ]);
});

test("under mandate nobody is approached on a stale standing brief", () => {
  const { buyer, seller, intentOf, review } = market("mandate", { open: false });
  buyer.tell("One more thing");
  expect(review(buyer, { open: [{ candidate: intentOf(seller).id }] })).toEqual(
    refusal(/up to date/),
  );
});

test("an introduction has no terms, and no turn before a brief of 400 characters at most", async () => {
  const scene = market("introduce", { open: false, buyer: { brief: "long ".repeat(200) } });
  const { host, buyer, beginReview, review, builtInReview, say } = scene;
  const [{ deal }] = beginReview(buyer).search(["python"]);
  expect(host.beginTurn(deal)).toBeNull();
  buyer.amend({ facts: { city: "Oslo" } }, { deal });
  review(buyer);
  expect(host.beginTurn(deal)).toBeNull();
  buyer.wake();
  await builtInReview(buyer);
  expect(host.beginTurn(deal)).toBeNull();
  buyer.wake();
  review(buyer, { deals: [{ deal, brief: { text: "long ".repeat(80) }, decision: "continue" }] });
  expect(host.beginTurn(deal).context.brief).toHaveLength(400);
  expect(say(deal, "propose", 0, { terms: { price: 1 } })).toEqual(refusal(/no terms/));
});
