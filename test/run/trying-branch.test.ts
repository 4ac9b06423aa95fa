/** @module-tag slow */
import path from "node:path";
import { expect } from "vitest";
import { inOrder, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

const PLAN = inOrder(writes("a"), writes("b"));
const AGENT = `[ $STEP = b ] && { raise working; wait_for go; }; ${WRITE}`;

test.for(["checkout", "worktree"])(
  "with --wait, a landing waits while the branch is tried in a %s",
  async (where, { project }) => {
    // The run's branch holds an older plan than the one that runs.
    project.create(PLAN.replace("Build b", "Build the old b"));
    project.commit({ "plan.md": PLAN });
    project.agent(AGENT);
    const run = project.run("--base", project.base, "--wait");
    await project.raised("working");
    const other = path.join(project.dir, "other");
    if (where === "checkout") project.git("switch", "proctor/plan");
    else project.git("worktree", "add", other, "proctor/plan");
    project.raise("go");

    await until(() => run.output.stderr.includes("proctor/plan is checked out"));
    expect((await project.status()).json.warnings.join()).toContain("wait to land");
    expect(project.onBranch("b.txt")).toBeNull();
    if (where === "checkout") project.git("switch", "main");
    else project.git("-C", other, "switch", "--detach");

    expect((await run).exits(0).json.warnings).toEqual([]);
    expect([project.starts(), project.onBranch("b.txt")]).toEqual([["a", "b"], "1"]);
  },
);

test("a run that is stopped while it waits for the branch loses no attempt", async ({
  project,
}) => {
  project.create(PLAN);
  project.agent(AGENT);
  const run = project.run("--wait");
  await project.raised("working");
  project.git("switch", "proctor/plan");
  project.raise("go");
  await until(() => run.output.stderr.includes("is checked out"));
  run.child.kill("SIGINT");
  expect((await run).exits(130).json.warnings).toEqual([]);
  project.git("switch", "main");
  (await project.run()).exits(0);
  expect(project.starts()).toEqual(["a", "b"]);
});

test("a commit on the checked-out branch stays, and the run does not call it verified", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const wait = 'touch "$NOTES/sweeping"; until test -e "$NOTES/go"; do sleep 0.05; done';
  const run = project.run("--final-check", `! test -f a.txt || { ${wait}; }`);
  await project.raised("sweeping");
  project.git("switch", "proctor/plan");
  const mine = project.commit({ "mine.txt": "x" });
  project.raise("go");
  expect((await run).exits(3).json.reason).toContain("has been moved");
  expect(project.git("rev-parse", "proctor/plan")).toBe(mine);
});

test("without --wait, a run whose branch is checked out does what it can and exits 3", async ({
  project,
}) => {
  project.create(sideBySide(writes("b"), writes("c")));
  project.agent(AGENT);
  const run = project.run("--jobs", "1");
  await project.raised("working");
  project.git("switch", "proctor/plan");
  project.raise("go");
  expect((await run).exits(3).json.reason).toContain("is checked out");
  expect([project.starts(), project.onBranch("b.txt")]).toEqual([["b", "c"], null]);
  project.git("switch", "main");
  (await project.run()).exits(0);
  expect([project.starts(), project.onBranch("b.txt")]).toEqual([["b", "c"], "1"]);
});

test("a commit made in mid-run stays on the branch, and the next start builds on it", async ({
  project,
}) => {
  project.create(PLAN);
  project.agent(AGENT);
  const run = project.run("--wait");
  await project.raised("working");
  project.git("switch", "proctor/plan");
  const mine = project.commit({ "mine.txt": "x" });
  project.git("switch", "main");
  project.raise("go");
  expect((await run).exits(3).json.reason).toContain("Somebody committed");
  expect(project.git("rev-parse", "proctor/plan")).toBe(mine);

  expect((await project.run()).exits(0).json.warnings.join()).toContain("did not verify");
  expect(project.git("rev-parse", "proctor/plan^")).toBe(mine);
  expect([project.starts(), project.onBranch("b.txt")]).toEqual([["a", "b"], "1"]);
});
