import { expect, test } from "vitest";
import { FalseStarts } from "../../src/rules/false-starts.ts";

const fails = (step, failure = {}, more = {}) => ({
  step,
  failure: { kind: "crashed", message: "This folder is not trusted.", ...failure },
  ...more,
});
const works = (step) => ({ step, failure: null });
const onThree = (make) => ["s1", "s2", "s3"].map(make);
const UNANSWERED = { unanswered: true };

/** Whom the attempts, which run one after another, show to be at fault. */
function verdict(endings) {
  const starts = new FalseStarts();
  endings.forEach(({ step, startedAt, ...ended }, time) => {
    const attempt = { step, number: time, startedAt: startedAt ?? time };
    starts.observe({ attempt, changed: false, last: false, ...ended }, time);
  });
  return starts.breakdown ? `agent, for ${starts.breakdown.step ?? "all"}` : "steps";
}

test.for([
  ["the same words on three steps", onThree((id) => fails(id)), "agent, for all"],
  [
    "words that differ in numbers",
    onThree((id, n) => fails(id, { message: `req_${n}x at 10:0${n} in /w/agent-${n}` })),
    "agent, for all",
  ],
  ["no answer on two steps", [fails("a", UNANSWERED), fails("b", UNANSWERED)], "agent, for all"],
  ["no answer on a last attempt", [fails("a", UNANSWERED, { last: true })], "agent, for a"],
  [
    "a limit that struck after good work",
    [works("a"), ...onThree((id) => fails(id))],
    "agent, for all",
  ],
  ["two steps, however often", [fails("a"), fails("a"), fails("b"), fails("b")], "steps"],
  ["words about each step", onThree((id) => fails(id, { message: `No way to ${id}` })), "steps"],
  ["no words", onThree((id) => fails(id, { silent: true })), "steps"],
  ["changed files", onThree((id) => fails(id, {}, { changed: true })), "steps"],
  ["timeouts", onThree((id) => fails(id, { kind: "timed-out" })), "steps"],
  [
    "failures on either side of good work",
    [...onThree((id) => fails(id)), works("a"), ...onThree((id) => fails(id))],
    "steps",
  ],
  [
    "failures that ran beside good work",
    [works("a"), ...onThree((id) => fails(id, {}, { startedAt: -1 }))],
    "steps",
  ],
])("who is at fault for %s", ([, endings, expected]) => {
  expect(verdict(endings)).toBe(expected);
});
