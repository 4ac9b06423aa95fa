// A check that exits 0 has not passed if its tests failed, stopped early or never ran.
import { expect } from "vitest";
import { inOrder, item, test } from "../support/project.ts";
import { reviewItems } from "./shell-suite.ts";

const FILES = {
  "sum.js": "exports.sum = (a, b) => a + b;\n",
  "test/sum.test.js": `const { test } = require("node:test");
test("adds", () => require("node:assert").equal(require("../sum.js").sum(1, 2), 3));\n`,
};
const BREAKS = "echo 'exports.sum = () => 0;' > sum.js";
const EXITS = "echo 'exports.sum = () => process.exit(0);' > sum.js";

/** Prints one passing TAP test for each line of its input. */
const TAP = `awk '{ print "ok " NR " - tests " $0 } END { print "1.." NR }'`;

test("a pipe that drops the exit status does not hide a broken test", async ({ project }) => {
  project.create(inOrder(item("edit")), FILES);
  project.agent(BREAKS);

  const run = (await project.run("--attempts=1", "--check", "node --test | tail -3")).exits(3);

  expect(run.step("edit").reason).toContain("now fail (test/sum.test.js > adds)");
});

test.for([
  ["hides a failing test", "node --test | tail -3", "these tests fail: test/sum.test.js > adds"],
  ["finds no test", "node --test empty/", "finds no test to run"],
])("a step whose check %s waits for review", async ([, check, text], { project }) => {
  const files = { ...FILES, "sum.js": "exports.sum = () => 0;\n", "empty/notes.txt": "" };
  project.create(inOrder(item("edit", `accept: ${check}`)), files);
  project.agent("echo '// To do' >> sum.js");

  (await project.run("--check", `echo one | ${TAP}`)).exits(3);

  expect((await reviewItems(project))[0].findings.join()).toContain(text);
});

test.for([
  [EXITS, "node --test", "has not passed"],
  [BREAKS, "node --test | tail -3", "now fail"],
])("after `%s`, the final check `%s` fails the run", async ([move, check, text], { project }) => {
  project.create(inOrder(item("edit")), FILES);
  project.agent(move);

  const run = (await project.run("--final-check", check)).exits(1);

  expect(run.stdout).toContain(text);
});

test("a check may pick its tests by what changed, however it is spelt", async ({ project }) => {
  const picks = `echo TAP version 13; git diff --name-only "$PROCTOR_BASE" -- '*.js' | ${TAP}\n`;
  project.create(inOrder(item("notes")), { "changed.sh": picks });
  project.commit(FILES);
  project.agent("echo notes > notes.txt");

  (await project.run("--check", "sh changed.sh", "--final-check", "sh ./changed.sh")).exits(0);
});

test("naming PROCTOR_BASE does not let a check stop running its tests", async ({ project }) => {
  project.create(inOrder(item("edit")), FILES);
  project.agent(EXITS);

  const check = 'git diff --check "$PROCTOR_BASE" && node --test';
  const run = (await project.run("--attempts=1", "--check", check)).exits(3);

  expect(run.step("edit").reason).toContain("has not passed");
});

test("an audit notices a runner that exits 0 in mid-run", async ({ project }) => {
  project.create(inOrder(item("edit")), FILES);
  project.agent(EXITS);
  (await project.run()).exits(0);

  const audit = (await project.proctor("audit", "--check", "node --test")).exits(1);

  expect(audit.stdout).toContain("has not passed");
});

test("a package.json that cannot be parsed does not leave a run untested", async ({ project }) => {
  const manifest = '{ "scripts": { "test": "node --test", } }';
  project.create(inOrder(item("edit")), { ...FILES, "package.json": manifest });
  project.agent("echo notes > notes.txt");

  expect((await project.run("--setup=")).exits(1).json.reason).toContain("package.json");
});
