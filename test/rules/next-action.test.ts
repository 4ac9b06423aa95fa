import { expect, test } from "vitest";
import { parsePlan } from "../../src/plan/read.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { nextAction } from "../../src/rules/next-action.ts";
import { Schedule } from "../../src/rules/schedule.ts";
import { emptyState } from "../../src/rules/state.ts";

const PLAN = "- One `step-id: a`\n- Two `step-id: b`\n";
const started = (step) => ({ type: "attempt.started", step, attempt: 1, agent: "x", base: "" });
const returned = (step) => ({
  ...started(step),
  type: "attempt.returned",
  report: {},
  proposed: true,
});
const skipped = (step) => ({ type: "step.skipped", step });
const choosing = (choice, canFanOut = false) => ({
  agents: { eligibleFor: () => ["x"], choose: () => choice, canFanOut: () => canFanOut },
});

/** The next action in a few words, after `facts`, with `running` steps each holding a slot. */
function decide({ plan = PLAN, facts = [], running = [], settings = {}, ...situation } = {}) {
  const state = emptyState({ id: "run" }, parsePlan(plan, {}));
  for (const fact of facts) apply(state, { ...fact, seq: 0, at: 0 });
  const action = nextAction({
    state,
    schedule: new Schedule(state),
    settings: { jobs: 2, verifyJobs: 2, ...settings },
    ...choosing({ agent: "x" }),
    running: new Set(running),
    slotsTaken: running.length,
    queued: 0,
    sweep: "not-started",
    interrupted: false,
    ...situation,
  });
  const { type, steps = [], attempt, until, obstacle } = action;
  const words = [type, ...steps.map(({ id }) => id), attempt?.step, until, obstacle?.state];
  return words.filter(Boolean).join(" ");
}

const WORKING = { facts: [started("a")], running: ["a"] };
const STORED = { facts: [started("a"), returned("a"), skipped("b")] };
const FINISHED = { facts: [skipped("a"), skipped("b")] };
const GATED = { plan: "- One `step-id: a` [approval]\n" };
const ASKED = { ...GATED, facts: [{ type: "step.gated", step: "a" }] };
const LIMITED = choosing({ retryAt: 99 });

test.for([
  ["at the start", "start a", {}],
  ["with a slot free", "start b", WORKING],
  ["with no slot free", "wait Infinity", { ...WORKING, settings: { jobs: 1 } }],
  ["with a long merge queue", "wait Infinity", { ...WORKING, queued: 18 }],
  ["with an agent that fans out", "start a b", choosing({ agent: "x" }, true)],
  ["with a rate-limited agent", "wait 99", LIMITED],
  ["at a cap", "end input-required", choosing({ obstacle: "A cap." })],
  [
    "at a cap, with work under way",
    "wait Infinity",
    { ...WORKING, ...choosing({ obstacle: "A cap." }) },
  ],
  ["with a stored candidate, which needs no agent", "resume a", { ...STORED, ...LIMITED }],
  [
    "with a rate-limited reviewer",
    "wait 99",
    { ...STORED, ...LIMITED, settings: { reviewer: "r" } },
  ],
  ["before a step that needs approval", "request-approval a", GATED],
  ["once approval has been requested", "end", ASKED],
  ["then, with --wait", "wait Infinity", { ...ASKED, settings: { wait: true } }],
  ["with no step left", "sweep", FINISHED],
  ["during the sweep", "wait Infinity", { ...FINISHED, sweep: "running" }],
  ["after a failed sweep", "end failed", { ...FINISHED, sweep: { obstacle: { state: "failed" } } }],
  ["on a signal, with work under way", "abort", { ...WORKING, interrupted: true }],
  ["on a signal, once that has ended", "end interrupted", { interrupted: true }],
  ["after a cancel", "end", { facts: [{ type: "run.canceled" }] }],
])("%s, the run's next action is: %s", ([, expected, situation]) => {
  expect(decide(situation)).toBe(expected);
});
