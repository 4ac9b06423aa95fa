import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { expect } from "vitest";
import { newMark } from "../../src/process/marks.ts";
import { processTable } from "../../src/process/table.ts";
import { Home } from "../../src/store/home.ts";
import { ownerName } from "../../src/worktree/owners.ts";
import { inOrder, test, writes } from "../support/project.ts";

test("clean clears up after starts and audits that are over, and not after a new start or a live worker", async ({
  project,
}) => {
  project.create(inOrder(`[approval] ${writes("a")}`));
  const { run } = (await project.run()).exits(3).json;
  const home = new Home(project.env);
  const audits = [ownerName("recheck", spawnSync("true").pid), ownerName("worker")];
  for (const name of audits) fs.mkdirSync(home.worktrees(name), { recursive: true });
  const owners = [
    home.owner(run, 1),
    home.owner(run, 2),
    ...audits.map((name) => home.owner(name, 0)),
  ];
  const children = owners.map((owner) =>
    spawn("sleep", ["90"], { env: { ...project.env, [newMark(owner).name]: owner } }),
  );
  const exits = children.map((child) => once(child, "exit"));

  const cleaned = await project.proctor("clean");
  const survived = children.map(({ pid }) => processTable.find(pid) !== null);
  for (const child of children) child.kill();
  await Promise.all(exits);

  cleaned.exits(0);
  expect(survived).toEqual([false, true, false, true]);
  expect(audits.map((name) => fs.existsSync(home.worktrees(name)))).toEqual([false, true]);
});
