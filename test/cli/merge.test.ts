/** @module-tag slow */
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, item, test, until, WRITE, writes } from "../support/project.ts";

const COUNTED = 'echo ran >> "$NOTES/checks"';
const TWO_STEPS = `# Two files\n\n${inOrder(writes("a"), writes("b"))}`;

async function complete(project, { plan = TWO_STEPS, files, agent = WRITE, flags = [] } = {}) {
  project.create(plan, files);
  project.agent(agent);
  (await project.run(...flags)).exits(0);
}

const read = (project, file) => fs.readFileSync(path.join(project.repo, file), "utf8");
const isMerged = async (project) => (await project.status()).json.merged;

/** All that a refused merge must leave as it was. */
const snapshot = (project) => [
  project.git("for-each-ref", "refs/heads"),
  project.git("status", "--porcelain", "--branch", "--ignored"),
  project.git("diff"),
  project.git("diff", "--cached"),
];

async function refusal(project, code, ...flags) {
  const before = snapshot(project);
  const { all } = (await project.proctor("merge", ...flags)).exits(code);
  expect(snapshot(project)).toEqual(before);
  return all;
}

test("a swept tree is merged with no check run again, and unrelated edits are kept", async ({
  project,
}) => {
  await complete(project, { files: { notes: "old\n" }, flags: ["--final-check", COUNTED] });
  const checks = project.note("checks");
  project.write({ "plan.md": "An edited plan\n", notes: "staged\n", scratch: "new\n" });
  project.git("add", "notes");
  const edits = project.git("status", "--porcelain");

  expect((await project.proctor("merge", "--json")).exits(0).json.how).toBe("fast-forward");
  expect(project.git("rev-parse", "main")).toBe(project.git("rev-parse", "proctor/plan"));
  expect([project.git("status", "--porcelain"), project.note("checks")]).toEqual([edits, checks]);
  expect((await project.proctor("merge")).exits(0).stdout).toContain("already");
  expect((await project.proctor("list")).stdout).toMatch(/plan\.md +Completed and merged +2 of 2/);
});

test.for([[[]], [["--squash"]]])(
  "merge %j verifies the tree that arrives, and leaves a branch that audit accepts",
  async ([flags], { project }) => {
    const changelog = (...lines) => `# Changelog\n\n## Unreleased\n\n${lines.join("\n")}\n`;
    await complete(project, {
      files: { "CHANGELOG.md": changelog("- Old") },
      agent: `${WRITE}; echo "- Step $STEP" >> CHANGELOG.md`,
      flags: ["--final-check", 'git rev-parse "HEAD^{tree}" > "$NOTES/tree"'],
    });
    const moved = project.commit({ "CHANGELOG.md": changelog("- Old", "- Theirs") });

    const { stdout } = (await project.proctor("merge", ...flags)).exits(0);
    expect(stdout).toContain("merged CHANGELOG.md");
    expect(project.note("tree").trim()).toBe(project.git("rev-parse", "HEAD^{tree}"));
    expect(read(project, "CHANGELOG.md")).toMatch(/(?=.*Theirs)(?=.*Step a)(?=.*Step b)/s);
    expect(project.git("status", "--porcelain")).toBe("");
    (await project.proctor("audit", "main", "--base", moved)).exits(0);

    expect((await project.proctor("clean", "--dry-run")).stdout).toContain(
      "Would delete the branch",
    );
    expect((await project.proctor("clean")).stdout).toContain("Deleted the branch proctor/plan");
    expect(project.git("branch", "--list", "proctor/*")).toBe("");
    expect((await project.status()).json).toMatchObject({ state: "completed", merged: true });
    (await project.proctor("audit")).exits(0);
    expect((await project.proctor("sync")).exits(0).stdout).toContain("has been merged");
  },
);

