// A run with no store, git or agents. The rules, a person's decisions, the lease and `land` are the real ones.

import { UserError } from "../../src/errors.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { afterRefusal } from "../../src/rules/retry.ts";
import { emptyState, isOpen, recordOf } from "../../src/rules/state.ts";
import { approve } from "../../src/rules/steering/approvals.ts";
import {
  answer,
  cancel,
  cancelAll,
  reject,
  retry,
  skip,
  tell,
  tellAll,
} from "../../src/rules/steering/decisions.ts";
import { stepState } from "../../src/rules/step-state.ts";
import { attemptKey, Lease } from "../../src/supervisor/lease.ts";
import { land } from "../../src/supervisor/step/land.ts";

export const ATTEMPTS = 2;
const STEPS = ["a", "b"].map((id) => ({
  id,
  title: id,
  done: false,
  fingerprint: id,
  barrier: null,
  after: [],
  checks: [],
}));
export const newState = () => emptyState({}, { steps: STEPS, barriers: [] });

class Crash extends Error {}

export class Simulation {
  state = newState();
  facts = [];
  /** Kept apart from the rules: the attempts that a person's word has overtaken. */
  overtaken = new Set();
  /** Each move of the branch. */
  moves = [];
  #lease;
  #hiddenLanding = null;

  constructor() {
    this.resume();
  }

  unflushed(write) {
    return write();
  }

  write(decide) {
    const facts = decide(this.state);
    for (const fact of facts) {
      this.facts.push({ ...fact, seq: this.facts.length + 1, at: this.facts.length });
      apply(this.state, structuredClone(this.facts.at(-1)));
    }
    return facts.length > 0;
  }

  /** What a supervisor does next for a step. `pick` may name an attempt that has long been closed. */
  async work(step, outcome, pick) {
    if (this.#hiddenLanding) return;
    const record = recordOf(this.state, step.id);
    const attempt = record.attempts.at(-1 - pick);
    if (!attempt || (pick === 0 && attempt.end)) this.#start(step, record);
    else if (attempt.returnedAt === null) this.#receive(attempt, outcome);
    else if (attempt.proposed) await this.#judge(attempt, outcome);
  }

  say(word, step, questionId) {
    const decide = {
      answer: () => answer(this.state, step, "Yes", questionId),
      approve: () => approve(this.state, step.id, step),
      reword: () => ({ facts: [{ type: "plan.changed", reworded: [step.id], withdrawn: [] }] }),
      tell: () => tell(this.state, step, { text: "Use tabs" }),
      tellAll: () => tellAll({ text: "Use tabs", keep: step === STEPS[0] }),
      cancelAll: () => cancelAll(this.state),
    }[word];
    const concerned = word.endsWith("All")
      ? STEPS.filter((each) => this.stateOf(each) !== "completed")
      : [step];
    try {
      this.write(
        () =>
          (decide ? decide() : { cancel, reject, retry, skip }[word](this.state, step, "Use tabs"))
            .facts,
      );
    } catch (error) {
      if (error instanceof UserError) return;
      throw error;
    }
    if (word === "answer" || word === "approve") return;
    for (const { id } of concerned)
      for (const each of recordOf(this.state, id).attempts) this.overtaken.add(each);
  }

  resume() {
    this.write(() => [{ type: "run.started", holder: { pid: 1 }, terms: {} }]);
    this.#lease = new Lease(this);
    if (this.#hiddenLanding)
      this.#lease.record({ type: "attempt.landed", ...attemptKey(this.#hiddenLanding) });
    this.#hiddenLanding = null;
  }

  stateOf(step) {
    return stepState(step, recordOf(this.state, step.id));
  }

  #start(step, { attempts }) {
    if (this.state.canceled || this.stateOf(step) !== "pending") return;
    const { tip: base } = this.state;
    this.#lease.record({
      type: "attempt.started",
      step: step.id,
      attempt: attempts.length + 1,
      agent: "x",
      base,
    });
  }

  #receive(attempt, outcome) {
    const proposed = isOpen(this.state, attempt) && outcome !== "ask";
    const report = outcome === "hold" ? { test_change: "It was wrong." } : {};
    const work = { base: attempt.base, commit: `work${attempt.serial}` };
    this.#lease.record({
      type: "attempt.returned",
      ...attemptKey(attempt),
      work,
      report,
      proposed,
    });
    const question = { id: `q${attempt.serial}`, text: "Which?" };
    if (!proposed)
      this.#lease.writeWhileOpen(attempt, () => [
        { type: "attempt.asked", ...attemptKey(attempt), question },
      ]);
  }

  async #judge(attempt, outcome) {
    if (outcome === "refuse" || (outcome === "hold" && !attempt.testEditsApproved)) {
      const refusal = { kind: outcome === "hold" ? "guard" : "check", reason: "No.", detail: "" };
      const record = recordOf(this.state, attempt.step);
      this.#lease.writeWhileOpen(attempt, () => [afterRefusal(record, attempt, refusal, ATTEMPTS)]);
      return;
    }
    const commit = `commit${attempt.serial}`;
    const move = () => {
      this.moves.push({
        commit,
        overtaken: this.overtaken.has(attempt),
        excused: attempt.testEditsApproved,
      });
      if (outcome === "crash") throw new Crash();
    };
    const verification = {
      commit,
      parent: this.state.tip,
      grade: "checked",
      results: [],
      edits: [],
      owedTests: [],
    };
    try {
      await land(this.#lease, { isCheckedOut: () => false, move }, attempt, verification);
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
      this.#hiddenLanding = attempt;
    }
  }
}
