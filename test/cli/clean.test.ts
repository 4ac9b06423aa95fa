import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { processTable } from "../../src/process/table.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const stored = (project, ...names) => path.join(project.env.PROCTOR_HOME, ...names);
const attemptRefs = (project) =>
  project.git("for-each-ref", "--format=%(refname:lstrip=-1)", "refs/proctor/attempts");

function leaveMegabyte(folder) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(
    path.join(folder, "file"),
    crypto.getRandomValues(Buffer.alloc(62_500)).toString("hex").repeat(8),
  );
  return folder;
}

test.concurrent("clean frees an ended run's leftovers, but not branches, logs or refused work", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(`if [ "$TRY" = 1 ]; then touch wrong.txt; else ${WRITE}; fi`);
  const { run, tip } = (await project.run()).exits(0).json;
  const folders = [stored(project, "worktrees", run), stored(project, "installs")].map(
    leaveMegabyte,
  );

  expect((await project.proctor("clean", "--dry-run")).exits(0).stdout).toMatch(
    /Would free [\d.]+ MB/,
  );
  expect(folders.filter(fs.existsSync)).toEqual(folders);
  expect(attemptRefs(project)).toBe("1\n2");

  expect((await project.start(["clean"], { cwd: project.notes })).exits(0).stdout).toMatch(
    /Freed [\d.]+ MB/,
  );
  expect(folders.filter(fs.existsSync)).toEqual([]);
  expect(attemptRefs(project)).toBe("1");
  expect(project.git("rev-parse", "proctor/plan")).toBe(tip);
  project.git("gc", "--quiet", "--prune=now");
  expect((await project.proctor("log", "a")).exits(0).stdout).toMatch(/\+\+\+ b\/a.txt/);
  expect((await project.proctor("clean")).exits(0).stdout).toContain("nothing to clean");
});

test.concurrent("clean leaves a live run alone; once it dies, ends its agent and keeps its edits", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(
    `${WRITE}; pwd > "$NOTES/folder"; echo $$ > "$NOTES/pid"; raise working; wait_for never`,
  );
  const running = project.run();
  await project.raised("working");
  const agentIsAlive = () => processTable.find(Number(project.note("pid"))) !== null;
  const cache = leaveMegabyte(stored(project, "installs"));

  expect((await project.proctor("clean")).exits(0).stdout).toContain("it is running");
  expect([agentIsAlive(), fs.existsSync(cache)]).toEqual([true, true]);

  running.child.kill("SIGKILL");
  await running;
  expect((await project.proctor("clean", "--dry-run")).exits(0).stdout).toContain("Would end");
  expect(agentIsAlive()).toBe(true);
  expect((await project.proctor("clean")).exits(0).stdout).toMatch(
    /Ended \d+ leftover.*\nKept the worktrees/,
  );
  expect([agentIsAlive(), fs.existsSync(cache)]).toEqual([false, false]);
  expect(fs.existsSync(path.join(project.note("folder").trim(), "a.txt"))).toBe(true);
});

test.concurrent("clean goes on when a run's repository is gone", async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  (await project.run()).exits(0);
  fs.rmSync(path.join(project.repo, ".git"), { recursive: true });
  leaveMegabyte(stored(project, "installs"));
  expect((await project.proctor("clean")).exits(0).stdout).toContain("Removed the install cache");
});
