// What all views say of a run, and what it needs, from its facts alone.
import { expect, test } from "vitest";
import { timeScale } from "../../dashboard/run/time-scale.ts";
import { needsOf } from "../../src/queries/needs.ts";
import { projectNames } from "../../src/queries/project-names.ts";
import { timelineOf } from "../../src/queries/timeline.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { emptyState } from "../../src/rules/state.ts";
import { landedTextOf, runStatus } from "../../src/rules/status.ts";
import { offeredActs } from "../../src/rules/steering/decisions.ts";
import { runVersion, stepVersions } from "../../src/rules/version.ts";
import { runHeadline, stepMeaning, stepRemarks } from "../../src/rules/wording.ts";
import { formatCost } from "../../src/text/cost.ts";

const check = (id) => ({ kind: "command", command: `check ${id}` });
const step = (id, more) => ({
  id,
  title: id,
  checks: [check(id)],
  barrier: null,
  after: [],
  ...more,
});
const PLAN = {
  steps: [
    step("a"),
    step("b"),
    step("ticked", { done: true, barrier: 0 }),
    step("c", { after: ["ticked"] }),
  ],
  barriers: [["a", "b"]],
};

const START = { type: "run.started", holder: { pid: 1 }, terms: { command: "proctor run" } };
const end = (state, reason, more) => ({ type: "run.ended", ending: { state, reason, ...more } });
const begin = (step) => ({ type: "attempt.started", step, attempt: 1, agent: "x" });
const land = (step, results = []) => [
  begin(step),
  {
    ...{ type: "attempt.verified", step, attempt: 1 },
    verification: { commit: `${step}1`, parent: "0", proof: "check", results, edits: [] },
  },
  { type: "attempt.landed", step, attempt: 1 },
];
const refusal = { kind: "check", reason: "It is wrong." };
const fail = (step) => [
  begin(step),
  { type: "attempt.refused", step, attempt: 1, refusal, last: true },
];
const B_BREAKS_A = [
  ...land("a"),
  ...land("b"),
  { type: "step.reopened", step: "b", owes: [check("a")], refusal, last: true },
];

function stateOf(...facts) {
  const state = emptyState({ id: "run", root: "/src/app", planPath: "plan.md" }, PLAN);
  for (const fact of [START, ...facts.flat()]) apply(state, { at: 0, ...structuredClone(fact) });
  return state;
}
const stepOf = (state, id) => runStatus(state, true).steps.find((one) => one.id === id);
const said = (state, id) => [
  stepMeaning(stepOf(state, id)),
  ...stepRemarks(stepOf(state, id)).map(({ text }) => text),
];

test.each([
  ["c", [], ["Not started"]],
  ["ticked", [], ["Not run"]],
  ["a", fail("a"), ["Its work did not land", "It is wrong."]],
  ["c", fail("a"), ["Not started", "It waits for a, which failed."]],
  [
    "a",
    [...fail("a"), { type: "step.skipped", step: "a" }],
    ["Its work did not land", "Skipped by a person."],
  ],
  [
    "b",
    B_BREAKS_A,
    ["It landed, and was then reopened", "It is wrong.", "Its commit b1 is still on the branch."],
  ],
  [
    "a",
    B_BREAKS_A,
    [
      expect.stringContaining("fails on the branch now"),
      "Its check `check a` now fails on the branch, since b landed.",
    ],
  ],
  [
    "a",
    [...land("a"), end("failed", "Red.", { failing: ["check a"] })],
    [expect.any(String), "Its check `check a` now fails on the branch."],
  ],
  [
    "a",
    [...land("a"), { type: "step.rejected", step: "a", text: "No" }],
    [
      "It landed, and was then reopened",
      "A person rejected it, and it is to be redone.",
      "Its commit a1 is still on the branch.",
    ],
  ],
])("what is said of step %s (%#)", (id, facts, sentences) => {
  expect(said(stateOf(facts), id)).toEqual(sentences);
});

