// @module-tag slow
import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { builtInSpeaker, DealError } from "../src/index.ts";
import { connect, INTENT, POLICIES, scratchFile } from "./market.ts";
import { dateOf, Oracle } from "./oracle.ts";

const NAMES = ["buyer", "seller", "rival"];
const RANGES = [
  [10, 40],
  [20, 50],
  [25, 35],
  [10, 20],
  [40, 60],
  [0, 90],
];
const PLENTY = 1e6;
const pick = (list, roll) => list[roll % list.length];
const QUANTITIES = [1, undefined, 2, 1, undefined];
/** Each range limits both the price and the day of delivery. */
const limitsOf = ([min, max]) => ({
  price: { min, max },
  delivery: { min: dateOf(min), max: dateOf(max) },
});

/** Does one random thing at a time to a real store, and tells the oracle what came of it. */
class World {
  views = NAMES.map(() => []);
  turns = [];
  reviews = [];
  events = new Set();
  /** Things that were said about one opportunity alone. */
  confidences = [];

  constructor(policy, file, count) {
    Object.assign(this, {
      policy,
      file,
      count,
      oracle: new Oracle(policy, NAMES),
      ...connect(file),
    });
    this.isMandate = policy === "mandate";
    for (const [index, name] of NAMES.entries()) this.add({ name, a: index, b: 2 });
  }

  play({ act, who, a, b, c, writes }) {
    const name = NAMES[who];
    const deals = this.views[who];
    const live = deals.filter(({ next, state }) =>
      act === "verdict" ? /agreed|approved/.test(state) : next,
    );
    const deal = pick(live.length > 0 && act !== "reopen" ? live : deals, c);
    // A review under introduce commits in parts, and so do the steps that are several acts.
    const isAtomic =
      writes !== null &&
      (this.isMandate || !/review/i.test(act)) &&
      !/^(turn|review|handover)$/.test(act);
    const before = isAtomic && this.snapshot();
    this.fuse.writes = writes ?? PLENTY;
    try {
      this[act]({ name, me: this.host.as(name), deal, a, b, c });
    } catch (error) {
      if (error.message === "The power went.") this.count("torn write");
      else if (!(error instanceof DealError) && !/moved on/.test(error.message)) throw error;
      if (isAtomic)
        assert.deepEqual(this.snapshot(), before, "rule 13: a failed write left something behind");
    }
    if (this.fuse.writes !== (writes ?? PLENTY)) this.check();
  }

  snapshot() {
    return NAMES.map((name) => [this.host.as(name).intents(), this.host.as(name).deals()]);
  }

  check() {
    this.views = NAMES.map((name) => this.host.as(name).deals());
    for (const [who, name] of NAMES.entries()) {
      const views = this.views[who];
      for (const { id, opportunity, opener, with: other, brief } of views) {
        if (!this.oracle.deals.has(id))
          this.oracle.opened(id, opportunity, opener, opener === name ? other : name);
        this.assertDiscreet(name, opportunity, brief);
      }
      this.oracle.assertShown(views);
      if (views.some(({ blockedBy }) => blockedBy === "fulfilled"))
        this.count("held by another deal");
    }
  }

  assertDiscreet(name, opportunity, shown) {
    const text = JSON.stringify(shown);
    for (const other of NAMES)
      assert.ok(other === name || !text.includes(`private brief of ${other}`), "rule 9");
    for (const said of this.confidences)
      assert.ok(
        (said.name === name && said.opportunity === opportunity) || !text.includes(said.text),
        "rule 14",
      );
  }

  add({ name, a, b }) {
    const [range, may, needs] = [pick(RANGES, a), b % 7 === 0 ? "discuss" : "agree", b % 8 === 1];
    const quantity = pick(QUANTITIES, a);
    this.host.as(name).add({
      quantity,
      ...{ name: "port", networks: ["tools"], intent: INTENT, policy: this.policy, may },
      ...{ brief: `The private brief of ${name}.`, needs: needs ? ["start"] : [] },
      limits: this.isMandate ? limitsOf(range) : {},
    });
    this.oracle.granted(name, null, { range, may });
    const state = this.oracle.of(name).state === "paused" ? "paused" : "active";
    this.oracle.moved(name, null, { revoked: false, needs, state, quantity, satisfied: false });
  }

  tell({ name, me, deal, a, b }) {
    const about = a % 2 ? deal : undefined;
    const [text, event] = [`Remember point ${this.oracle.tick()} please`, `${name} ${b % 8}`];
    let acted = false;
    me.once(event, () => {
      me.tell(text, { deal: about?.id });
      acted = true;
    });
    assert.equal(acted, !this.events.has(event), "rule 3");
    this.events.add(event);
    if (!acted) return;
    this.oracle.said(name, about?.opportunity ?? null);
    if (about) this.confidences.push({ name, opportunity: about.opportunity, text });
  }

