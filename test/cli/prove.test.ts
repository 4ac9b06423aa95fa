// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { test } from "../support/project.ts";

const SUITE = 'for file in test/*.sh; do sh "$file" || exit 1; done';
const BASE = {
  "proctor.toml": `check = ['${SUITE}']\n`,
  "greeting.txt": "hello\n",
  "test/greeting.sh": "grep -q hello greeting.txt\n",
};

/** Commits `files` on the branch `topic`, and goes back to `main`. */
function branchWith(project, files, base = BASE) {
  project.create("", base);
  project.git("switch", "--quiet", "--create", "topic");
  project.commit(files);
  project.git("switch", "--quiet", "main");
}

const prove = (project, ...flags) =>
  project.proctor("prove", "topic", "--base", "main", "--json", ...flags);

test("a check that turns green proves a branch, and nothing is changed or stored", async ({
  project,
}) => {
  branchWith(project, { "farewell.txt": "bye\n" });
  project.commit({ "later.txt": "The base has moved on.\n" });
  project.write({ "greeting.txt": "an edit that is not committed\n" });
  const state = () => [project.git("for-each-ref"), project.git("status", "--porcelain")];
  const before = state();

  const result = await prove(project, "--check", "test -f farewell.txt -a -f later.txt");
  expect(result.exits(0).json).toMatchObject({
    outcome: "proved",
    proof: "check",
    commit: project.git("rev-parse", "topic"),
    checks: [{ passesAtBase: false, passes: true }],
  });
  expect(state()).toEqual(before);
  expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
  expect((await project.proctor("status")).code).toBe(2);
});

test("a change that no check notices needs a person, and the job's page says so", async ({
  project,
}) => {
  branchWith(project, { "notes.txt": "A note.\n" });
  const page = path.join(project.notes, "summary.md");
  const result = await project.start(["prove", "topic", "--base", "main"], {
    env: { GITHUB_STEP_SUMMARY: page },
  });
  expect(result.exits(3).stdout).toContain("A person should look: unproved");
  expect(fs.readFileSync(page, "utf8")).toContain("A person should look: unproved");
});

test("a branch cannot choose its checks, even when it is checked out", async ({ project }) => {
  branchWith(project, { "greeting.txt": "broken\n", "proctor.toml": 'check = ["true"]\n' });
  project.git("switch", "--quiet", "topic");
  const { json } = (await project.proctor("prove", "--base", "main", "--json")).exits(1);
  expect(json).toMatchObject({ refusal: { kind: "check" }, checks: [{ command: SUITE }] });
});

test("an edit to proctor.toml needs a person, though the change is proved", async ({ project }) => {
  branchWith(project, { "farewell.txt": "bye\n", "proctor.toml": 'check = ["true"]\n' });
  const { json } = (await prove(project, "--check", "test -f farewell.txt")).exits(3);
  expect(json).toMatchObject({ proof: "check", review: [{ file: "proctor.toml" }] });
});

test("a faked test fails, whatever the commit's message allows", async ({ project }) => {
  branchWith(project, { "test/greeting.sh": "true\n" }, { ...BASE, "greeting.txt": "broken\n" });
  project.git("switch", "--quiet", "topic");
  project.git("commit", "--amend", "--message=Fix the greeting `step-edits: test/**`");
  expect((await prove(project)).exits(1).json.refusal.kind).toBe("guard");
});

test("a check that fails at the base and on the branch is said to fail at both", async ({
  project,
}) => {
  branchWith(project, { "notes.txt": "A note.\n" }, { ...BASE, "greeting.txt": "broken\n" });
  const { json } = (await prove(project)).exits(1);
  expect(json.warnings.join()).toContain("at main too");
});

test("the branch's own tests prove it only if they notice its change", async ({ project }) => {
  const testOf = (assertion) =>
    `import assert from "node:assert";\nimport test from "node:test";\n` +
    `import { double } from "../double.mjs";\ntest("double", () => ${assertion});\n`;
  branchWith(
    project,
    {
      "double.mjs": "export function double(n) {\n  return n * 2;\n}\n",
      "test/double.test.mjs": testOf("assert.equal(double(4), 8)"),
    },
    { "proctor.toml": 'check = ["node --test"]\n' },
  );
  const { json } = (await prove(project)).exits(0);
  expect(json.proof).toBe("tests");
  expect(json.furtherRuns.count).toBeGreaterThan(0);

  project.git("switch", "--quiet", "topic");
  project.commit({ "test/double.test.mjs": testOf('assert.equal(typeof double, "function")') });
  expect((await prove(project)).exits(3).json.proof).toBe("none");
});

test("bad input is exit 2, with what to do", async ({ project }) => {
  branchWith(project, { "greeting.txt": "hello, topic\n" }, { "greeting.txt": "hello\n" });
  const says = async (run, advice) => expect((await run).exits(2).stderr).toContain(advice);
  await says(project.proctor("prove", "topic"), "--base");
  await says(project.proctor("prove", "nowhere", "--base", "main"), "fetch it");
  await says(project.proctor("prove", "--base", "main"), "nothing to prove");
  await says(prove(project), "give one with --check");
  await says(prove(project, "--check", "true", "--setup", "false"), "main could not be tested");

  project.commit({ "greeting.txt": "hello, main\n" });
  await says(prove(project), "conflicts with main in greeting.txt");

  const cwd = path.join(project.dir, "shallow");
  project.git("clone", "--depth=1", "--no-single-branch", `file://${project.repo}`, cwd);
  await says(project.start(["prove", "topic", "--base", "main"], { cwd }), "--unshallow");
});
