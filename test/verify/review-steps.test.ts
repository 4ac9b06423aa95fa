import { expect } from "vitest";
import { inOrder, item, test } from "../support/project.ts";
import { column, passing, runner, SUITE, script } from "./shell-suite.ts";

const HEAD = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';
const testOf = (name, call, value) =>
  `\ntest("${name}", () => {\n  assert.equal(require("../lib.js").${call}, ${value});\n});\n`;
const write = (files) =>
  Object.entries(files)
    .map(([path, text]) => `cat > ${path} <<'END'\n${text}END\n`)
    .join("");

test("a step is one item, with the lines that matter, and moves and renames raise nothing", {
  tags: "slow",
}, async ({ project }) => {
  const [one, two, three] = [1, 2, 3].map((n) => testOf(`sums ${"abc"[n - 1]}`, `sum(${n})`, n));
  const rate = testOf("has a rate", "rate", 20);
  project.create(inOrder(item("moves"), item("renames")), {
    "lib.js": "exports.sum = (n) => n;\nexports.rate = 20;\n",
    "test/a.test.js": HEAD + one + two,
    "test/b.test.js": HEAD + three,
    "test/c.test.js": `${HEAD}// The rate.\n${rate}`,
  });
  const [first, second] = [
    one.replace("sums a", "is the identity"),
    two.replace("sums b", "keeps"),
  ];
  const renamed = (text) => text.replaceAll("sum(", "add(");
  script(project, {
    moves: write({ "test/a.test.js": HEAD + first, "test/b.test.js": HEAD + three + second }),
    renames: write({
      "lib.js": "exports.add = (n) => n;\nexports.rate = 20;\n",
      "test/a.test.js": renamed(HEAD + first + testOf("is brand new", "sum(9)", 9)),
      "test/b.test.js": renamed(HEAD + three + second),
      "test/c.test.js": `${HEAD}// The rate of tax.\n${rate}`,
    }),
  });

  const run = (await project.run("--check", "node --test", "--proof-runs=0")).exits(3);

  expect(column(run, "review")).toEqual([[], ["test/a.test.js", "test/b.test.js"]]);
  const { stdout } = (await project.proctor("review")).exits(0);
  expect(stdout.match(/^━━.*/gm)).toEqual([expect.stringMatching(/renames: Passing.*unproved/)]);
  expect(stdout.match(/^[+-].*/gm), stdout).toEqual([
    '-  assert.equal(require("../lib.js").sum(1), 1);',
    '+  assert.equal(require("../lib.js").add(1), 1);',
  ]);
  expect(stdout).toMatch(/2 lines of new tests\n.*2 lines repeating sum → add/);
  expect((await project.proctor("review", "--full")).stdout).toContain("is brand new");
  const { items, steps } = (await project.proctor("review", "--json")).json;
  expect([items.map(({ files }) => files), steps.length]).toEqual([
    [["test/a.test.js"], ["test/b.test.js"]],
    1,
  ]);
  expect((await project.proctor("report")).stdout).toContain("**Needs a person:** 1 item\n");
});

test("with no test names, an experiment finds the edit that matters", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(item("changes")), { ...runner(), ...passing("a", "b") });
  script(project, { changes: "code a new; wants a new; wants b goo" });
  const run = (await project.run("--check", SUITE)).exits(3);
  expect(column(run, "review")).toEqual([["test/a.test.sh"]]);
});

test("a test that the code stops is not blamed on an edit, and a renamed script is not missed", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("renames"), item("stops")), {
    ...runner("tap"),
    ...passing("a", "b", "c"),
    "test/c.test.sh": "test -f src/c || exit 77\n",
  });
  script(project, { renames: "mv test/a.test.sh test/z.test.sh", stops: "rm src/c; wants b goo" });
  const run = (await project.run("--check", SUITE)).exits(3);
  expect(column(run, "review")).toEqual([[], ["(tests that no longer run)"]]);
  expect(run.stderr).toContain("To review: its effect on test results");
  expect(run.stderr + (await project.proctor("review")).stdout).not.toContain("(tests that");
});