test("a broken step counts as proved again once its check has been seen to pass", () => {
  expect(landedTextOf(stateOf(B_BREAKS_A))).toBe("1 of 4 landed: 1 broken");
  const mended = stateOf(B_BREAKS_A, land("c", [{ check: "check a", passed: true }]));
  expect(landedTextOf(mended)).toBe("2 of 4 landed: 2 proved");
});

test("a ticked step is offered no act, and a failed one cannot be canceled", () => {
  const state = stateOf(fail("a"));
  expect(offeredActs(state, PLAN.steps[2], "skipped")).toEqual([]);
  expect(offeredActs(state, PLAN.steps[0], "failed")).toEqual(["retry", "skip", "tell"]);
});

const FAILED = [...fail("a"), end("failed", "Step a failed.", { step: "a" })];

test.each([
  ["Interrupted", [], ["stopped"]],
  ["Waiting for you", [end("input-required", "Raise max-cost.")], ["stopped"]],
  [
    "Waiting for you",
    [{ type: "step.gated", step: "a" }, end("input-required", "", { step: "a" })],
    ["approval"],
  ],
  [
    "Waiting for you",
    [end("interrupted", ""), { type: "step.opened", step: "a", checkout: {} }],
    ["stopped", "takeover"],
  ],
  [
    "Failed",
    [...fail("b"), ...FAILED, { type: "step.retried", step: "b" }],
    ["stopped", "failure"],
  ],
  ["Failed", [...fail("b"), ...FAILED, { type: "step.skipped", step: "b" }], ["failure"]],
  ["Failed", FAILED, ["failure"]],
  ["Failed", [end("failed", "A final check is red.")], ["stopped"]],
  ["Ready to resume", [...FAILED, { type: "step.retried", step: "a" }], ["stopped"]],
  ["Failed, then canceled", [...FAILED, { type: "run.canceled" }], []],
  ["Completed", [end("completed", null)], []],
])("a run that is down reads %s (%#), and needs what is stuck", (headline, facts, kinds) => {
  const state = stateOf(facts);
  const status = runStatus(state, false);
  const { waiting, stuck } = needsOf(state, status);
  expect(runHeadline(status)).toBe(headline);
  expect([...waiting, ...stuck].map(({ kind }) => kind)).toEqual(kinds);
  expect(needsOf(state, { ...status, replaced: true }).stuck).toEqual([]);
});

test("a version changes with what a person decides on, and not with spend or other steps", () => {
  const versions = (...facts) => {
    const state = stateOf(begin("a"), ...facts);
    return [runVersion(state), stepVersions(state)("a")];
  };
  const [run, a] = versions();
  const spent = { type: "attempt.spent", step: "a", attempt: 1, usage: { costUsd: 1, tokens: 1 } };
  expect(versions(spent, land("b"))).toEqual([run, a]);
  for (const type of ["step.retried", "step.skipped", "step.canceled", "step.told"])
    expect(versions({ type, step: "a" })[1]).not.toBe(a);
  for (const fact of [START, end("failed", ""), { type: "run.told" }, { type: "run.canceled" }])
    expect(versions(fact)[0]).not.toBe(run);
});

test("the days for which a run was dead are in neither its attempts nor its timeline", () => {
  const later = 3 * 86_400_000;
  const state = stateOf(
    begin("a"),
    { type: "run.noted", at: 1000 },
    { ...START, at: later },
    { type: "attempt.dropped", step: "a", attempt: 1, at: later },
  );
  expect(timelineOf(state, true)[0].endedAt).toBe(1000);
  const scale = timeScale([
    [0, 1000],
    [later, later + 1000],
  ]);
  expect(scale.length).toBe(2100);
  expect(scale.timeAt(scale.placeOf(later + 500))).toBe(later + 500);
});

test("repositories are named by as much of their paths as tells them apart", () => {
  const names = projectNames(["/a/x/app", "/b/x/app", "/a/y/app", "/app", "/a/site", "/a/site"]);
  expect([...names.values()].sort()).toEqual(["/app", "a/x/app", "b/x/app", "site", "y/app"]);
});

test("costs are in cents, unless they are less than one", () => {
  expect([0.05, 0.1, 0.004].map(formatCost)).toEqual(["$0.05", "$0.10", "$0.0040"]);
});
