import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { Host, openDatabase } from "../src/index.ts";
import { MIGRATIONS } from "../src/store/migrations.ts";
import { at, Bicycles, twoBuyers } from "./bicycles.ts";

const PLACES = [
  ["at the host", []],
  ["a guest", ["sam"]],
];
const names = (deals) => deals.map((deal) => deal.with).sort();

test.each(PLACES)("one bicycle is sold once, by a seller who is %s", async (_, guests) => {
  const { market, sam, bea, cal } = await twoBuyers({ quantity: 1 }, guests);
  expect(names(bea.me.deals())).toEqual(["sam"]);
  sam.approve("bea");
  expect(() => sam.approve("cal")).toThrow(`${sam.with("bea").id} with bea`);
  expect(sam.with("cal")).toMatchObject({ state: "agreed", blockedBy: "fulfilled" });
  expect(sam.me.inbox().approvals).toEqual([]);

  const dan = market.add("dan");
  await market.run();
  expect(dan.me.deals()).toEqual([]);

  bea.me.reject(bea.with("sam").id);
  await market.run();
  expect(dan.with("sam").state).toBe("agreed");
  sam.approve("cal");
  cal.approve("sam");
  await market.sync();
  cal.me.done(cal.with("sam").id);
  await market.sync();
  expect(dan.with("sam")).toMatchObject({ state: "declined", reason: "sam withdrew." });
  expect(JSON.stringify(dan.me.deals())).not.toMatch(/"(bea|cal)"|quantity/);
});

test("an approval that uses up the quantity stops a turn that is under way", async () => {
  const { market, sam } = await twoBuyers({ quantity: 1 });
  sam.me.reject(sam.with("cal").id);
  const id = sam.me.reopen(sam.with("cal").id);
  const turn = market.hub.beginTurn(id);
  sam.approve("bea");
  expect(turn.finish({ action: "propose", terms: { price: 400 } }).outcome).toBe("stale");
  expect(sam.with("cal")).toMatchObject({ state: "paused", blockedBy: "fulfilled" });
  sam.add({ quantity: 2 });
  await market.run();
  expect(sam.with("cal").state).toBe("agreed");
});

test.each(PLACES)("with no quantity, a done deal ends the search of one %s", async (_, guests) => {
  const { market, sam, bea } = await twoBuyers({}, guests);
  sam.approve("bea");
  expect(sam.with("cal").alsoApproved).toEqual([{ id: sam.with("bea").id, with: "bea" }]);
  bea.approve("sam");
  await market.sync();
  sam.me.done(sam.with("bea").id);
  sam.approve("cal");

  const dan = market.add("dan");
  sam.me.wake();
  await market.sync();
  bea.me.reopen(bea.with("sam").id);
  await market.run();
  expect([dan.me.deals(), bea.with("sam").state]).toEqual([[], "agreed"]);
  sam.me.resume();
  await market.run();
  expect(dan.with("sam").state).toBe("agreed");
});

test("a guest's side keeps it from those on the same side", async () => {
  const market = new Bicycles();
  const bea = market.add("bea", {}, { isGuest: true });
  market.add("cal");
  market.add("eve", { side: undefined });
  await market.run();
  expect(names(bea.me.deals())).toEqual(["eve"]);
});

test.each([0, 1.5, 1001, "1"])("a quantity of %j is refused", (quantity) => {
  expect(() => new Bicycles().add("sam", { quantity })).toThrow("quantity must be a whole number");
});

test.each(PLACES)("wake reaches past the first 30 candidates of one %s", async (_, guests) => {
  const market = new Bicycles();
  for (let index = 0; index < 33; index++) market.add(`buyer${index}`);
  await market.hub.run();
  const { me, host, venues } = market.add("sam", {}, { isGuest: guests.length > 0 });
  const run = () => host.run({ venues, speaker: () => ({ action: "decline" }) });
  await run();
  expect(me.deals()).toHaveLength(30);
  me.wake();
  await run();
  expect(me.deals()).toHaveLength(33);
});

test("a store of the first schema keeps its hire, and its intents go on looking", async () => {
  const connection = new DatabaseSync(":memory:");
  const brief = JSON.stringify({ text: "", facts: {}, needs: [], limits: {}, may: "agree" });
  connection.exec(`${MIGRATIONS[0]}; PRAGMA user_version = 1;
    INSERT INTO deal_principals (name, executor) VALUES ('sam', 'host'), ('bea', 'host');
    INSERT INTO deal_intents (id, principal, name, text, policy)
      SELECT name, name, 'bike', 'A bicycle', 'mandate' FROM deal_principals;
    INSERT INTO deal_search (rowid, text) SELECT seq, text FROM deal_intents;
    INSERT INTO deal_networks SELECT id, 'town' FROM deal_intents;
    INSERT INTO deal_briefs (intent, source, basis, content, at)
      SELECT id, 'principal', 0, '${brief}', 0 FROM deal_intents;
    INSERT INTO deal_sides (opportunity, intent) SELECT 'd', id FROM deal_intents;
    INSERT INTO deal_sessions (id, opportunity, session, opener, responder, open)
      VALUES ('d', 'd', 1, 'sam', 'bea', 0), ('d-2', 'd', 2, 'sam', 'bea', 0);
    INSERT INTO deal_agreements SELECT id, '{}', 'hash', 0 FROM deal_sessions;
    INSERT INTO deal_approvals SELECT deal, id, hash, 0 FROM deal_agreements, deal_intents;
    INSERT INTO deal_completions VALUES ('d', 'sam', 0);
    INSERT INTO deal_hires VALUES ('d-2');`);
  const host = new Host(openDatabase(connection));
  const sam = host.as("sam");
  expect(sam.deals()).toMatchObject([
    { state: "done", hired: false },
    { state: "approved", hired: true },
  ]);
  expect(() => sam.done("d-2")).toThrow("verified");
  expect(sam.intents()).toMatchObject([{ side: null, quantity: null, looking: true }]);
  host.as("cal").add({ name: "bike", networks: ["town"], intent: "A bicycle" });
  await host.run({ speaker: at() });
  expect(names(host.as("cal").deals())).toEqual(["bea", "sam"]);
});
