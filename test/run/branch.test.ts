import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const GATED = inOrder(`[approval] ${writes("a")}`);

function onRunBranch(project, change) {
  project.git("switch", "--quiet", "proctor/plan");
  change();
  project.git("switch", "--quiet", "main");
}

test("--base and --branch choose the start and the name; --fresh and a deleted branch start over", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.git("tag", "--annotate", "--message=One", "v1");
  const head = project.commit({ newer: "" });
  project.agent(WRITE);

  const first = (await project.run("--branch", "work/één", "--base", "v1")).exits(0).json;
  expect(first).toMatchObject({ branch: "work/één", base: project.base });

  const fresh = (await project.run("--fresh")).exits(0).json;
  expect(fresh).toMatchObject({ branch: "work/één", base: head });
  expect(project.git("for-each-ref", "--format=%(objectname)", "refs/proctor/old")).toBe(first.tip);

  project.git("branch", "--delete", "--force", "work/één");
  expect((await project.proctor("status")).exits(0).stdout).not.toContain("proctor merge");
  expect((await project.run()).exits(0).json.run).not.toBe(fresh.run);
  expect(project.starts()).toEqual(["a", "a", "a"]);
});

test("a branch that is checked out, taken or impossible is refused and left alone", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const refusal = async (...flags) => (await project.run(...flags)).exits(2).stderr;

  project.git("branch", "proctor");
  expect(await refusal()).toContain("beside your branch proctor; choose another with --branch");
  project.git("branch", "--move", "proctor", "proctor/plan");
  project.commit({ newer: "" });
  expect(await refusal()).toContain("exists, but no run here made it");
  expect(await refusal("--branch", "proctor/plan", "--base", "main")).toContain(
    "cannot start at main",
  );
  project.git("worktree", "add", path.join(project.dir, "linked"), "proctor/plan");
  expect(await refusal("--fresh")).toContain("proctor/plan is checked out");
  expect(await refusal("--branch", "main")).toContain("main is checked out");
  expect(await refusal("--branch", "a..b")).toContain("not a valid branch name");
  expect(await refusal("--base", "nowhere")).toContain('"nowhere" is not a commit');

  expect(project.git("rev-parse", "proctor/plan")).toBe(project.base);
  expect(project.starts()).toEqual([]);
});

test("until something lands a run follows HEAD, unless it was given a base or a branch of the user's", {
  tags: "slow",
}, async ({ project }) => {
  project.create(GATED, { "pinned.md": GATED, "theirs.md": GATED });
  project.git("switch", "--quiet", "--create", "feature");
  const feature = project.commit({ "only-here": "" });
  project.git("switch", "--quiet", "main");
  const baseOf = async (...args) =>
    (await project.proctor("run", ...args, "--json", "--agent-cmd=false")).exits(3).json.base;
  await baseOf("plan.md");
  await baseOf("pinned.md", "--base", project.base);
  await baseOf("theirs.md", "--branch", "feature");

  const head = project.commit({ mended: "" });

  expect(await baseOf("plan.md")).toBe(head);
  expect(await baseOf("pinned.md")).toBe(project.base);
  expect(await baseOf("theirs.md", "--branch", "feature")).toBe(feature);
  expect(project.git("rev-parse", "feature")).toBe(feature);
});

test("between runs the branch may be amended, extended or reset, and only what left it is redone", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(WRITE);
  const first = (await project.run()).exits(0);

  onRunBranch(project, () => {
    project.write({ "b.txt": "by hand\n" });
    project.git("commit", "--all", "--amend", "--no-edit");
  });
  const amended = (await project.run()).exits(0);
  expect(amended.step("b").commit).toBe(project.git("rev-parse", "proctor/plan"));
  expect(amended.json.warnings.join()).toContain("every landing is still on it");

  onRunBranch(project, () => project.commit({ extra: "" }));
  const extended = (await project.run()).exits(0);
  expect(extended.json.tip).toBe(project.git("rev-parse", "proctor/plan"));
  expect(extended.json.warnings.join()).toContain("1 commit that somebody added");
  expect(project.starts()).toEqual(["a", "b"]);

  project.git("branch", "--force", "proctor/plan", first.step("a").commit);
  expect((await project.run()).exits(0).json.warnings.join()).toContain("1 landing left it");
  expect(project.starts()).toEqual(["a", "b", "b"]);
});

test("a plan is known by its path, wherever it lies and wherever it is run from", {
  tags: "slow",
}, async ({ project }) => {
  const plan = inOrder(writes("a"));
  project.create(plan, { "docs/readme": "" });
  project.write({ "new ideas/plan.md": plan });
  const outside = path.join(project.dir, "my plan.v2.md");
  writeFileSync(outside, plan);
  project.agent(WRITE);
  const cwd = path.join(project.repo, "docs");
  const run = async (file, options) =>
    (
      await project.start(["run", file, "--json", "--agent-cmd", project.agentCommand], options)
    ).exits(0).json;

  const top = await run("../plan.md", { cwd });
  expect(top).toMatchObject({ plan: "plan.md", branch: "proctor/plan" });
  expect(project.onBranch("a.txt")).toBe("1");
  expect(await run("new ideas/plan.md")).toMatchObject({
    branch: "proctor/new-ideas-plan",
    warnings: [],
  });
  expect(await run(outside)).toMatchObject({ plan: outside, branch: "proctor/my-plan.v2" });

  expect((await project.status()).json.plan).toBe(outside);
  expect((await project.proctor("status", "--json", "--run", "./plan.md")).json.run).toBe(top.run);
  expect((await project.proctor("answer", "a", "Yes")).exits(2).stderr).toContain(
    "choose one with --run",
  );
});

test("the summary says how far behind the branch is, and whether it merges", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const run = (await project.proctor("run", "plan.md", "--agent-cmd", project.agentCommand)).exits(
    0,
  );
  expect(run.stdout).toMatch(
    /Completed on proctor\/plan.*1 landed: 1 proved.*up to date with main.*proctor merge/s,
  );

  project.commit({ unrelated: "" });
  expect((await project.proctor("status")).stdout).toContain(
    "1 commit behind main, and it would merge cleanly",
  );
  project.commit({ "a.txt": "mine\n" });
  const { stdout } = await project.proctor("status");
  expect(stdout).toContain("2 commits behind main, and it would conflict in a.txt");
  expect(stdout).toMatch(/proctor sync main --redo.*proctor merge.*how to resolve/s);
});

test("a failed run is not said to merge cleanly", async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`test $STEP = a && ${WRITE}`);

  (await project.run("--attempts=1")).exits(1);

  expect((await project.proctor("status")).stdout).not.toContain("merge");
});
