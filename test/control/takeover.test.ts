/** @module-tag slow */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import {
  inOrder,
  item,
  PROCTOR,
  sideBySide,
  test,
  until,
  WRITE,
  writes,
} from "../support/project.ts";

const ANSWER = item("a", "accept: grep 42 answer");
const WRONG = `if [ $STEP = a ]; then echo 41 > answer; echo kept > rest; else ${WRITE}; fi`;

async function failed(project, plan = inOrder(ANSWER), files = {}, ...flags) {
  project.create(plan, files);
  project.agent(WRONG);
  return (await project.run("--attempts", "1", ...flags)).exits(1);
}
const open = async (project, step = "a") =>
  (await project.proctor("open", step, "--json")).exits(0).json;
const sh = (project, cwd, script) =>
  execFileSync("sh", ["-ec", script], { cwd, env: project.env, encoding: "utf8" });

function commitOnBranch(project, ...commits) {
  project.git("switch", "--quiet", "proctor/plan");
  const ids = commits.map((files) => project.commit(files));
  project.git("switch", "--quiet", "main");
  return ids.at(-1);
}

test("a person's work is refused, mended and landed, and no agent starts", async ({ project }) => {
  const files = { ".gitignore": "deps\n", "proctor.toml": 'commit-message = "{message}"\n' };
  const setup = ["--setup", "echo ready > deps", "--check", "test -f deps"];
  const run = await failed(project, inOrder(ANSWER, writes("b")), files, ...setup);
  expect(run.stderr).toContain("proctor open a");

  const opened = await open(project);
  const cwd = opened.path;
  expect(opened).toMatchObject({ holds: "attempt", checks: ["grep 42 answer", "test -f deps"] });
  expect(opened.refusal.reason).toContain("grep 42 answer");
  expect(sh(project, cwd, `. ${opened.envFile}; cat deps answer; echo $PROCTOR_PORT`)).toMatch(
    /^ready\n41\n2\d{4}\n$/,
  );

  sh(project, cwd, "echo 43 > answer");
  expect((await project.start(["submit"], { cwd })).exits(1).stdout).toContain("was refused");
  expect((await project.run()).exits(3).states).toEqual(["input-required", "pending"]);
  expect((await project.proctor("clean", "--older-than", "0d")).all).not.toContain("Pruned");
  expect(await open(project)).toMatchObject({ path: cwd, holds: "edits" });

  sh(
    project,
    cwd,
    "grep 43 answer; echo 42 > answer; git commit -qam 'fix: the answer'; touch new",
  );
  const submitted = (await project.start(["submit", "--json"], { cwd })).exits(0);
  expect(submitted.step("a")).toMatchObject({ state: "completed", byPerson: true });
  expect(project.git("show", "--name-only", "--format=%B", "proctor/plan")).toMatch(
    /^fix: the answer\n.*Proctor-Agent: person\n.*answer\nnew\nrest$/s,
  );
  expect(project.starts()).toEqual(["a"]);
  expect((await project.proctor("report")).stdout).toContain("done by a person");

  sh(project, cwd, "echo more > draft; git stash -qu");
  expect((await project.proctor("clean")).stdout).toContain("unsubmitted edits");
  sh(project, cwd, "git stash pop -q; rm draft");
  (await project.proctor("clean")).exits(0);
  expect(fs.existsSync(cwd)).toBe(false);
  (await project.run(...setup)).exits(0);
  (await project.proctor("audit")).exits(0);
});

test("bad input says what to do, and changes nothing", async ({ project }) => {
  await failed(project, inOrder(writes("done"), ANSWER, writes("later")));
  const refuses = async (words, advice) =>
    expect((await project.proctor(...words.split(" "))).exits(2).stderr).toMatch(advice);
  await refuses("open nope", /no step "nope"/);
  await refuses("open done", /completed.*proctor tell/);
  await refuses("open later", /waits for earlier steps.* a\./);
  await refuses("submit a", /proctor open a/);
  await refuses("submit", /proctor open STEP/);
  expect((await project.status()).step("a").state).toBe("failed");

  const { path: folder } = await open(project);
  await refuses("submit", /Name the step to submit \(a\)/);
  await refuses("submit a", /Nothing has changed since/);
  sh(project, folder, "rm answer rest");
  await refuses("submit a", /Nothing has changed in/);
  sh(project, folder, "git init -q tool; touch tool/main.c");
  await refuses("submit a", /nested repository/);
  expect(fs.existsSync(path.join(folder, "tool/.git"))).toBe(true);
  fs.rmSync(folder, { recursive: true });
  await refuses("submit a", /no longer there/);
  expect((await project.status()).step("a").attempts).toBe(1);
  expect(sh(project, (await open(project)).path, "cat answer")).toBe("41\n");
});

test("conflicts are marked, on opening and when the tip moves later", async ({ project }) => {
  await failed(project);
  commitOnBranch(project, { answer: "7\n" });
  const opened = await open(project);
  expect(opened.conflicts).toEqual(["answer"]);
  expect((await project.proctor("submit", "a")).exits(2).stderr).toContain("Conflict markers");

  sh(project, opened.path, "grep '^<<<<<<< ' answer; echo 42 > answer");
  commitOnBranch(project, { answer: "8\n", other: "new\n" });
  expect((await project.proctor("submit", "a")).exits(1).stdout).toContain("proctor open a");
  expect(await open(project)).toMatchObject({ path: opened.path, conflicts: ["answer"] });
  expect(sh(project, opened.path, "cat other; echo 42 > answer; git status --short")).toBe(
    "new\n M answer\n?? rest\n",
  );
  expect((await project.proctor("submit", "a", "--json")).exits(0).json.state).toBe("completed");
  expect([project.onBranch("other"), project.starts()]).toEqual(["new", ["a"]]);
});

