import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { apply } from "../../src/rules/apply/apply.ts";
import { afterRefusal } from "../../src/rules/retry.ts";
import { recordOf } from "../../src/rules/state.ts";
import { runStatus } from "../../src/rules/status.ts";
import { Lease } from "../../src/supervisor/lease.ts";
import { ATTEMPTS, newState, Simulation } from "./simulation.ts";

const index = fc.constantFrom(0, 1);
const WORDS = ["tell", "tellAll", "cancel", "cancelAll", "reject", "retry", "skip", "reword"];
const outcome = fc.constantFrom("pass", "pass", "refuse", "hold", "hold", "ask", "crash");
const event = fc.oneof(
  { weight: 14, arbitrary: fc.record({ index, outcome, pick: fc.constantFrom(0, 0, 0, 0, 1) }) },
  { weight: 3, arbitrary: fc.record({ index, word: fc.constantFrom(...WORDS) }) },
  {
    weight: 3,
    arbitrary: fc.record({
      index,
      word: fc.constantFrom("answer", "approve"),
      stale: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.constant({ index: 0 }) },
);

async function play(run, { index, outcome, pick, word, stale }) {
  const step = run.state.plan.steps[index];
  const { waiting } = recordOf(run.state, step.id);
  const other = () => JSON.stringify(recordOf(run.state, run.state.plan.steps[1 - index].id));
  const before = other();

  if (outcome) await run.work(step, outcome, pick);
  else if (word) run.say(word, step, stale ? "q0" : undefined);
  else return run.resume();

  if (!word?.endsWith("All")) assert.equal(other(), before, "Another step was disturbed.");
  if (word === "answer" && stale)
    assert.equal(recordOf(run.state, step.id).waiting, waiting, "A late answer counted.");
}

function checkInvariants({ state, moves, overtaken }) {
  assert.ok(
    !moves.some((move) => move.overtaken),
    "Work landed that was begun before a correction.",
  );
  assert.equal(
    new Set(moves.map(({ commit }) => commit)).size,
    moves.length,
    "An attempt landed twice.",
  );
  const open = [...state.records.values()].flatMap((record) => record.open ?? []);
  assert.deepEqual(new Set(state.attempts.filter(({ end }) => !end)), new Set(open));
  assert.deepEqual(state.openAttempts, new Set(open));

  for (const step of runStatus(state, true).steps) {
    const { landing, attempts, used } = recordOf(state, step.id);
    assert.ok(used <= ATTEMPTS, "A step had more than its attempts.");
    assert.equal(
      step.grade !== null,
      step.state === "completed",
      "Only a completed step has a grade.",
    );
    if (step.state !== "completed") continue;
    const attempt = attempts[landing.attempt - 1];
    assert.equal(
      attempt.verification.commit,
      step.commit,
      "It was completed on a commit that was not verified.",
    );
    assert.ok(
      moves.some(({ commit }) => commit === step.commit),
      "It was completed, but is not on the branch.",
    );
    assert.ok(!overtaken.has(attempt), "It was completed by work begun before a correction.");
  }
}

test("in any order of work, crashes and corrections, only verified and current work completes a step", async () => {
  const seen = new Set();
  const check = async (events) => {
    const run = new Simulation();
    for (const each of events) {
      await play(run, each);
      checkInvariants(run);
    }
    const replayed = newState();
    for (const fact of run.facts) apply(replayed, fact);
    for (const { id } of replayed.plan.steps)
      for (const state of [replayed, run.state]) recordOf(state, id);
    assert.deepEqual(replayed, run.state);

    for (const { type } of run.facts) seen.add(type);
    if (run.moves.some(({ excused }) => excused)) seen.add("a held attempt that landed");
    if (run.state.attempts.some(({ end, verification }) => verification && end?.as === "dropped"))
      seen.add("a correction during a hidden landing");
  };
  await fc.assert(fc.asyncProperty(fc.array(event, { maxLength: 80, size: "max" }), check), {
    seed: 4,
    numRuns: 150,
  });

  const rare = [
    "step.excused",
    "attempt.asked",
    "a held attempt that landed",
    "a correction during a hidden landing",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(rare));
});

test("a landing with no verification is refused, and so is any write by a supervisor that has been replaced", async () => {
  const run = new Simulation();
  const lease = new Lease(run);
  await run.work(run.state.plan.steps[0], "pass", 0);
  expect(() => lease.record({ type: "attempt.landed", step: "a", attempt: 1 })).toThrow(
    "has not been verified",
  );
  run.resume();
  expect(() => lease.note("Still here")).toThrow("taken over");
});

test.each(["It printed: boom", "It printed: boom."])(
  "a third identical failure is the last: %s",
  (reason) => {
    const refused = (signature) => ({ end: { as: "refused", refusal: { signature } } });
    const third = (...earlier) =>
      afterRefusal(
        { used: 2, attempts: earlier.map(refused) },
        { report: {} },
        { reason, signature: "x" },
        10,
      );
    expect(third("x", "y")).toMatchObject({ last: false, refusal: { reason } });
    expect(third("x", "x")).toMatchObject({
      last: true,
      refusal: {
        reason:
          "It printed: boom. The last 3 attempts came to the same result, so more would not help.",
      },
    });
  },
);
