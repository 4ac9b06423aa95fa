import { expect, test } from "vitest";
import { blame, fileOfTest } from "../../src/verify/blame.ts";
import { withoutRenamed } from "../../src/verify/test-cases.ts";

test.for([
  ["files that hold the failing tests, with no experiment", "abc", "abc", ["a"], "abc", 0],
  ["the holder, and not its neighbours", "abc", "a", ["a"], "a", 2],
  ["a fixture, and not the test that reads it", "abc", "a", ["c"], "c", 4],
  ["both, if each matters", "ab", "a", ["a", "b"], "ab", 2],
  ["the cause, when no test is named", "abcd", "", ["c"], "c", 4],
  ["all, if it takes them all", "ab", "a", ["ab"], "ab", 2],
  [
    "all that are untried once the experiments run out",
    "abcdefgh",
    "",
    [..."abcdefgh"],
    "abcdefgh",
    8,
  ],
])("blames %s", async ([, suspects, holders, causes, blamed, experiments]) => {
  let runs = 0;
  const found = await blame([...suspects], [...holders], async (paths) => {
    runs++;
    return causes.some((cause) => [...cause].every((path) => paths.includes(path)));
  });
  expect([found.join(""), runs]).toEqual([blamed, experiments]);
});

test.for([
  ["test/a.test.js > adds", "web/test/a.test.js"],
  ["tests/test_b.py::test_x[1]", "tests/test_b.py"],
  ["other.test.js > TestSum", undefined],
  ["example.com > TestSum/empty", "c_test.go"],
  ["example.com > TestSummary", undefined],
])("the test %s is in %s", ([name, file]) => {
  const paths = ["web/test/a.test.js", "tests/test_b.py", "c_test.go"];
  expect(fileOfTest(name, paths, [{ path: "c_test.go", name: "TestSum" }])).toBe(file);
});

test.for([
  ["a renamed case", ["a.js > old"], ["a.js > new"], []],
  ["its parameters", ["t.py::old[1]", "t.py::old[2]"], ["t.py::new[1]"], ["t.py::old[2]"]],
  ["subtests in another package", ["p > old/x"], ["q > new/x"], []],
  ["one arrival for two tests", ["a > old", "b > old"], ["a > new"], ["b > old"]],
  ["a longer name", ["a > bold", "a > old one"], ["a > new"], ["a > bold", "a > old one"]],
  ["a new name that does not run", ["old"], ["other"], ["old"]],
])("what has vanished, given %s", ([, vanished, arrivals, left]) => {
  expect(withoutRenamed(vanished, arrivals, [["old", "new"]])).toEqual(left);
});
