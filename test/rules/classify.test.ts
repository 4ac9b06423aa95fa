import { expect, test } from "vitest";
import { classify } from "../../src/rules/classify.ts";

const failure = (kind) => ({ kind, message: "The agent failed." });
const refused = (kind) => ({ next: "refuse", refusal: { kind } });

test.for([
  ["changed files", null, {}, true, { next: "verify" }],
  ["said why it changed nothing", null, { no_change: "Done already." }, false, { next: "verify" }],
  ["changed nothing in silence", null, {}, false, refused("empty")],
  ["asked a question", null, { question: "Which?" }, true, { next: "ask", question: "Which?" }],
  ["asked, and then crashed", failure("crashed"), { question: "Which?" }, true, refused("agent")],
  ["is blocked", null, { blocked: "No key.", question: "Which?" }, true, refused("blocked")],
  ["is blocked, and crashed", failure("crashed"), { blocked: "No key." }, true, refused("blocked")],
])("what follows when the agent %s", ([, failed, report, changed, expected]) => {
  expect(classify(failed, report, changed)).toMatchObject(expected);
});

test.for(["usage-limit", "overloaded", "bad-key", "unusable"])(
  "%s is not the step's fault, whatever the agent reports",
  (kind) => {
    expect(classify(failure(kind), { blocked: "No key." }, true)).toEqual({
      next: "unavailable",
      failure: failure(kind),
    });
  },
);