  amend({ name, me, deal, a, b }) {
    const about = b % 2 ? deal : undefined;
    const grant =
      this.isMandate && b % 5 ? { range: pick(RANGES, a) } : { may: pick(["agree", "discuss"], a) };
    me.amend(grant.range ? { limits: limitsOf(grant.range) } : grant, { deal: about?.id });
    this.oracle.granted(name, about?.opportunity ?? null, grant);
  }

  decide({ name, me, deal, a }) {
    if (!deal) return;
    const directive = pick(["continue", "accept", "accept", "decline", "stop"], a);
    me.decide(deal.id, directive);
    this.oracle.said(name, deal.opportunity, {
      stopped: directive === "stop",
      declined: directive === "decline" && deal.id,
    });
  }

  answer({ name, me }) {
    const { questions } = me.inbox();
    me.answer(Object.fromEntries(questions.map(({ id }) => [id, "March"])));
    for (const { opportunity } of questions) this.oracle.said(name, opportunity, { knows: true });
    if (questions.length > 0) this.count("answer");
  }

  revoke({ name, me, deal, a }) {
    const about = a % 2 ? deal : undefined;
    me.revoke({ deal: about?.id });
    if (!about) return this.oracle.moved(name, null, { revoked: true });
    this.oracle.moved(name, about.opportunity, { stopped: true });
    this.oracle.deals.get(about.id).ended = true;
  }

  handover({ name, me, a }) {
    for (const executor of pick(
      [["host"], ["laptop"], ["laptop", "host"], ["laptop", "host"]],
      a,
    )) {
      me.handover(executor);
      if (executor !== this.oracle.of(name).executor) this.oracle.moved(name, null, { executor });
    }
  }

  lifecycle({ name, me, a }) {
    const event = pick(
      ["wake", "resume", "pause", "wake", "resume", "pause", "wake", "resume", "close"],
      a,
    );
    me[event]();
    if (event === "resume") this.oracle.of(name).satisfied = false;
    const state = { resume: "active", pause: "paused", close: "closed" }[event];
    if (state && state !== this.oracle.of(name).state) this.oracle.moved(name, null, { state });
    for (const deal of this.oracle.deals.values())
      if (state === "closed" && deal.sides.includes(name) && !deal.agreed) deal.ended = true;
  }

  verdict({ name, me, deal, a }) {
    if (!deal) return;
    const known = this.oracle.deals.get(deal.id);
    if (a % 12 === 0) {
      me.reject(deal.id);
      assert.ok(!known.done, "rule 2: a done deal was taken back");
      known.ended = true;
    } else if (a % 3 === 0 || deal.state === "approved") {
      me.done(deal.id);
      assert.ok(known.approvals.size === 2 && !known.ended, "rule 2: done without both approvals");
      this.oracle.completed(known);
      this.count("done");
    } else {
      const isRight = a % 5 > 0;
      me.approve(deal.id, isRight ? deal.termsHash : "0".repeat(64));
      assert.ok(isRight && known.agreed && !known.ended, "rule 2: approved what was not agreed");
      this.oracle.approved(known, name);
    }
  }

  reopen({ name, me, deal }) {
    if (!deal) return;
    me.reopen(deal.id);
    this.oracle.moved(name, deal.opportunity, { stopped: false });
    this.count("later session");
  }

  restart() {
    this.crash();
    Object.assign(this, { turns: [], reviews: [] }, connect(this.file));
  }

  /** Finished runs stay in the list, so that some are finished twice. */
  beginTurn({ a, c }) {
    const open = [...this.oracle.deals.values()].filter(({ ended, agreed }) => !ended && !agreed);
    const runs = open.flatMap(({ id, opportunity }) =>
      ["host", "laptop"].flatMap((executor) => {
        const run = this.host.beginTurn(id, executor);
        if (!run) return [];
        const { principal: name, turns } = run.context;
        this.assertDiscreet(name, opportunity, run.context);
        return { run, id, name, executor, began: this.oracle.tick(), position: turns.length };
      }),
    );
    if (runs.length > 0) this.turns.unshift(pick(runs, a + c));
    return runs.length > 0;
  }

  finishTurn({ a, b, c }, turn = this.turns[c % 3]) {
    if (!turn) return;
    const { context } = turn.run;
    const price = pick([30, 30, 5, 15, 25, 45, 55, 95, "30"], b);
    const delivery = pick(
      [...Array(16).fill(dateOf(Number(price))), dateOf(b % 70), "soon", 30],
      c,
    );
    const terms = this.isMandate ? { price, delivery } : {};
    const action = context.turns.length === 0 ? "propose" : "counter";
    const speech = pick(
      [
        ...Array(3).fill(builtInSpeaker(context)),
        ...Array(4).fill({ action, terms }),
        ...Array(4).fill(
          context.legalActions.includes("accept") || b % 3 === 0
            ? { action: "accept", terms }
            : { action, terms },
        ),
        { action, terms, message: context.brief.split("\n")[0] },
        { action: pick(["propose", "counter", "decline"], b), terms: pick([{}, { price: 30 }], c) },
        pick([{ question: "When?", fact: "start" }, "nonsense"], b),
      ],
      a,
    );
    const { outcome, move } = turn.run.finish(speech);
    this.count(`turn ${outcome}`);
    if (outcome === "recorded") this.oracle.turned(turn, move);
    if (move?.action === "accept") this.count("agreement");
  }

