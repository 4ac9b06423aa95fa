import fc from "fast-check";
import { expect, test } from "vitest";
import { dependenciesOf } from "../../src/plan/plan.ts";
import { parsePlan } from "../../src/plan/read.ts";
import { Schedule } from "../../src/rules/schedule.ts";
import { emptyState, recordOf } from "../../src/rules/state.ts";

const items = fc.array(
  fc.record({
    layout: fc.constantFrom("- ", "- ", "1. ", "\n## Group\n\n- ", "\n## Group\n\n1. "),
    mark: fc.constantFrom("", "", "", "[x] ", "[approval] "),
    after: fc.option(fc.nat(), { freq: 2 }),
    landedEarlier: fc.constantFrom(false, false, false, true),
  }),
  { minLength: 1, maxLength: 14, size: "max" },
);

function stateOf(list) {
  const lines = list.map(({ layout, mark, after }, index) => {
    const waits = after === null || index === 0 ? "" : `\`step-after: s${after % index}\``;
    return `${layout}${mark}Step \`step-id: s${index}\` ${waits}\n`;
  });
  const state = emptyState({}, parsePlan(`## Start\n\n${lines.join("")}`));
  for (const [index, { landedEarlier }] of list.entries())
    if (landedEarlier) complete(state, `s${index}`);
  return state;
}

function complete(state, id) {
  recordOf(state, id).outcome = { state: "completed", reason: null };
}

/** The open steps whose every ancestor is done, found the slow way. */
function naivelyReady(state) {
  const { plan } = state;
  const done = (step) => step.done || recordOf(state, step.id).outcome !== null;
  const parents = (step) => plan.steps.filter(({ id }) => dependenciesOf(plan, step).includes(id));
  const clear = (step) => parents(step).every((parent) => done(parent) && clear(parent));
  return plan.steps.filter((step) => !done(step) && clear(step));
}

test("whatever the plan and the order of landings, just the steps with nothing open before them are ready", () => {
  const check = (list, choices) => {
    const state = stateOf(list);
    const schedule = new Schedule(state);
    for (const choice of choices) {
      const ready = naivelyReady(state);
      expect(schedule.unblocked).toEqual(new Set(ready));
      expect(schedule.needingApproval).toEqual(new Set(ready.filter((step) => step.needsApproval)));
      if (ready.length === 0) break;
      const { id } = ready[choice % ready.length];
      complete(state, id);
      schedule.landed(id);
      schedule.landed(id);
    }
    expect(
      state.plan.steps.filter((step) => !step.done && !recordOf(state, step.id).outcome),
    ).toEqual([]);
  };
  fc.assert(fc.property(items, fc.array(fc.nat(), { minLength: 15, maxLength: 15 }), check), {
    seed: 7,
    numRuns: 200,
  });
});
