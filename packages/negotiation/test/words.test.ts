// A person's words have an effect, or they are told that they have none.
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { builtInSpeaker } from "../src/index.ts";
import { yesOrNo } from "../src/rules/answers.ts";
import { market, POLICIES, RECORDED, refusal, scratchFile } from "./market.ts";

const upTo = (max) => ({ limits: { price: { max } } });
const statesOf = (who) => who.deals().map(({ state }) => state);
const answerAll = (who, text) =>
  who.answer(Object.fromEntries(who.inbox().questions.map(({ id }) => [id, text])));

test("prose that no model reviews holds the deals, whoever speaks, until a clear yes", async () => {
  const { host, buyer } = market();
  const run = () => host.run({ speaker: (context) => builtInSpeaker(context) });
  expect(buyer.tell("Lower my maximum to 3000").notes.join(" ")).toMatch(/changes no limit/);
  await run();
  expect(statesOf(buyer)).toEqual(["paused", "paused"]);
  expect(buyer.inbox().questions).toMatchObject([{ yesOrNo: true, deal: null }]);
  expect(answerAll(buyer, "No more than 3000").notes).toEqual([expect.stringMatching(/neither/)]);
  await run();
  expect(buyer.inbox().questions).toHaveLength(1);
  expect(answerAll(buyer, "No problem, go ahead").notes).toEqual([]);
  await run();
  expect(statesOf(buyer)).toEqual(["agreed", "agreed"]);
});

test.each([
  [true, ["yes", "Yes, please!", "OK.", "No problem, go ahead", "that’s fine", true]],
  [false, ["no", "No, thanks.", "Never", false]],
  [
    null,
    ["yes, if it is cheap", "no idea", "No, go ahead", "not sure", "yes?", "thanks", undefined],
  ],
])("an answer is read as %s only if all of it says so", (meaning, answers) => {
  expect(answers.map(yesOrNo)).toEqual(answers.map(() => meaning));
});

test("a typed limit shows at once, and ends the wait after a message to one deal", async () => {
  const { host, buyer, deal, sibling } = market();
  buyer.tell("Lower my maximum", { deal });
  await host.run();
  buyer.amend(upTo(2100));
  expect(buyer.deal(deal)).toMatchObject({ ...upTo(2100), brief: upTo(2100) });
  expect(buyer.intents()[0].conversation.at(-1).text).toBe("Set price to at most 2100.");
  await host.run();
  expect(buyer.deal(deal)).toMatchObject({ state: "agreed", outsideLimits: [] });
  expect(buyer.deal(sibling)).toMatchObject({ state: "agreed", outsideLimits: ["price"] });
});

test("a message about an agreed deal is refused, and one about all deals names it", async () => {
  const { host, buyer, deal } = market();
  await host.run();
  expect(() => buyer.tell("Withdraw", { deal })).toThrow(/already agreed.*reject it/);
  expect(buyer.tell("Withdraw").notes.at(-1)).toContain(`${deal} with seller`);
  buyer.reject(deal);
  expect(buyer.tell("Ask for less", { deal }).notes).toEqual([expect.stringMatching(/reopened/)]);
});

test.each(POLICIES)("under %s a needed fact is asked once for all deals", async (policy) => {
  const { host, buyer } = market(policy, { buyer: { needs: ["start"] } });
  await host.run();
  expect(buyer.inbox().questions).toMatchObject([{ fact: "start", deal: null }]);
  answerAll(buyer, "March");
  await host.run();
  expect(statesOf(buyer)).toEqual(["agreed", "agreed"]);
  expect(buyer.intents()[0].questions).toHaveLength(1);
});

test("a message is not an answer, and gives a fact only if it names one that was not asked for", () => {
  const { host, buyer, deal, review } = market("mandate", { buyer: { needs: ["start"] } });
  const giving = (facts, retire) => review(buyer, { standing: { facts }, retire });
  buyer.tell("hello there");
  expect(giving({ start: "hello" })).toEqual(refusal(/do not say that this is "start"/));
  review(buyer, { standing: {}, deals: [{ deal, brief: {} }] });
  host.beginTurn(deal).finish({ question: "When?", fact: "start" });
  const [{ id }] = buyer.inbox().questions;
  buyer.tell("hello, I cannot start yet, and our city is Oslo");
  expect(giving({ start: "hello" }, [id])).toEqual(refusal(/not an answer/));
  expect(giving({ city: "Oslo" })).toEqual(RECORDED);
  buyer.answer({ [id]: "In March" });
  expect(giving({ start: "March", colour: "March" })).toEqual(refusal(/"colour"/));
  expect(giving({ start: "March" })).toEqual(RECORDED);
});

