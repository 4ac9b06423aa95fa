// A run is told apart from other plans and other repositories, and no view of it claims more than
// its branch holds.
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { RunService } from "../../src/actions/run-service.ts";
import { Store } from "../../src/store/store.ts";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const APPEND = 'echo "$STEP" >> "$STEP.txt"';
const planOf = (...ids) => inOrder(...ids.map((id) => writes(id)));

async function complete(project, ...flags) {
  project.create(planOf("a", "b"));
  project.agent(APPEND);
  return (await project.run(...flags)).exits(0).json;
}

function squash(project) {
  project.git("merge", "--quiet", "--squash", "proctor/plan");
  project.git("commit", "--quiet", "--message=All of it");
}

test("a run counts as merged by any route, and not when only a part of it was taken", {
  tags: "slow",
}, async ({ project }) => {
  const { steps } = await complete(project);
  const moved = project.commit({ theirs: "" });
  const store = new Store(project.env);
  const lookout = new RunService(store);
  const mergedAfter = (route) => {
    project.git("reset", "--quiet", "--hard", moved);
    route();
    return lookout.runs()[0].merged;
  };

  expect(mergedAfter(() => {})).toBe(false);
  expect(mergedAfter(() => project.git("cherry-pick", steps[0].commit))).toBe(false);
  expect(mergedAfter(() => project.commit({ "a.txt": "other\n", "b.txt": "other\n" }))).toBe(false);
  expect(mergedAfter(() => project.git("merge", "--no-edit", "proctor/plan"))).toBe(true);
  expect(mergedAfter(() => project.git("cherry-pick", "main..proctor/plan"))).toBe(true);
  const squashedThenEdited = () => {
    squash(project);
    project.commit({ "a.txt": "edited since\n" });
  };
  expect(mergedAfter(squashedThenEdited)).toBe(true);
  const editedInTheSquash = () => {
    project.git("merge", "--quiet", "--squash", "proctor/plan");
    project.write({ "a.txt": "edited in the squash\n" });
    project.git("commit", "--quiet", "--all", "--no-edit");
  };
  expect(mergedAfter(editedInTheSquash)).toBe(true);
  expect(
    mergedAfter(() => project.git("update-ref", "refs/remotes/origin/main", "proctor/plan")),
  ).toBe(true);
  store.close();
});

test("a merged run is extended from where its work now is, even once its branch is deleted", {
  tags: "slow",
}, async ({ project }) => {
  const first = await complete(project);
  squash(project);
  project.git("branch", "--delete", "--force", "proctor/plan");
  expect((await project.status()).json).toMatchObject({ state: "completed", merged: true });

  const head = project.commit({ "plan.md": planOf("a", "b", "c") });
  expect((await project.run()).exits(0).json).toMatchObject({
    run: first.run,
    base: head,
    merged: false,
  });
  expect((await project.status()).states).toEqual(["completed", "completed", "completed"]);

  squash(project);
  const next = project.commit({ "plan.md": planOf("a", "b", "c", "d") });
  expect((await project.run()).exits(0).json).toMatchObject({ run: first.run, base: next });
  expect(project.starts()).toEqual(["a", "b", "c", "d"]);
  (await project.proctor("audit")).exits(0);
});

test("another plan in the file is a new run once the old one is merged, and a doubt stops it", {
  tags: "slow",
}, async ({ project }) => {
  const first = await complete(project, "--final-check", "test -f b.txt");
  project.write({ "plan.md": planOf("x", "y") });
  expect((await project.run()).exits(2).stderr).toMatch(/looks like a new plan.*--fresh/);

  project.git("merge", "--quiet", "--ff-only", "proctor/plan");
  project.write({ "plan.md": planOf("x", "b") });
  expect((await project.run()).exits(2).stderr).toMatch(/some of its steps but not a,.*--fresh/);

  const head = project.commit({ "plan.md": planOf("x", "b").replace("In order", "Tuesday") });
  const { json } = (await project.run()).exits(0);
  expect(json.run).not.toBe(first.run);
  expect(json.base).toBe(head);
  expect(json.warnings.join()).toContain("without the old one's --final-check 'test -f b.txt'");
  expect(project.starts()).toEqual(["a", "b", "x", "b"]);
});

