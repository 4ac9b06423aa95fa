import { expect, test } from "vitest";
import { gradeOf } from "../../src/verify/gates/grade.ts";

const TURNED_GREEN = { failedBefore: true, independent: true };
const ALREADY_GREEN = { failedBefore: false, independent: true };
const SELF_WRITTEN = { failedBefore: true, independent: false };

test.for([
  ["no check at all", "judgment", {}],
  ["only the suite", "suite", { suitePassed: true }],
  ["a check that went from red to green", "checked", { own: [TURNED_GREEN] }],
  ["a check that passed before too", "suite", { own: [ALREADY_GREEN] }],
  [
    "a check proved by an earlier landing",
    "checked",
    { own: [ALREADY_GREEN], checkedBefore: true },
  ],
  ["a test that it wrote itself", "judgment", { own: [SELF_WRITTEN], suitePassed: true }],
  ["its own test, landing again", "judgment", { own: [SELF_WRITTEN], checkedBefore: true }],
  ["its own test and a green check", "judgment", { own: [SELF_WRITTEN, ALREADY_GREEN] }],
  ["its own test and a check that turned green", "checked", { own: [SELF_WRITTEN, TURNED_GREEN] }],
])("a step with %s is graded %s", ([, grade, evidence]) => {
  expect(gradeOf({ own: [], suitePassed: false, checkedBefore: false, ...evidence })).toBe(grade);
});