test("each deal's question is in the inbox under its name, and in the dialogue", () => {
  const { host, buyer, deal, sibling, review } = market();
  for (const id of [deal, sibling]) host.beginTurn(id).finish({ question: "Colour?" });
  const { questions } = buyer.inbox();
  expect(questions.map((one) => one.deal.with)).toEqual(["seller", "rival"]);
  buyer.answer({ [questions[1].id]: "Red" });
  review(buyer, { say: [{ text: "Noted", deal: sibling }] });
  expect(buyer.inbox().messages).toMatchObject([{ text: "Noted", deal: { id: sibling } }]);
  const said = buyer.intents()[0].dialogue.filter((entry) => entry.deal?.id === sibling);
  expect(said.map(({ author, text }) => `${author}: ${text}`).sort()).toEqual([
    "agent: Colour?",
    "agent: Noted",
    "principal: Red",
  ]);
  buyer.tell("Thanks");
  expect(buyer.inbox().messages).toEqual([]);
});

test("a brief that is too long is never cut: its deals wait, and its writer is told", async () => {
  const brief = `${"I like builders. ".repeat(23)}No press.`;
  const { host, buyer, mandate } = market("introduce", { buyer: { brief } });
  buyer.tell("And never on a Monday");
  await host.run();
  answerAll(buyer, "yes");
  await host.run();
  expect(buyer.deals()).toMatchObject(Array(2).fill({ turns: [], brief: { text: brief } }));
  expect(buyer.inbox().messages).toMatchObject([{ text: expect.stringMatching(/400 char/) }]);
  expect(buyer.add(mandate("buyer", { brief: `${brief}!` })).warnings[0]).toMatch(/400 char/);
  expect(buyer.add(mandate("buyer", { brief: "No press." })).warnings).toEqual([]);
  await host.run();
  expect(statesOf(buyer)).toEqual(["agreed", "agreed"]);
});

test("a number in a brief's prose earns a warning, and one inside a name does not", () => {
  const { buyer, mandate } = market();
  const warnings = (brief) => buyer.add(mandate("buyer", { brief })).warnings;
  expect(warnings("Never pay over $3,500, or 2k up front.")[0]).toMatch(/names 3,500, 2, but/);
  expect(warnings("It must run on S3, in UTF-8, under v2.1.")).toEqual([]);
});

test("a message that holds the brief's facts or limits as JSON is refused", () => {
  const { deal, sibling, say } = market("mandate", { buyer: { facts: { start: "March" } } });
  for (const [id, message] of [
    [deal, JSON.stringify({ limits: { price: { max: 4000 } } }, null, 2)],
    [deal, "FYI {'start': 'March'}"],
    [sibling, JSON.stringify(JSON.stringify({ max: 4000 }))],
  ])
    expect(say(id, "propose", 3000, { message })).toEqual(refusal(/quotes/));
  const message = 'We can start in March, with {"max": 40000} rows.';
  expect(say(deal, "propose", 3000, { message })).toMatchObject(RECORDED);
});

test("a speaker or reviewer that cannot work is in the inbox until it works again", async () => {
  const { host, buyer } = market();
  const stop = new AbortController();
  const speaker = () => stop.abort(new Error("It answered 401."));
  await host.run({ speaker, unavailable: stop.signal });
  buyer.wake();
  await host.run({
    speaker: () => new Promise(() => {}),
    deadlineMs: 1,
    reviewer: () => ({ x: 1 }),
  });
  expect(
    buyer
      .inbox()
      .failures.map(({ role, cause }) => `${role}: ${cause}`)
      .sort(),
  ).toEqual(["reviewer: x is not a known key.", "speaker: It answered 401."]);
  buyer.wake();
  await host.run();
  expect([buyer.inbox().failures, statesOf(buyer)]).toEqual([[], ["agreed", "agreed"]]);
});

test("a review that narrows a limit keeps its weight", () => {
  const limits = { price: { max: 4000, weight: 9 } };
  const { buyer, deal, review } = market("mandate", { buyer: { limits } });
  buyer.wake();
  review(buyer, { deals: [{ deal, brief: upTo(3000) }] });
  expect(buyer.deal(deal).limits).toEqual({ price: { max: 3000, weight: 9 } });
});

test("an amendment that the first release stored as JSON is shown in words", () => {
  const file = scratchFile();
  const { buyer } = market("mandate", { file });
  buyer.amend({ limits: { price: { max: 3000, ideal: 2500 } }, facts: { start: "2027-03-15" } });
  const stored = 'Set start to "2027-03-15", price to {"max":3000,"ideal":2500}.';
  const db = new DatabaseSync(file);
  db.prepare("UPDATE deal_messages SET text = ? WHERE kind = 'amendment'").run(stored);
  db.close();
  const [{ dialogue, conversation }] = buyer.intents();
  expect(dialogue.at(-1).text).toBe(
    "Set price to at most 3000, ideally 2500; start to 2027-03-15.",
  );
  expect(conversation.at(-1).text).toBe(stored);
});
