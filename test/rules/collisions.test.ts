import { expect, test } from "vitest";
import { parsePlan } from "../../src/plan/read.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { nextAction } from "../../src/rules/next-action.ts";
import { afterRefusal } from "../../src/rules/retry.ts";
import { Schedule } from "../../src/rules/schedule.ts";
import { emptyState, recordOf } from "../../src/rules/state.ts";

/** A run of the parallel steps a, b and c, which each have one attempt. */
function newRun() {
  const plan = [..."abc"].map((id) => `- Do ${id} \`step-id: ${id}\`\n`).join("");
  const state = emptyState({ id: "run" }, parsePlan(`## Steps\n\n${plan}`, {}));
  const start = (step) => {
    const attempt = recordOf(state, step).attempts.length + 1;
    apply(state, { type: "attempt.started", step, attempt, agent: "x", base: "" });
  };
  const refuse = (step, collided) => {
    const record = recordOf(state, step);
    if (!record.open) start(step);
    apply(state, afterRefusal(record, record.open, { kind: "conflict", reason: "", collided }, 1));
    return record.outcome?.state ?? "pending";
  };
  const next = () => {
    const action = nextAction({
      state,
      schedule: new Schedule(state),
      settings: { jobs: 3, verifyJobs: 3 },
      agents: { eligibleFor: () => ["x"], choose: () => ({ agent: "x" }), canFanOut: () => false },
      running: new Set([...state.openAttempts].map(({ step }) => step)),
      slotsTaken: state.openAttempts.size,
      queued: 0,
    });
    return action.steps?.[0].id ?? action.type;
  };
  return { start, refuse, next };
}

test("five collisions cost no attempt, and markers that an agent left do", () => {
  const { refuse } = newRun();
  const states = Array.from({ length: 6 }, () => refuse("a", ["file"]));
  expect(states).toEqual([...Array(5).fill("pending"), "failed"]);
  expect(refuse("b", undefined)).toBe("failed");
});

test.for([
  ["one", "c"],
  ["other", "b"],
])(
  "while a step that collided in one file is retried, one that collided in %s file waits or not",
  ([file, expected]) => {
    const { start, refuse, next } = newRun();
    refuse("a", ["one"]);
    refuse("b", [file]);
    start("a");
    expect(next()).toBe(expected);
  },
);

test("after two collisions a step goes first, and runs alone", () => {
  const { start, refuse, next } = newRun();
  start("a");
  refuse("c", ["one"]);
  refuse("c", ["other"]);
  expect(next()).toBe("wait");
  refuse("a", ["one"]);
  expect(next()).toBe("c");
  start("c");
  expect(next()).toBe("wait");
});