test("a squash gives an account of the work, and its plan is then extended and replaced", async ({
  project,
}) => {
  await complete(project, {
    files: { "proctor.toml": 'commit-message = "{message}"\n' },
    agent: `${WRITE}; report '{"commit_message":"feat: add '$STEP'","summary":"Because of '$STEP'."}'`,
  });
  (await project.proctor("merge", "--squash")).exits(0);
  expect(project.git("log", "-1", "--format=%B")).toMatch(
    /^feat: two files\n\n- feat: add a\n\nBecause of a\.\n\n- feat: add b\n.*2 proved/s,
  );

  project.write({ "plan.md": `# Two files\n\n${inOrder(writes("a"), writes("b"), writes("c"))}` });
  expect((await project.run()).exits(0).stderr).toContain("Beyond what was merged earlier, 1 file");
  expect(await isMerged(project)).toBe(false);
  const [, changed] = (await project.proctor("report")).stdout.split("###");
  expect(changed.match(/Build \w/g)).toEqual(["Build c"]);
  (await project.proctor("merge", "--squash")).exits(0);
  expect(project.git("log", "-1", "--format=%B")).toContain("2 steps merged earlier");
  expect(project.git("show", "--format=", "--name-only")).toBe("c.txt");

  (await project.proctor("clean")).exits(0);
  project.write({ "plan.md": `# Next\n\n${inOrder(writes("d"))}` });
  (await project.run()).exits(0);
  expect(project.starts()).toEqual(["a", "b", "c", "d"]);
  expect((await project.proctor("list")).stdout).toMatch(/\(Next\).*\(Two files\)/s);
  const runs = (await project.proctor("list", "--json")).json;
  expect(runs.map(({ merged, replaced }) => [merged, replaced])).toEqual([
    [false, false],
    [true, true],
  ]);
  (await project.proctor("clean")).exits(0);
  expect(project.onBranch("d.txt")).toBe("1");
});

test("a run that is merged into another branch than its own base is closed too", async ({
  project,
}) => {
  await complete(project);
  project.git("switch", "--quiet", "--create", "release");
  (await project.proctor("merge", "--squash")).exits(0);
  project.git("switch", "--quiet", "main");
  expect(await isMerged(project)).toBe(true);
  project.git("branch", "--force", "release", "main");
  expect(await isMerged(project)).toBe(false);
});

test("a hidden check that fails on the merged tree stops the merge, and stays hidden", async ({
  project,
}) => {
  const hidden = "accept-hidden: echo SECRET; test -f a.txt -a ! -f theirs";
  await complete(project, { plan: inOrder(item("a", hidden)) });
  project.commit({ theirs: "" });
  const said = await refusal(project, 1);
  expect(said).toMatch(/hidden check.*once merged with main.*proctor sync --redo/s);
  expect(said).not.toContain("SECRET");
});

test("bad input says what to do, and changes nothing", async ({ project }) => {
  project.create(inOrder(writes("a")), { shared: "old\n", other: "old\n" });
  project.agent("raise started; wait_for go; exit 1");
  const running = project.run("--attempts", "1");
  await project.raised("started");
  expect(await refusal(project, 2)).toContain("still running");
  project.raise("go");
  (await running).exits(1);
  expect(await refusal(project, 2)).toContain("has not completed");
  project.agent(`${WRITE}; echo new > shared`);
  (await project.run()).exits(0);

  project.git("switch", "--quiet", "--detach");
  expect(await refusal(project, 2)).toMatch(/detached.*git switch main/);
  project.git("switch", "--quiet", "proctor/plan");
  expect(await refusal(project, 2)).toContain("own branch");
  project.git("switch", "--quiet", "--create", "side", "main");
  project.commit({ other: "side\n" });
  project.git("switch", "--quiet", "main");
  project.commit({ other: "main\n" });
  for (const operation of ["merge", "rebase", "cherry-pick"]) {
    expect(() => project.git(operation, "side")).toThrow();
    expect(await refusal(project, 2)).toContain(`git ${operation} --abort`);
    project.git(operation, "--abort");
  }

  project.write({ shared: "mine\n", "a.txt": "ignored\n", ".git/info/exclude": "a.txt\n" });
  expect(await refusal(project, 2)).toContain("changes to a.txt, shared are in the way");
  expect(read(project, "a.txt")).toBe("ignored\n");
  project.git("stash", "--quiet", "--all");
  project.write({ ".git/index.lock": "" });
  expect(await refusal(project, 2)).toContain("index.lock");
  fs.rmSync(path.join(project.repo, ".git/index.lock"));

  const extra = project.git(
    "commit-tree",
    "-p",
    "proctor/plan",
    "-m",
    "More",
    "proctor/plan^{tree}",
  );
  project.git("branch", "--force", "proctor/plan", extra);
  expect(await refusal(project, 2)).toContain("has not verified");
});

