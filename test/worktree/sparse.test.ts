/** @module-tag slow */
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { inOrder, item, sideBySide, test, writes } from "../support/project.ts";

const FILES = {
  "app/main.js": "export const rate = 1;\n",
  "other/edited.txt": "old\n",
  "other/gone.txt": "gone\n",
  "other/kept.js": "export const kept = 1;\n",
  // Installing from this would fail.
  "web/package.json": '{"name":"web","dependencies":{"absent":"1"}}',
  "web/package-lock.json": "{}",
};
const SPARSE = "test ! -e other/kept.js && test ! -e web && test -f app/main.js";
const changes = (project) => project.git("diff", "--name-status", "HEAD", "proctor/plan");

for (const [mode, ...patterns] of [
  ["--cone", "--sparse-index", "app"],
  ["--no-cone", "/*.md", "/app/"],
]) {
  test(`worktrees are as sparse as a ${mode} checkout, and work outside it lands`, async ({
    project,
  }) => {
    project.create(inOrder(item("a", "accept: test -f other/new.txt"), writes("b")), FILES);
    project.git("sparse-checkout", "set", mode, ...patterns);
    project.agent(`set -e; ${SPARSE}; test -z "$(git status --porcelain)"
      case $STEP in
        a) git sparse-checkout disable; echo new > other/new.txt; echo new > other/edited.txt
           rm other/gone.txt;;
        b) grep -q new other/edited.txt; rm other/edited.txt; rm -rf .git; git init -q; touch b.txt;;
      esac`);

    (await project.run("--attempts", "1", "--check", SPARSE)).exits(0);

    expect(changes(project)).toBe(
      "A\tb.txt\nD\tother/edited.txt\nD\tother/gone.txt\nA\tother/new.txt",
    );
    expect(project.git("status", "--porcelain")).toBe("");
    expect(fs.existsSync(`${project.repo}/other`)).toBe(false);
  });
}

test("set-up leaves a worktree sparse, and a submodule that is left out stays", async ({
  project,
}) => {
  project.create(inOrder(writes("a")), FILES);
  project.git("update-index", "--add", "--cacheinfo", `160000,${project.base},other/module`);
  project.git("commit", "--quiet", "--message=Add a submodule");
  project.git("sparse-checkout", "set", "app");
  project.agent(`${SPARSE} && test -f made && touch a.txt`);
  (await project.run("--attempts", "1", "--setup", "touch made", "--check", SPARSE)).exits(0);
  expect(changes(project)).toBe("A\ta.txt");
});

test("work that is recovered from a sparse worktree deletes nothing", async ({ project }) => {
  project.create(inOrder(writes("a")), FILES);
  project.git("sparse-checkout", "set", "app");
  project.agent(`touch a.txt; [ $TRY != 1 ] || { raise working; wait_for never; }`);
  const run = project.run();
  await project.raised("working");
  run.child.kill("SIGKILL");
  await run;
  project.git("sparse-checkout", "disable");

  (await project.run("--setup", "")).exits(0);

  const [saved] = project
    .git("for-each-ref", "--format=%(refname)", "refs/proctor/attempts")
    .split("\n");
  expect(project.git("diff", "--name-status", "HEAD", saved)).toBe("A\ta.txt");
});

test("a partial clone stays partial, and its history can be read", async ({ project }) => {
  project.create(sideBySide(writes("a"), writes("b")), { ...FILES, "app/notes.txt": "first\n" });
  project.commit({ "app/notes.txt": "first\nsecond\n" });
  project.git("config", "uploadpack.allowFilter", "true");
  const [origin, clone] = [project.repo, path.join(project.dir, "partial")];
  project.git("clone", "--quiet", "--filter=blob:none", "--sparse", `file://${origin}`, clone);
  project.repo = clone;
  project.git("sparse-checkout", "set", "app");
  const missing = () =>
    project.git("rev-list", "--objects", "--missing=print", "HEAD").match(/^\?.*/gm);
  const before = missing();
  project.agent(`set -e; git blame app/notes.txt > "$NOTES/blame"; touch $STEP.txt
    if git push origin-objects HEAD:refs/heads/pushed; then exit 1; fi
    echo "export const $STEP = () => 2;" > app/$STEP.js
    echo "import { $STEP } from './$STEP.js'; if ($STEP() !== 2) throw 1;" > app/$STEP.test.js
    raise $STEP; wait_for a; wait_for b`);

  (await project.run("--attempts", "1", "--check", `${SPARSE} && grep -q rate app/main.js`)).exits(
    0,
  );

  expect(project.note("blame")).toMatch(/first\n.*second\n/);
  expect(before).toHaveLength(6);
  expect(missing()).toEqual(before);
});