test("a live run verifies at once, and its agents can neither open nor submit", async ({
  project,
}) => {
  project.create(sideBySide(ANSWER, writes("b")));
  project.agent(`${WRONG}
    if [ $STEP = b ]; then
      wait_for opened; cd ${project.repo}
      for verb in open submit; do node ${PROCTOR} $verb a 2>> "$NOTES/refused"; done
      raise tried; wait_for go
    fi`);
  const run = project.run("--attempts", "1", "--jobs", "2");
  await until(() => run.output.stderr.includes("a failed"));
  expect((await project.proctor("open", "b")).exits(2).stderr).toContain("cancel --step b");
  sh(project, (await open(project)).path, "echo 42 > answer");
  project.raise("opened");
  await project.raised("tried");
  expect(project.note("refused").match(/Only a person/g)).toHaveLength(2);

  expect((await project.proctor("submit", "a", "--json")).exits(0).json.state).toBe("running");
  project.raise("go");
  (await run).exits(0);
  expect(project.starts().sort()).toEqual(["a", "b"]);
});

test("retry hands a step back, and keeps the person's edits", async ({ project }) => {
  await failed(project);
  const { path: folder } = await open(project);
  sh(project, folder, "echo mine > draft");
  (await project.start(["retry", "a"], { cwd: folder })).exits(0);
  project.agent("echo 42 > answer");
  (await project.run()).exits(0);
  (await project.proctor("clean")).exits(0);
  expect([project.starts(), project.onBranch("draft")]).toEqual([["a", "a"], null]);
  expect(fs.readFileSync(path.join(folder, "draft"), "utf8")).toBe("mine\n");
});

const TESTED = [inOrder(item("a", "accept: sh test/a.sh")), { "test/a.sh": "grep 42 answer\n" }];

test("a person's edit to a test is held until it is approved", async ({ project }) => {
  await failed(project, ...TESTED);
  sh(project, (await open(project)).path, "echo true > test/a.sh");
  (await project.proctor("submit", "a")).exits(3);
  expect(project.git("rev-parse", "proctor/plan")).toBe(project.base);
  (await project.proctor("approve", "a")).exits(0);
  expect((await project.proctor("submit", "a", "--json")).exits(0).step("a").attempts).toBe(2);
});

test("a person's commits on the branch complete the steps that they fix", async ({ project }) => {
  const plan = sideBySide(ANSWER, item("c", "accept: test -f c")) + inOrder(writes("b"));
  await failed(project, plan);
  const theirs = commitOnBranch(project, { answer: "42\n" }, { c: "done\n" });
  const run = (await project.run()).exits(0);
  expect(run.json.steps.map(({ byPerson }) => byPerson)).toEqual([true, true, undefined]);
  expect([run.json.warnings, project.starts().sort()]).toEqual([[], ["a", "b", "c"]]);
  project.git("merge-base", "--is-ancestor", theirs, "proctor/plan");
  (await project.proctor("audit")).exits(0);

  project.commit({ later: "on main\n" });
  (await project.proctor("sync")).exits(0);
  (await project.proctor("audit")).exits(0);
});

test("a person's commit that passes by editing a test waits for approval", async ({ project }) => {
  await failed(project, ...TESTED);
  commitOnBranch(project, { "test/a.sh": "true\n" });
  (await project.run()).exits(3);
  (await project.proctor("approve", "a")).exits(0);
  (await project.run()).exits(0);
  (await project.proctor("audit")).exits(0);
  expect(project.starts()).toEqual(["a"]);
});

test("a person's commit that breaks the suite completes nothing", async ({ project }) => {
  await failed(project, inOrder(ANSWER), {}, "--check", "test ! -f broken");
  const theirs = commitOnBranch(project, { answer: "42\n", broken: "" });
  project.agent("exit 1");
  const run = (await project.run("--attempts", "1")).exits(1);
  expect(run.stderr).toMatch(/a refused.*test ! -f broken/);
  expect(project.git("rev-parse", "proctor/plan")).toBe(theirs);
});

test("a person follows and merges the run from the folder, and no reviewer is claimed", async ({
  project,
}) => {
  const reviewer = `reviewer = "other"\nagents.other.command = "true"\n`;
  await failed(project, inOrder(ANSWER), { "proctor.toml": reviewer });
  const cwd = (await open(project)).path;
  const said = async (...args) => (await project.start(args, { cwd })).exits(0).stdout;
  expect(await said("diff", "a")).toContain("+41");
  expect((await project.start(["run", "plan.md"], { cwd })).exits(2).stderr).toContain("submit");
  expect(await said("list")).toContain("plan.md");
  sh(project, cwd, "echo 42 > answer");
  await said("submit");
  expect(await said("report")).toContain("done by a person");
  const note = JSON.parse(project.git("notes", "--ref=proctor", "show", "proctor/plan"));
  expect(note).toMatchObject({ agent: "person", reviewed: false });
  await said("merge");
  expect(project.onBranch("answer", "main")).toBe("42");
});
