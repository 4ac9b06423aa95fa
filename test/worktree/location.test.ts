import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { Home } from "../../src/store/home.ts";
import { claimRoot } from "../../src/store/worktree-roots.ts";
import { need } from "../support/programs.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

test("a folder that others can enter, or a link, never holds worktrees", ({ project }) => {
  const root = (name) => path.join(project.dir, name, "store");
  fs.mkdirSync(path.dirname(root("open")));
  fs.chmodSync(path.dirname(root("open")), 0o777);
  fs.symlinkSync(project.notes, path.dirname(root("link")));
  expect(["new", "open", "link"].map((name) => claimRoot(root(name)))).toEqual([
    true,
    false,
    false,
  ]);
  expect(fs.statSync(root("new")).mode & 0o777).toBe(0o700);
  expect(fs.readdirSync(project.notes)).toEqual([]);
});

test("PROCTOR_HOME holds the worktrees, whatever its path", ({ project }) => {
  const store = path.join(project.dir, ".my store");
  expect(new Home({ ...project.env, PROCTOR_HOME: store }).worktrees()).toBe(`${store}/worktrees`);
});

for (const home of ["home", "my .home"]) {
  test(`worktrees have a plain path when the home folder is "${home}"`, { tags: "slow" }, async ({
    project,
    onTestFinished,
  }) => {
    delete project.env.PROCTOR_HOME;
    fs.renameSync(project.env.HOME, path.join(project.dir, home));
    project.env.HOME = path.join(project.dir, home);
    project.repo = path.join(project.dir, ".my project");
    fs.mkdirSync(project.repo);
    project.create(inOrder(writes("a")));
    project.agent(`pwd -P > "$NOTES/where"; ${WRITE}`);
    (await project.run()).exits(0);

    const where = project.note("where").trim();
    const [root] = where.match(/^.*\/proctor-(worktrees|\d+)\/\w+/);
    onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
    expect(where).not.toMatch(/ |\/\./);
    expect(root.startsWith(project.env.HOME)).toBe(home === "home");
    (await project.proctor("clean")).exits(0);
    expect(fs.readdirSync(root)).toEqual([]);
  });
}

test("work that was left in the store's own folder is kept, and recovered", {
  tags: "slow",
}, async ({ project }) => {
  const data = path.join(
    project.env.HOME,
    process.platform === "darwin" ? "Library/Application Support" : ".local/share",
  );
  const store = path.join(data, "proctor");
  project.env.PROCTOR_HOME = store;
  project.create(inOrder(writes("a")));
  project.agent(`[ $TRY != 1 ] || { touch early.txt; raise working; wait_for never; }; ${WRITE}`);
  const run = project.run();
  await project.raised("working");
  run.child.kill("SIGKILL");
  await run;
  delete project.env.PROCTOR_HOME;

  expect((await project.proctor("clean")).stdout).toContain("Kept the worktrees");
  (await project.run()).exits(0);
  expect(project.git("log", "--glob=refs/proctor/attempts", "--name-only")).toContain("early.txt");
  expect(fs.readdirSync(path.join(store, "worktrees"))).toEqual([]);
});

test("a sandbox hides other worktrees outside the store", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  if (process.platform === "linux") project.link(need({ skip }, "bwrap"));
  delete project.env.PROCTOR_HOME;
  project.create(inOrder(writes("a")));
  project.agent(`set -e; test ! -e ../../../check-1/tree; test ! -e ../../index; ${WRITE}`);
  (await project.run("--sandbox", "--sandbox-write", project.notes, "--attempts", "1")).exits(0);
});

test("a hook that git's configuration defines does not run", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  fs.rmSync(path.join(project.bin, "git"));
  project.link(need({ skip }, "git-newest"), "git");
  project.create(inOrder(writes("a")));
  project.git("config", "--global", "hook.note.command", 'echo >> "$NOTES/fired" #');
  for (const event of ["reference-transaction", "post-index-change", "pre-commit"])
    project.git("config", "--global", "--add", "hook.note.event", event);
  project.agent(`${WRITE}; git add a.txt; git commit -m Mine`);

  (await project.run()).exits(0);

  expect(project.note("fired")).toBe(null);
  project.git("branch", "mine");
  expect(project.note("fired")).not.toBe(null);
});
