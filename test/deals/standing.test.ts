// What every view says of a deal, and the versions that its acts name.
import { DatabaseSync } from "@photostructure/sqlite";
import { builtInSpeaker, Host, openDatabase } from "@proctor/negotiation";
import { expect, test } from "vitest";
import { act } from "../../src/actions/deal/act.ts";
import { limitsFromFields } from "../../src/deals/amendment-flags.ts";
import { sideOf } from "../../src/deals/side.ts";
import { standingOf } from "../../src/deals/standing.ts";
import { hostLines } from "../../src/views/deals/market.ts";
import { inboxText, statusText } from "../../src/views/deals/status.ts";

const unpainted = (_, text) => text;
const NOTHING = { questions: [], failures: [] };
const OPEN = {
  id: "d",
  with: "sam",
  intent: "bike",
  opportunity: "o",
  policy: "mandate",
  opener: "sam",
  state: "open",
  next: "bea",
  reason: null,
  approvedBy: [],
};
const paused = (blockedBy, more = {}) => ({ state: "paused", blockedBy, ...more });
const settled = (state, more = {}) => ({ state, next: null, ...more });
const asked = (opportunity) => ({ questions: [{ intent: "bike", opportunity }] });
const failed = (role) => ({ failures: [{ intent: "bike", role }] });

test.for([
  [{}, {}, "your agent's turn", null, null],
  [{ next: "sam" }, failed("speaker"), "sam's turn", null, null],
  [{}, asked("another"), "your agent's turn", null, null],
  [{ awaits: "confirmation" }, {}, "bea would accept. Nothing is agreed until", null, null],
  [{}, failed("speaker"), "speaker for bike could not work", "failure", null],
  [{ blockedBy: "unread-input", awaitsReview: true }, {}, "waits for your agent", null, null],
  [paused("needs-brief", { awaitsReview: true }), {}, "waits for your agent", null, null],
  [{ blockedBy: "unread-input" }, failed("reviewer"), "reviewer for bike", "failure", null],
  [paused(undefined), asked(null), "held up on sam's side", null, null],
  [paused("question"), asked("o"), "your answer", "answer", null],
  [paused("needs-brief"), asked(null), "your answer", "answer", null],
  [paused("question"), {}, "withdrawn unanswered", "stuck", "wake"],
  [paused("refused-turns"), asked(null), "could not take its turn", "stuck", "wake"],
  [paused("needs-brief"), {}, "Set a limit, or withdraw", "stuck", "limits"],
  [paused("stopped", { decidedBy: "review" }), {}, "Your agent stopped it", "stuck", "continue"],
  [paused("stopped", { decidedBy: "principal" }), {}, "You stopped it", null, "continue"],
  [paused("inactive-intent"), {}, "until you resume", null, "resume"],
  [paused("revoked"), {}, "nothing more", null, null],
  [settled("agreed"), {}, "for you to approve", "approval", "approve"],
  [settled("agreed", { approvedBy: ["bea"] }), {}, "for sam to approve", null, null],
  [settled("agreed", { blockedBy: "fulfilled" }), {}, "your other deals", null, null],
  [settled("approved"), {}, "Both of you", null, "done"],
  [settled("approved", { hired: true }), {}, "has been verified", null, null],
  [settled("declined"), asked("o"), "has ended", null, null],
])("a deal that is %j, with %j, says %j", ([facts, waits, says, need, next]) => {
  expect(standingOf("bea", { ...OPEN, ...facts }, { ...NOTHING, ...waits })).toMatchObject({
    says: expect.stringContaining(says),
    need,
    next,
  });
});

test("a copy of another host's deal says when that host was last heard from", () => {
  const copy = { ...OPEN, venue: "https://host.example", hostHeardAt: Date.UTC(2020, 0, 2, 3, 4) };
  expect(hostLines(copy)).toContain("It was last heard from at 2020-01-02 03:04 UTC.");
  const fresh = { ...copy, hostHeardAt: Date.now() };
  expect(hostLines(fresh)).toEqual([]);
  expect(hostLines(fresh, { staysOpen: true }).join()).toContain("last heard");
  expect(hostLines({ ...fresh, awaits: "delivery" }).join()).toContain("has yet to record");
});

async function market(speaker) {
  const host = new Host(openDatabase(new DatabaseSync(":memory:")));
  const mandate = (price) => ({
    name: "bike",
    networks: ["town"],
    intent: "A bicycle",
    limits: { price },
  });
  host.as("bea").add(mandate({ max: 500, ideal: 300 }));
  host.as("sam").add(mandate({ min: 350, ideal: 600 }));
  await host.run({ speaker });
  return { host, bea: host.as("bea") };
}

test("every act that names a version acts once", async () => {
  const { bea } = await market(builtInSpeaker);
  const onDeal = () => ({ deal: bea.deals()[0].id, version: sideOf(bea).deals[0].version });
  const onIntent = () => ({ intent: "bike", version: sideOf(bea).intents[0].version });
  for (const make of [
    () => ({ act: "tell", text: "Hurry", ...onIntent() }),
    () => ({ act: "limits", limits: { price: { max: "900" } }, ...onIntent() }),
    () => ({ act: "approve", hash: bea.deals()[0].termsHash, ...onDeal() }),
    () => ({ act: "reject", ...onDeal() }),
  ]) {
    const sent = make();
    act(bea, sent);
    expect(() => act(bea, sent)).toThrow("Nothing was done");
  }
  expect(bea.intents()[0].conversation.map(({ kind }) => kind)).toEqual([
    "mandate",
    "message",
    "amendment",
  ]);
});

test("the command line and the live views agree on what is stuck, and on what is decided", async () => {
  const { host } = await market(() => ({ action: "nonsense" }));
  const me = host.as(host.as("bea").deals()[0].opener);
  const [{ kind, deal }] = sideOf(me).needs;
  expect(kind).toBe("stuck");
  expect(inboxText(me.name, me.inbox(), unpainted)).toContain(deal.standing.says);
  expect(statusText(me.name, me.deals(), me.inbox(), [], unpainted)).toContain("deal wake");
  me.pause();
  expect(sideOf(me).needs).toEqual([]);
  expect(inboxText(me.name, me.inbox(), unpainted)).toContain("Nothing waits");
});

test("a form changes only the parts of a limit that it names", () => {
  const present = { price: { min: 1, max: 500, ideal: 300, weight: 2 } };
  const fields = {
    price: { min: "", max: " 250 " },
    colour: { oneOf: "red, blue" },
    python: { oneOf: '"3.10", "a, b"' },
    due: { max: "2027-03-15" },
  };
  expect(limitsFromFields(fields, present)).toEqual({
    price: { max: 250, weight: 2 },
    colour: { oneOf: ["red", "blue"] },
    python: { oneOf: ["3.10", "a, b"] },
    due: { max: "2027-03-15" },
  });
  expect(() => limitsFromFields({ price: { max: "3,000" } }, present)).toThrow(
    "The limit on price needs a plain number",
  );
});