  turn(step) {
    if (this.beginTurn(step)) this.finishTurn(step, this.turns[0]);
  }

  beginReview({ name, me }) {
    const [{ id }] = me.intents();
    const runs = ["host", "laptop"].flatMap((executor) => {
      const run = this.host.beginReview(id, executor);
      return run ? { run, name, executor, began: this.oracle.tick() } : [];
    });
    this.reviews.unshift(...runs);
    return runs.length > 0;
  }

  finishReview({ a, b, c }, review = this.reviews[c % 2]) {
    if (!review) return;
    const { run, name, began } = review;
    const { deals, conversation, questions } = run.context;
    const brief = pick(
      [
        ...Array(8).fill({}),
        { limits: limitsOf(pick(RANGES, b)) },
        pick([{ may: "agree" }, { needs: [] }, { limits: {} }], b),
        { facts: { start: "March" } },
        ...Array(3).fill({ text: conversation.findLast(({ kind }) => kind === "message")?.text }),
      ],
      a,
    );
    const isLazy = b % 8 === 0;
    const found = run.search(["python"]);
    const ids = new Set([
      ...deals.map(({ id }) => id),
      ...(this.isMandate ? [] : found.flatMap(({ deal }) => deal ?? [])),
    ]);
    const decision = pick([undefined, "continue", "continue", "accept"], c);
    const updates = isLazy ? [] : [...ids].map((deal) => ({ deal, brief, decision }));
    const read = (id) => {
      const scope = this.oracle.of(name, id.split("-")[0]);
      Object.assign(scope, { readAt: Math.max(scope.readAt, began), briefedAt: began });
    };
    for (const update of this.isMandate ? [] : updates) {
      run.brief(update);
      this.oracle.reviewed(review);
      read(update.deal);
    }
    const { outcome } = run.finish({
      ...(this.isMandate && {
        deals: updates,
        standing: brief,
        open: found.map(({ id }) => ({ candidate: id })),
      }),
      retire: b % 5 === 0 ? questions.map(({ id }) => id) : [],
      ask: b % 11 === 0 ? [{ text: "When?", fact: "start" }] : [],
    });
    this.count(`review ${outcome}`);
    if (outcome !== "recorded") return;
    this.oracle.reviewed(review);
    assert.ok(!review.isOver, "rule 3: a review was recorded twice");
    review.isOver = true;
    this.oracle.of(name).readAt = began;
    for (const { deal } of updates) read(deal);
  }

  review(step) {
    if (this.beginReview(step)) this.finishReview(step, this.reviews[0]);
  }
}

const WEIGHTS = {
  ...{
    turn: 22,
    beginTurn: 10,
    finishTurn: 10,
    review: 26,
    beginReview: 5,
    finishReview: 5,
    verdict: 10,
    reopen: 6,
  },
  ...{
    add: 4,
    tell: 6,
    amend: 6,
    decide: 2,
    answer: 3,
    revoke: 1,
    handover: 5,
    lifecycle: 3,
    restart: 1,
  },
};
const roll = fc.nat(999);
const step = fc.noBias(
  fc.record({
    act: fc.constantFrom(
      ...Object.entries(WEIGHTS).flatMap(([act, weight]) => Array(weight).fill(act)),
    ),
    who: fc.nat(NAMES.length - 1),
    ...{ a: roll, b: roll, c: roll },
    writes: fc.nat(59).map((writes) => (writes < 6 ? writes : null)),
  }),
);

test.each(POLICIES)("under %s, no interleaving breaks a rule", (policy) => {
  const seen = {};
  const count = (what) => {
    seen[what] = (seen[what] ?? 0) + 1;
  };
  const property = fc.property(fc.array(step, { minLength: 150, maxLength: 150 }), (steps) => {
    const world = new World(policy, scratchFile(), count);
    try {
      for (const one of steps) world.play(one);
    } finally {
      world.crash();
    }
  });
  fc.assert(property, {
    seed: Number(process.env.DEAL_SEED ?? 7),
    numRuns: Number(process.env.DEAL_RUNS ?? 30),
    endOnFailure: true,
  });

  const outcomes = [
    "turn recorded",
    "turn refused",
    "turn stale",
    "turn asked",
    "review recorded",
    "review stale",
  ];
  for (const what of [
    ...outcomes,
    "agreement",
    "done",
    "answer",
    "later session",
    "torn write",
    "held by another deal",
  ])
    expect(seen[what] ?? 0, what).toBeGreaterThan(0);
});