test("a branch that moves while the checks run is left where it is", async ({ project }) => {
  const check = `test ! -f theirs || { touch "$NOTES/checking"; until test -e "$NOTES/go"; do sleep 0.05; done; }`;
  await complete(project, { flags: ["--final-check", check] });
  project.commit({ theirs: "" });
  const merging = project.proctor("merge");
  await project.raised("checking");
  const head = project.commit({ later: "" });
  project.raise("go");
  expect((await merging).exits(2).stderr).toContain("merge again");
  expect([project.git("rev-parse", "HEAD"), await isMerged(project)]).toEqual([head, false]);
});

const LINES = (first, last) => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;
const EDITS_BOTH_ENDS = {
  plan: inOrder(item("a", "accept: grep -q ours list"), writes("b")),
  files: { list: LINES(1, 9) },
  agent: `${WRITE}; test $STEP = b || printf '${LINES("ours", "end")}' > list`,
};
/** Resolves only the first line, so the last one can come only from the carried edits. */
const RESOLVES = "sed '1s/.*/ours and theirs/' list > new; mv new list";

test("a conflict is resolved from the step's own edits, and no other step runs again", async ({
  project,
}) => {
  await complete(project, EDITS_BOTH_ENDS);
  project.commit({ list: LINES("theirs", 9) });
  expect(await refusal(project, 1)).toMatch(/conflicts with main in list.*proctor sync --redo\n/s);

  (await project.proctor("sync", "--redo")).exits(1);
  project.agent(RESOLVES);
  (await project.run()).exits(0);
  (await project.proctor("merge")).exits(0);
  expect(read(project, "list")).toBe(LINES("ours and theirs", "end"));
  expect(project.starts()).toEqual(["a", "b", "a"]);
});

test("a branch with a colleague's commit is mended by a merge, which rewrites nothing", async ({
  project,
}) => {
  await complete(project, EDITS_BOTH_ENDS);
  project.git("switch", "--quiet", "proctor/plan");
  const pushed = project.commit({ colleague: "kept\n" });
  project.git("switch", "--quiet", "main");
  (await project.run()).exits(0);
  project.commit({ list: LINES("theirs", 9) });
  expect(await refusal(project, 1)).toContain("proctor sync --merge --redo");

  (await project.proctor("sync", "--merge")).exits(1);
  expect(project.git("rev-parse", "proctor/plan")).toBe(pushed);
  (await project.proctor("sync", "--merge", "--redo")).exits(1);
  expect(await refusal(project, 2)).toContain("has not completed");
  project.agent(RESOLVES);
  expect((await project.run()).exits(0).step("merge-1").proof).toBe("check");
  expect(project.prompt("merge-1")).toContain("+ours");

  // From now on a plain sync merges too, and the run stays completed.
  project.commit({ later: "" });
  (await project.proctor("sync")).exits(0);
  (await project.proctor("merge")).exits(0);
  project.git("merge-base", "--is-ancestor", pushed, "main");
  expect(read(project, "list")).toBe(LINES("ours and theirs", "end"));
  expect(project.starts()).toEqual(["a", "b", "merge-1"]);
});

