import { expect, test } from "vitest";
import { parsePlan } from "../../src/plan/read.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { mayHoldCandidates } from "../../src/rules/holding.ts";
import { Schedule } from "../../src/rules/schedule.ts";
import { emptyState } from "../../src/rules/state.ts";

const TWO = "## First\n\n- One `step-id: a`\n- Two `step-id: b`\n";

/** Whether `a` may wait in the queue, while the agents of the `working` steps hold a job each. */
function mayHold({ plan = TWO, working = ["b"], jobs = 2 }) {
  const state = emptyState({ id: "run" }, parsePlan(plan, {}));
  const running = new Set(["a", ...working]);
  for (const step of running)
    apply(state, {
      type: "attempt.started",
      step,
      attempt: 1,
      agent: "x",
      base: "",
      seq: 0,
      at: 0,
    });
  const schedule = new Schedule(state);
  const situation = { state, schedule, settings: { jobs }, running, slotsTaken: working.length };
  return mayHoldCandidates(situation, ["a"]);
}

const AFTER_A = `${TWO}- Three \`step-id: c\` \`step-after: a\`\n`;

test.for([
  ["another agent works", true, {}],
  ["no agent works", false, { plan: "- One `step-id: a`\n", working: [] }],
  ["a step that needs it could have a free job", false, { plan: AFTER_A }],
  ["a step that needs it would have no job", true, { plan: AFTER_A, jobs: 1 }],
  ["the next group also needs a step that is at work", true, { plan: `${TWO}\n## Next\n\n- C\n` }],
  ["a step that could start has not", false, { plan: `${TWO}- Three\n` }],
])("while %s, whether a candidate may wait is %s", ([, expected, situation]) => {
  expect(mayHold(situation)).toBe(expected);
});
