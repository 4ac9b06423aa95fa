// The rules again, from the outside: what each principal granted and when, and what has been
// recorded. It shares no code with the host, and is told only what was asked of the host and what
// the host replied.
import assert from "node:assert/strict";

const within = ([min, max], price) => typeof price === "number" && price >= min && price <= max;
export const dateOf = (day) => new Date(Date.UTC(2027, 0, 1 + day)).toISOString().slice(0, 10);
const dayOf = (date) =>
  /^\d{4}-/.test(date) ? (Date.parse(date) - Date.UTC(2027, 0, 1)) / 86_400_000 : null;
const common = (a, b = a) => [Math.max(a[0], b[0]), Math.min(a[1], b[1])];

/**
 * One principal's wishes for all of their deals, or for one opportunity. Times are ticks of the
 * oracle's clock.
 */
const scope = () => ({ saidAt: 0, movedAt: 0, readAt: 0, briefedAt: 0, own: {}, knows: false });

export class Oracle {
  now = 0;
  deals = new Map();
  people = new Map();

  constructor(policy, names) {
    this.policy = policy;
    for (const name of names)
      this.people.set(name, { ...scope(), state: "active", executor: "host", about: new Map() });
  }

  tick() {
    return ++this.now;
  }

  of(name, opportunity = null) {
    const person = this.people.get(name);
    if (opportunity === null) return person;
    if (!person.about.has(opportunity)) person.about.set(opportunity, scope());
    return person.about.get(opportunity);
  }

  moved(name, opportunity, change = {}) {
    Object.assign(this.of(name, opportunity), { movedAt: this.tick() }, change);
  }

  said(name, opportunity, change) {
    this.moved(name, opportunity, change);
    this.of(name, opportunity).saidAt = this.now;
  }

  /** `grant` has a `range` of prices, what the agent `may` do, or both. */
  granted(name, opportunity, grant) {
    const about = this.of(name, opportunity);
    const wasCurrent = about.briefedAt >= about.saidAt;
    this.said(name, opportunity, grant);
    // An amendment is itself a brief, and lacks only what the last one lacked.
    if (wasCurrent) about.briefedAt = this.now;
    if (opportunity !== null) return void Object.assign(about.own, grant);
    for (const deal of this.of(name).about.values()) {
      if (grant.range) deal.range = common(grant.range, deal.own.range);
      if (grant.may) deal.may = deal.own.may === "discuss" ? "discuss" : grant.may;
    }
  }

  assertActs(name, executor, began) {
    const person = this.of(name);
    assert.ok(person.state === "active" && !person.revoked, "rule 12: it acted with no authority");
    assert.equal(person.executor, executor, "rule 15");
    assert.ok(person.movedAt < began, "rule 12: it acted on an old context");
  }

  reviewed({ name, executor, began }) {
    this.assertActs(name, executor, began);
    for (const deal of this.of(name).about.values())
      assert.ok(deal.saidAt < began, "rule 12: a review missed input");
  }

  dealsOf(name) {
    return [...this.deals.values()].filter(({ sides, ended }) => sides.includes(name) && !ended);
  }

  /** Whether the intent has what it wanted, as far as the deal with this id is concerned. */
  hasEnough(name, id) {
    const { quantity = Infinity, satisfied } = this.of(name);
    const approved = this.dealsOf(name).filter(({ approvals }) => approvals.has(name));
    return approved.length >= quantity || Boolean(satisfied && !id.includes("-"));
  }

  approved(deal, name) {
    if (deal.approvals.has(name)) return;
    const approved = this.dealsOf(name).filter(({ approvals }) => approvals.has(name));
    assert.ok(approved.length < (this.of(name).quantity ?? Infinity), "approved past the quantity");
    deal.approvals.add(name);
  }

  completed(deal) {
    if (deal.done) return;
    deal.done = true;
    for (const name of deal.sides) {
      const [person, deals] = [this.of(name), this.dealsOf(name)];
      if (person.quantity === undefined) person.satisfied = this.policy === "mandate";
      else if (deals.filter(({ done }) => done).length >= person.quantity)
        for (const other of deals) other.ended = !other.approvals.has(name);
    }
  }