test("a sync that is killed as the branch moves keeps its mending step", async ({ project }) => {
  await complete(project, EDITS_BOTH_ENDS);
  project.commit({ list: LINES("theirs", 9) });
  const shim = path.join(project.bin, "git");
  const git = fs.realpathSync(shim);
  fs.rmSync(shim);
  const script = `#!/bin/sh\n${git} "$@" || exit\ncase "$*" in *update-ref*refs/heads/*) kill -9 $PPID;; esac`;
  fs.writeFileSync(shim, script, { mode: 0o755 });
  const before = project.git("rev-parse", "proctor/plan");
  await project.proctor("sync", "--merge", "--redo");
  fs.rmSync(shim);
  project.link(git);
  expect(project.git("rev-parse", "proctor/plan^")).toBe(before);
  expect((await project.status()).json.steps).toHaveLength(2);

  project.agent(RESOLVES);
  (await project.run()).exits(0);
  expect(project.onBranch("list")).toContain("ours and theirs");
});

test("commits that a colleague pushed are merged into the run, whose base stays", async ({
  project,
}) => {
  await complete(project);
  project.git("switch", "--quiet", "--detach", "proctor/plan~");
  const pushed = project.commit({ colleague: "kept\n" });
  project.git("update-ref", "refs/remotes/origin/proctor/plan", pushed);
  project.git("switch", "--quiet", "main");
  const { tip } = (await project.status()).json;

  (await project.proctor("sync", "--merge", "origin/proctor/plan")).exits(0);
  expect(project.git("log", "-1", "--format=%P", "proctor/plan")).toBe(`${tip} ${pushed}`);
  expect((await project.status()).json).toMatchObject({ state: "completed", base: project.base });
  (await project.proctor("merge", "--squash")).exits(0);
  expect(read(project, "colleague")).toBe("kept\n");
});

test.for([
  ["a", []],
  ["merge-1", ["--merge"]],
])(
  "a person resolves the conflict in step %s, with no agent",
  async ([step, flags], { project }) => {
    await complete(project, EDITS_BOTH_ENDS);
    project.commit({ list: LINES("theirs", 9) });
    (await project.proctor("sync", "--redo", ...flags)).exits(1);

    const opened = (await project.proctor("open", step, "--json")).exits(0).json;
    const list = path.join(opened.path, "list");
    expect(fs.readFileSync(list, "utf8")).toMatch(/^<{7}.*theirs.*ours.*end/s);
    fs.writeFileSync(list, LINES("ours and theirs", "end"));
    (await project.proctor("submit", step)).exits(0);
    (await project.proctor("merge")).exits(0);
    expect([read(project, "list"), project.starts()]).toEqual([
      LINES("ours and theirs", "end"),
      ["a", "b"],
    ]);
  },
);

test("a clean merge that fails a check is mended by a follow-up step", async ({ project }) => {
  await complete(project, { flags: ["--final-check", "test ! -f theirs -o -f adapter"] });
  project.commit({ theirs: "" });
  await refusal(project, 1);
  (await project.proctor("sync", "--merge", "--redo")).exits(1);
  project.agent("echo > adapter");
  (await project.run()).exits(0);
  (await project.proctor("audit")).exits(0);
  (await project.proctor("merge", "--squash")).exits(0);
  expect(project.git("show", "--format=", "--name-only")).toBe("a.txt\nadapter\nb.txt");
});

/** Starts a merge, and resolves once git has written the files before `m.slow`, and no others. */
async function mergeHalfway(project) {
  await complete(project, {
    plan: inOrder(writes("a")),
    files: { "b.txt": "old\n", gone: "old\n", kind: "a file\n", "z.txt": "old\n", mine: "old\n" },
    agent: `${WRITE}; rm gone kind; mkdir kind; for f in b.txt kind/in m.slow z.txt; do echo new > $f; done`,
    flags: ["--final-check", COUNTED],
  });
  project.commit({ theirs: "" });
  project.write({ mine: "edited\n", ".git/info/attributes": "*.slow filter=slow\n" });
  const pause = `echo $PPID > "$NOTES/pid"; mv "$NOTES/pid" "$NOTES/git"; until test -e "$NOTES/go"; do sleep 0.05; done`;
  project.git(
    "config",
    "filter.slow.smudge",
    `test ! -f mine -o ! -d .git/refs/proctor || { ${pause}; }; cat`,
  );
  // Makes git print its progress at once, as it does in a large checkout.
  const merging = project.start(["merge"], { env: { GIT_PROGRESS_DELAY: "0" } });
  await project.raised("git");
  expect([read(project, "b.txt"), read(project, "z.txt")]).toEqual(["new\n", "old\n"]);
  return { merging, git: Number(project.note("git")) };
}

