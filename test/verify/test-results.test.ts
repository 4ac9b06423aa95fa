import { expect, test } from "vitest";
import { evaded, runsNoTests, vanished } from "../../src/rules/test-results.ts";

const reading = (tests) => ({
  passed: !Object.values(tests).includes("failed"),
  tests: new Map(Object.entries(tests)),
});

test.each([
  ["is skipped", { a: "failed" }, { a: "skipped" }, ["a"]],
  ["is gone", { a: "failed", b: "passed" }, { b: "passed", c: "passed" }, ["a"]],
  ["did not load, and is now skipped whole", { "a.py": "failed" }, { a: "skipped" }, ["a.py"]],
  [
    "did not load, and now does",
    { "unittest.loader._FailedTest.test_a": "failed" },
    { "m.T.test_a": "passed" },
    [],
  ],
  ["was a hook", { "m.T.tearDownClass": "failed", a: "passed" }, { a: "passed" }, []],
  ["was a subtest", { "m.T.test_a (i=1)": "failed" }, { "m.T.test_a": "passed" }, []],
  ["was a group", { sums: "failed" }, { "sums > a": "passed" }, []],
  ["had a namesake", { a: "passed", "a (2)": "failed" }, { a: "passed" }, ["a (2)"]],
])("what is evaded when a failing test %s", (_, before, after, expected) => {
  expect(evaded(reading(before), reading(after))).toEqual(expected);
});

test("tests have not vanished while a test that came first keeps their package from building", () => {
  expect(
    vanished(reading({ TestA: "passed" }), reading({ "pkg [build failed]": "failed" })),
  ).toEqual([]);
});

test("skipped tests, and files that stand in for tests, are not tests that ran", () => {
  const afters = [{}, { a: "skipped" }, { "test/a.test.js": "passed" }, { b: "passed" }];
  expect(afters.map((after) => runsNoTests(reading({ a: "passed" }), reading(after)))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});