  opened(id, opportunity, opener, responder) {
    for (const name of [opener, responder])
      assert.ok(!this.hasEnough(name, id), "it opened with an intent that has stopped looking");
    const rivals = [...this.deals.values()].filter((deal) => deal.opportunity === opportunity);
    assert.ok(
      rivals.every((deal) => deal.ended || deal.done),
      "one session at once",
    );
    for (const person of [this.of(opener), this.of(responder)])
      assert.ok(
        person.state === "active" && !person.revoked,
        "rule 17: it opened with an intent that is not active",
      );
    this.deals.set(id, {
      id,
      opportunity,
      sides: [opener, responder],
      turns: [],
      approvals: new Set(),
    });
  }

  /** Whether that side's principal allows these terms, right now. */
  assertAllows(name, { id, opportunity }, terms, isFinal) {
    const [person, deal] = [this.of(name), this.of(name, opportunity)];
    const saidAt = Math.max(person.saidAt, deal.saidAt);
    assert.ok(
      person.state === "active" && !person.revoked && !deal.stopped,
      "rule 12: its authority was gone",
    );
    assert.ok(Math.max(person.readAt, deal.readAt) > saidAt, "it acted while held");
    if (this.policy === "mandate" && deal.saidAt > 0)
      assert.ok(deal.briefedAt >= deal.saidAt, "rule 10: a stale brief");
    assert.ok(!this.hasEnough(name, id), "it bargained for an intent that has what it wanted");
    if (!terms) return;
    assert.notEqual(deal.declined, id, "it went on after a decision to decline");
    assert.ok(!person.needs || person.knows || deal.knows, "rule 7: a fact was missing");
    if (this.policy === "mandate")
      for (const value of [terms.price, dayOf(terms.delivery)])
        assert.ok(within(deal.range ?? person.range, value), "rules 5 and 6: limits");
    else assert.deepEqual(terms, {}, "an introduction has no terms");
    if (isFinal) assert.equal(deal.may ?? person.may, "agree", "rule 5: it may only discuss");
  }

  turned({ id, name, executor, began, position }, { action, terms, message }) {
    const deal = this.deals.get(id);
    const { turns, sides, opportunity } = deal;
    assert.ok(!deal.ended && !deal.agreed, "rule 1: the deal was over");
    assert.equal(position, turns.length, "rules 3 and 12: the turn count had moved");
    assert.equal(name, sides[position % 2], "rule 1: turns alternate");
    const legal = position === 0 ? ["propose"] : position % 2 ? ["counter", "accept"] : ["counter"];
    assert.ok([...legal, "decline"].includes(action), "rule 1: an illegal action");
    this.assertActs(name, executor, began);
    assert.ok(this.of(name, opportunity).movedAt < began, "rule 12: it acted on an old context");
    assert.ok(!message.includes(`private brief of ${name}`), "rule 9: it quoted its brief");

    this.assertAllows(name, deal, action === "decline" ? null : terms, action === "accept");
    if (action === "accept") {
      assert.deepEqual(terms, turns.at(-1).terms, "it accepted other terms than those offered");
      this.assertAllows(sides[0], deal, terms, true);
    }
    turns.push({ by: name, action, terms, message });
    deal.agreed = action === "accept";
    deal.ended = action === "decline" || (turns.length === 12 && !deal.agreed);
  }

  /** What a principal is shown must be just what the oracle has been told of. */
  assertShown(views) {
    for (const view of views) {
      const { turns, ended, done, agreed, approvals } = this.deals.get(view.id);
      const state = ended
        ? "declined"
        : done
          ? "done"
          : approvals.size === 2
            ? "approved"
            : agreed
              ? "agreed"
              : "open";
      assert.equal(view.state.replace("paused", "open"), state, "rule 2");
      assert.deepEqual(
        view.turns.map(({ at, ...turn }) => turn),
        turns,
        "rule 3",
      );
    }
  }
}