function expectMerged(project) {
  expect(project.git("status", "--porcelain")).toBe(" M mine");
  expect(["kind/in", "m.slow", "z.txt"].map((file) => read(project, file))).toEqual(
    Array(3).fill("new\n"),
  );
}

test("git finishes the merge if proctor is killed", async ({ project }) => {
  const { merging } = await mergeHalfway(project);
  expect((await project.proctor("merge")).exits(2).stderr).toContain("Another `proctor merge`");
  merging.child.kill("SIGKILL");
  await merging;
  project.raise("go");
  await until(() => project.onBranch("m.slow", "main"));
  expectMerged(project);
  expect(await isMerged(project)).toBe(true);
});

test("if only git is killed, the checkout is put back", async ({ project }) => {
  const { merging, git } = await mergeHalfway(project);
  process.kill(git, "SIGKILL");
  project.raise("go");
  (await merging).exits(2);
  expect([project.git("status", "--porcelain"), await isMerged(project)]).toEqual([
    " M mine",
    false,
  ]);
});

test("if both are killed, merging again mends it and spares a later edit", async ({ project }) => {
  const { merging, git } = await mergeHalfway(project);
  merging.child.kill("SIGKILL");
  await merging;
  process.kill(git, "SIGKILL");
  project.raise("go");
  const checks = project.note("checks");

  project.write({ "m.slow": "", "b.txt": "edited since\n", ".git/index.lock": "half an index" });
  const record = path.join(project.repo, ".git/PROCTOR_MERGE");
  const { mtime } = fs.statSync(record);
  // A full lock from long after the merge began is taken for another command's.
  fs.utimesSync(record, 0, 0);
  expect((await project.proctor("merge")).exits(2).stderr).toContain("index.lock");
  fs.utimesSync(record, mtime, mtime);
  const { all } = (await project.proctor("merge")).exits(2);
  expect(all).toMatch(/Put the checkout back.*changes to b\.txt are in the way/s);
  expect(project.git("status", "--porcelain")).toBe(" M b.txt\n M mine");
  expect(read(project, "b.txt")).toBe("edited since\n");

  project.git("restore", "b.txt");
  (await project.proctor("merge")).exits(0);
  expectMerged(project);
  expect(project.note("checks")).toBe(checks);
});

test("a kill between the index and the branch is mended too", async ({ project }) => {
  const { merging, git } = await mergeHalfway(project);
  // The lock keeps git from moving the branch, and the stopped proctor from undoing anything.
  merging.child.kill("SIGSTOP");
  project.write({ ".git/refs/heads/main.lock": "" });
  project.raise("go");
  await until(() => !isAlive(git));
  merging.child.kill("SIGKILL");
  await merging;
  expect(project.git("diff", "--cached", "--name-only")).toContain("z.txt");

  (await project.proctor("merge")).exits(0);
  expectMerged(project);
});

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a merge into a branch that is behind its fetched upstream warns", async ({ project }) => {
  await complete(project);
  const theirs = project.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Theirs");
  project.git("update-ref", "refs/remotes/origin/main", theirs);
  const { json, stderr } = (await project.proctor("merge", "--json")).exits(0);
  expect(json.behind).toEqual({ upstream: "origin/main", commits: 1 });
  expect(stderr).toContain("main is 1 commit behind origin/main");
});