test("a second worktree resumes the same plan, and runs another of that name apart", {
  tags: "slow",
}, async ({ project }) => {
  const first = await complete(project);
  const cwd = path.join(project.dir, "second");
  project.git("worktree", "add", "--quiet", "-b", "second", cwd);
  const there = async (...args) =>
    (await project.start([...args, "--json"], { cwd })).exits(0).json;
  const run = ["run", "plan.md", "--agent-cmd", project.agentCommand];

  fs.writeFileSync(path.join(cwd, "plan.md"), planOf("x", "b"));
  const other = await there(...run);
  expect(other).toMatchObject({ branch: "proctor/second-plan", base: project.base });
  expect(other.warnings).toEqual([expect.stringContaining("is another plan")]);
  expect((await there(...run)).run).toBe(other.run);
  expect((await there("status", "--run", "plan.md")).run).toBe(other.run);
  expect((await project.run()).exits(0).json).toMatchObject({ run: first.run, tip: first.tip });

  const third = path.join(project.dir, "third");
  project.git("worktree", "add", "--quiet", "-b", "third", third);
  expect((await project.start([...run, "--json"], { cwd: third })).exits(0).json.run).toBe(
    first.run,
  );
  expect(project.starts()).toEqual(["a", "b", "x", "b"]);
});

test("a moved repository keeps its runs, and a copy does not land their steps again", {
  tags: "slow",
}, async ({ project }) => {
  const first = await complete(project);
  const cwd = path.join(project.dir, "copy");
  fs.cpSync(project.repo, cwd, { recursive: true });
  const inCopy = () =>
    project.start(["run", "plan.md", "--agent-cmd", "false", "--branch", "proctor/plan"], { cwd });
  expect((await inCopy()).exits(2).stderr).toContain("already has commits for a, b");

  fs.renameSync(project.repo, `${project.repo}-moved`);
  project.repo += "-moved";
  expect((await project.status()).json).toMatchObject({ run: first.run, state: "completed" });
  project.write({ "plan.md": planOf("a", "b", "c") });
  expect((await project.run()).exits(0).json.run).toBe(first.run);
  expect(project.starts()).toEqual(["a", "b", "c"]);
});

test("status, report and tick go by the branch as it is now", { tags: "slow" }, async ({
  project,
}) => {
  const { tip } = await complete(project);
  const says = async (...args) => (await project.proctor(...args)).exits(0).stdout;

  const extra = project.git("commit-tree", "-p", tip, "-m", "Unverified", `${project.base}^{tree}`);
  project.git("branch", "--force", "proctor/plan", extra);
  expect(await says("status")).toContain("has commits that proctor has not verified");
  expect(await says("status")).not.toContain("proctor merge");

  project.git("branch", "--force", "proctor/plan", `${tip}~`);
  const moved = await project.status();
  expect([moved.json.state, ...moved.states]).toEqual(["interrupted", "completed", "pending"]);
  expect(moved.step("b")).toMatchObject({ commit: null, grade: null });
  expect(await says("tick", "--dry-run")).toMatch(
    /Would tick 1 step.*no longer on proctor\/plan: b/s,
  );

  project.git("branch", "--delete", "--force", "proctor/plan");
  expect(await says("report")).toContain("Ready to resume. 0 of 2 landed");
  expect(await says("tick")).toContain("Nothing to tick");
});

test("the summary compares with a fetched upstream that is ahead", { tags: "slow" }, async ({
  project,
}) => {
  await complete(project);
  project.git("update-ref", "refs/remotes/origin/main", project.commit({ "a.txt": "theirs\n" }));
  project.git("reset", "--quiet", "--hard", project.base);
  const { stdout } = await project.proctor("status");
  expect(stdout).toContain("1 commit behind origin/main, and it would conflict in a.txt");
  expect(stdout).toContain("proctor sync origin/main");
});

test("a resume keeps a final check until it is turned off, and a broken tip is not offered", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(`${writes("a")} [approval]`));
  project.agent(WRITE);
  (await project.run("--final-check", "false")).exits(3);
  (await project.proctor("approve", "a")).exits(0);
  expect((await project.proctor("status")).stdout).toMatch(/Ready to resume.*\n0 of 1 landed/);

  const { stderr } = (await project.run()).exits(1);
  expect(stderr).toMatch(/Keeping --final-check false.*Failed on .*\n1 landed/s);
  expect(stderr).not.toContain("proctor merge");

  (await project.run("--no-final-check")).exits(0);
  (await project.run()).exits(0);
});

test.for([
  ["its first commit", "1) echo rejected > code; echo mine > NEWS;; 2) echo mended > code;;"],
  ["its follow-up", "1) echo rejected > code;; 2) echo mended > code; echo mine > NEWS;;"],
])(
  "sync --redo carries a rejected step as it was mended, when %s conflicts",
  { tags: "slow" },
  async ([, tries], { project }) => {
    project.create(inOrder(item("a")), { NEWS: "base\n", code: "old\n" });
    project.agent(`case $TRY in ${tries} *) echo both > NEWS;; esac`);
    (await project.run()).exits(0);
    (await project.proctor("reject", "a", "Not like that")).exits(0);
    (await project.run()).exits(0);
    project.commit({ NEWS: "theirs\n" });

    (await project.proctor("sync", "--redo")).exits(1);
    expect(project.onBranch("code")).toBe("old");
    (await project.run()).exits(0);
    expect(project.onBranch("code")).toBe("mended");
  },
);
