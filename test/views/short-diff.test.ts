import fc from "fast-check";
import { expect, test } from "vitest";
import { ShortDiff } from "../../src/queries/short-diff.ts";

const patch = (file, ...lines) =>
  `diff --git a/${file} b/${file}\nindex 1..2\n--- a/${file}\n+++ b/${file}\n@@ -1,9 +1,9 @@\n${lines.join("\n")}`;
function shortened(patches, omit) {
  const diff = new ShortDiff();
  for (const each of patches) diff.add(each, omit);
  return diff.toString().split("\n");
}

test("a rename is shown once, and any other change to a line always", () => {
  const renamed = (file) => patch(file, "-is(sum(1), 1)", "+is(add(1), 1)");
  const bent = patch("c", "-is(sum(1), 1)", "+is(add(1), 2)");
  expect(shortened([renamed("a"), renamed("b"), bent, renamed("d")])).toEqual([
    ...["diff --git a/a b/a", "@@ -1 +1 @@", "-is(sum(1), 1)", "+is(add(1), 1)"],
    ...["diff --git a/c b/c", "@@ -1 +1 @@", "-is(sum(1), 1)", "+is(add(1), 2)"],
    "\\ Left out: 2 lines repeating sum → add",
  ]);
});

test("omitted lines are counted, but a file's only change is never omitted", () => {
  const omit = ({ sign, replaces }) => (sign === "+" && !replaces ? "of new tests" : null);
  const mixed = patch("a", " 1", " 2", " 3", "-4", "+5", " 6", " 7", " 8", "+new", "+");
  expect(shortened([mixed, patch("b", "+exit 0")], omit)).toEqual([
    ...["diff --git a/a b/a", "@@ -2 +2 @@", " 2", " 3", "-4", "+5", " 6", " 7"],
    ...["diff --git a/b b/b", "@@ -1 +1 @@", "+exit 0"],
    "\\ Left out: 2 lines of new tests",
  ]);
});

test("with nothing to omit and no rename, every changed line is shown as it is", () => {
  const line = fc
    .tuple(fc.constantFrom(" ", "+", "-"), fc.stringMatching(/^[-+@\\ 0-9\r]{0,6}$/))
    .map((parts) => parts.join(""));
  const changes = (lines) => lines.filter((each) => /^[+-]/.test(each));
  fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), (lines) => {
      expect(changes(shortened([patch("a", ...lines)]))).toEqual(changes(lines));
    }),
    { seed: 8, numRuns: 500 },
  );
});
