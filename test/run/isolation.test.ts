import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, PROCTOR, test, WRITE, writes } from "../support/project.ts";

const filesOn = (project) =>
  project.git("ls-tree", "-rz", "--name-only", "proctor/plan").split("\0").filter(Boolean);

test("nothing that an agent does with git reaches the user's checkout, index, stash, refs or settings", async ({
  project,
}) => {
  project.create(inOrder(writes("a")), { notes: "committed\n", "folder/file": "" });
  project.git("branch", "other");
  project.git("tag", "v1");
  project.write({ notes: "stashed\n" });
  project.git("stash");
  project.write({ notes: "staged\n" });
  project.git("add", "notes");
  fs.rmSync(path.join(project.repo, "folder"), { recursive: true });
  project.write({ notes: "edited\n", folder: "now a file\n" });
  const files = [
    "notes",
    "folder",
    ".git/index",
    ".git/HEAD",
    ".git/config",
    ".git/logs/refs/stash",
  ];
  const look = () => [
    files.map((file) => fs.readFileSync(path.join(project.repo, file), "latin1")),
    project.git("for-each-ref").replace(/.*proctor.*\n/g, ""),
  ];
  const before = look();
  project.agent(`set -e; echo x >> notes; git stash; git stash clear; git config core.editor ed; git tag -d v1
    git branch -D other; git switch main; git commit --allow-empty -m Mine; git gc --prune=now; ${WRITE}`);

  // As inside a hook or an alias.
  const env = {
    GIT_DIR: path.join(project.repo, ".git"),
    GIT_INDEX_FILE: path.join(project.repo, ".git/index"),
  };
  const run = await project.start(
    ["run", "plan.md", "--attempts=1", "--agent-cmd", project.agentCommand],
    { env },
  );

  expect(run.exits(0).stdout).toMatch(/will not see your uncommitted changes to .*notes/);
  expect(run.stdout).not.toContain("checkout changed");
  expect(look()).toEqual(before);
  expect(project.onBranch("notes")).toBe("committed");
  project.git("fsck", "--no-dangling");
});

test("an edit to the user's checkout is reported, and proctor's own output and state are not", ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(`${WRITE}; touch ${project.repo}/stray`);
  project.env.PROCTOR_HOME = path.join(project.repo, "state");

  const command = `node ${PROCTOR} run plan.md --agent-cmd '${project.agentCommand}' > out.txt; cat out.txt`;
  const output = execFileSync("sh", ["-c", command], {
    cwd: project.repo,
    env: project.env,
    encoding: "utf8",
  });

  expect(output).toContain("Your checkout changed while the run was up: stray.");
  expect(output).not.toMatch(/out\.txt|state/);
});

test("the candidate is what the worktree holds, whatever became of its repository, and the next agent starts clean", async ({
  project,
}) => {
  const ids = ["rebase", "hide", "ungit", "scaffold", "vanish", "last"];
  project.create(inOrder(...ids.map((id) => item(id))), {
    hidden: "old\n",
    clash: "0\n",
    "src/main": "",
  });
  project.agent(`set -e
    test -z "$(git status --porcelain --ignored; git ls-files -v | grep -v ^H; find . -mindepth 2 -name .git)"
    test "$(git rev-parse --show-toplevel)" = "$PWD"; test ! -e .git/rebase-merge
    case $STEP$TRY in
      rebase1) echo 1 > clash; git commit -am One; git switch -c side HEAD^; echo 2 > clash; git commit -am Two
        git rebase @{-1} || echo resolved > clash;;
      hide1) git update-index --skip-worktree hidden; echo new > hidden;;
      ungit1) rm -rf .git; if git status; then exit 1; fi; touch ungit;;
      scaffold1) git init src; git init empty; touch empty/file; git init app; git init app/inner; touch app/file app/inner/file
        git -C app add file; git -C app commit -m Start;;
      vanish1) rm -rf "$PWD";;
      *) touch $STEP;;
    esac`);

  const run = (await project.run("--attempts", "2")).exits(0);

  expect(run.json.steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1, 2, 1]);
  expect(project.prompt("vanish", 2)).toContain("worktree is gone");
  expect([project.onBranch("clash"), project.onBranch("hidden")]).toEqual(["resolved", "new"]);
  expect(filesOn(project)).toEqual(
    expect.arrayContaining(["app/file", "app/inner/file", "empty/file", "ungit"]),
  );
});

test("links, modes and odd names land as they are, across a retry", async ({ project }) => {
  const names = ["-rf", "a b", "new\nline", 'quo"te', "back\\slash", "*", ":(top)x", "日本語"];
  project.create(
    inOrder(
      item("odd", "accept: test -f again && ./tool"),
      item("swap", "accept-file: link/inside"),
    ),
    {
      "dir/file": "",
    },
  );
  project.agent(`case $STEP$TRY in
    odd1) touch -- ${names.map((name) => `'${name}'`).join(" ")}; mkfifo pipe; ln -s "$NOTES" link; ln -s nowhere dangling
      echo true > tool; chmod +x tool; rm -r dir; touch dir;;
    odd2) touch again;;
    swap1) rm link; mkdir link; touch link/inside;;
  esac`);

  const run = (await project.run()).exits(0);

  expect(filesOn(project).sort()).toEqual(
    [...names, "again", "dangling", "dir", "link/inside", "plan.md", "tool"].sort(),
  );
  expect(
    project.git("ls-tree", "--format=%(objectmode)", run.step("odd").commit, "link", "tool"),
  ).toBe("120000\n100755");
  expect(project.note("inside")).toBeNull();
  expect(project.starts()).toEqual(["odd", "odd", "swap"]);
});

test("folders that an agent or a check leaves read-only hinder no later step", { tags: "slow" }, ({
  project,
  skip,
}) => {
  project.create(
    inOrder(writes("a", "accept-once: chmod -R a-w ."), writes("b"), writes("c"), writes("d")),
    {
      "src/main": "",
    },
  );
  project.agent(`set -e; ${WRITE}; touch src/$STEP
    case $STEP in a) chmod -R a-w .git;; b) chmod a-w src;; c) chmod -R a-w . "$(dirname "$PROCTOR_REPORT")";; esac`);
  // Permissions bind root only once it has given up the right to override them.
  const asUser =
    process.getuid() === 0 ? [need({ skip }, "setpriv"), "--bounding-set=-dac_override"] : [];

  const [program, ...args] = [
    ...asUser,
    "node",
    PROCTOR,
    "run",
    "plan.md",
    "--json",
    "--agent-cmd",
    project.agentCommand,
  ];
  const run = spawnSync(program, args, { cwd: project.repo, env: project.env, encoding: "utf8" });

  expect(run.status, run.stderr).toBe(0);
  expect(project.starts()).toEqual(["a", "b", "c", "d"]);
});
