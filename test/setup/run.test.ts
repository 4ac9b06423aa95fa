import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";
import { NPM_LOCK, sh, tarball, workspace } from "./sites.ts";

/** An npm workspace whose installs are counted in the note `installs`. */
function createWorkspace(project, plan) {
  workspace(project, {
    lib: { scripts: { prepare: "mkdir -p dist && cp index.js dist" }, main: "dist/index.js" },
  });
  tarball(project, "extra", "extra");
  sh(project, NPM_LOCK);
  project.create(plan);
  sh(
    project,
    `mv npm ../npm; printf '%s\n' '#!/bin/sh' '[ $1 = ci ] && echo ci >> $NOTES/installs' 'exec $NOTES/../npm "$@"' > npm; chmod +x npm`,
    project.bin,
  );
}

test("a break in a sibling package fails the check, and the install is paid for once", {
  tags: "slow",
}, async ({ project }) => {
  createWorkspace(project, inOrder(writes("a"), writes("b")));
  project.agent(`${WRITE}
    case $STEP$TRY in
      b1) echo 'throw new Error("sibling broke")' > packages/lib/index.js;;
      b2) git checkout HEAD -- packages/lib;;
    esac`);
  const run = (await project.run("--check", "node packages/app")).exits(0);
  expect(run.json.steps.map((step) => step.attempts)).toEqual([1, 2]);
  expect(project.prompt("b", 2)).toContain("sibling broke");
  expect(project.note("installs")).toBe("ci\n");
});

test("a step that adds a dependency is checked against its own lockfile", { tags: "slow" }, async ({
  project,
}) => {
  createWorkspace(project, inOrder(item("a", "accept: node -e 'require(\"extra\")'")));
  project.agent(`[ $TRY = 1 ] && flags=--no-save
    npm install --offline --no-audit $flags ./vendor/extra.tgz; ${WRITE}`);
  expect((await project.run()).exits(0).step("a").attempts).toBe(2);
  expect(project.onBranch("package-lock.json")).toContain("extra");
  expect(project.note("installs")).toBe("ci\nci\n");
});

test("copies and what set-up makes are there for agents and checks, and never land", {
  tags: "slow",
}, async ({ project }) => {
  const both = "grep -q secret .env && grep -q x deps/lib";
  const config = 'copy = [".env"]\nsetup = "mkdir deps; echo x > deps/lib; echo changed > a.md"\n';
  project.create(inOrder(writes("a", `accept: ${both}`), writes("b", `accept: ${both}`)), {
    "proctor.toml": config,
    "a.md": "",
  });
  project.write({ ".env": "secret" });
  project.agent(
    `${both} || exit 1; echo spoiled | tee .env > deps/lib; ${WRITE}; git add -f .env deps`,
  );
  (await project.run("--attempts", "1")).exits(0);
  expect(project.git("diff", "--name-only", "main", "proctor/plan")).toBe("a.txt\nb.txt");
});

test.for([
  [
    'setup = "echo no such package >&2; exit 3"',
    /Set-up failed.*exited with 3[\s\S]*no such package/,
  ],
  ['copy = [".env"]', /"\.env", which is missing/],
])("with %s, nothing runs", { tags: "slow" }, async ([config, message], { project }) => {
  project.create(inOrder(writes("a")), { "proctor.toml": config });
  project.agent(WRITE);
  expect((await project.run()).exits(2).stderr).toMatch(message);
  expect(project.starts()).toEqual([]);
});

test("set-up that fails only on a candidate fails that attempt", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(writes("a")), { "get.sh": "" });
  project.agent(
    `${WRITE}; if [ $TRY = 1 ]; then echo 'echo $((6 * 7))nd; exit 1' > get.sh; else : > get.sh; fi`,
  );
  expect((await project.run("--setup", "sh get.sh")).exits(0).step("a").attempts).toBe(2);
  expect(project.prompt("a", 2)).toContain("42nd");
});

test("checks see a submodule as committed, not as an agent left it", { tags: "slow" }, async ({
  project,
}) => {
  project.create(
    inOrder(
      writes("a", "accept: grep -q kept lib/file"),
      writes("b", "accept: grep -q kept lib/file"),
    ),
  );
  sh(project, "git init -q ../lib; cd ../lib; echo kept > file; git add .; git commit -qm one");
  sh(project, "git -c protocol.file.allow=always submodule --quiet add ../lib lib; rm -rf ../lib");
  project.commit({});
  project.agent(`grep -q kept lib/file || exit 1; echo spoiled > lib/file; ${WRITE}`);
  (await project.run("--attempts", "1")).exits(0);
  expect(project.git("diff", "--name-only", "main", "proctor/plan")).toBe("a.txt\nb.txt");
});

test("LFS content is there and lands as pointers, and its loss is named", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  project.link(need({ skip }, "git-lfs"));
  project.create(inOrder(item("a", "accept: grep -q content old.bin && grep -q content new.bin")));
  sh(project, "git lfs install --local --skip-repo; git lfs track '*.bin'");
  project.commit({ "old.bin": "content" });
  project.agent("cat old.bin old.bin > new.bin");
  (await project.run("--attempts", "1")).exits(0);
  expect(project.onBranch("new.bin")).toContain("oid sha256:");

  sh(project, "rm -r .git/lfs/objects old.bin");
  expect((await project.run("--fresh")).exits(2).stderr).toMatch(/old\.bin.*`git lfs pull`/);

  sh(
    project,
    "git config filter.lfs.process 'PATH=/nowhere git-lfs filter-process'; git config filter.lfs.clean cat",
  );
  expect((await project.run("--fresh")).exits(2).stderr).toContain("git-lfs is not on the PATH");
  expect(project.starts()).toEqual(["a"]);
});
