import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { message, serve, withRepo } from "../serve/support.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const prune = async (project, ...flags) =>
  (await project.proctor("clean", "--older-than", "0s", ...flags)).exits(0).stdout;
const stored = (project, folder) => fs.readdirSync(path.join(project.env.PROCTOR_HOME, folder));
const attemptRefs = (project) =>
  project.git("for-each-ref", "--format=%(refname:lstrip=-1)", "refs/proctor/attempts");

test.concurrent("an old run's rows, logs and refs go, and its branch stays", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(
    `if [ "$TRY" = 1 ]; then touch wrong.txt; else raise working; wait_for go; ${WRITE}; fi`,
  );
  const running = project.run();
  await project.raised("working");
  expect(await prune(project)).toContain("it is running");
  project.raise("go");
  const { run, tip } = (await running).exits(0).json;

  expect(await prune(project, "--dry-run")).toContain("Would prune plan.md");
  expect(attemptRefs(project)).toBe("1\n2");
  expect((await project.proctor("clean", "--older-than", "90")).exits(2).stderr).toContain(
    "such as 90d",
  );
  expect((await project.proctor("clean", "--older-than", "90d")).exits(0).stdout).not.toContain(
    "Pruned",
  );
  expect([(await project.status()).json.run, ...stored(project, "logs")]).toEqual([run, run]);

  expect(await prune(project)).toContain("Pruned plan.md");
  expect([attemptRefs(project), stored(project, "logs")]).toEqual(["", []]);
  expect((await project.proctor("status")).exits(2).stderr).toContain("No plan has been run");
  expect((await project.run()).exits(2).all).toMatch(/pruned.*--branch proctor\/plan/);
  expect(project.git("rev-parse", "proctor/plan")).toBe(tip);
});

test.concurrent("a run that waits or has unlanded edits is kept, and the edits outlive it", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(`${writes("a")} [approval]`));
  project.agent('echo "$TRY" > wrong.txt');
  (await project.run()).exits(3);
  expect(await prune(project)).toMatch(/Kept plan.md.*waits for a person/);

  (await project.proctor("approve", "a")).exits(0);
  expect(await prune(project)).toMatch(/Kept plan.md.*has not ended/);
  (await project.run("--attempts", "2")).exits(1);
  expect(await prune(project)).toMatch(/Kept plan.md.*edits that have not landed.*proctor cancel/);

  (await project.proctor("cancel")).exits(0);
  const [, ref] = /Pruned plan.md.*\n.*stay at (\S+)/.exec(await prune(project));
  project.git("gc", "--quiet", "--prune=now");
  expect([attemptRefs(project), project.onBranch("wrong.txt", ref)]).toEqual(["2", "2"]);
});

test.concurrent("a served task still answers once its run has gone", { tags: "slow" }, async ({
  project,
}) => {
  project.create("");
  project.agent(WRITE);
  const server = await serve(project, withRepo(project));
  const sent = message(inOrder(writes("a")));
  const task = await server.send(sent);
  expect(task.status.state).toBe("TASK_STATE_COMPLETED");

  expect(await prune(project)).toContain("Pruned");
  expect(stored(project, "served")).toEqual([]);
  expect(await server.get(task.id)).toEqual(task);
  expect([(await server.send(sent)).id, project.starts()]).toEqual([task.id, ["a"]]);
  await expect(server.cancel(task.id)).rejects.toThrow(/completed/);
  expect((await fetch(`${server.url}/api/overview`, { headers: server.headers })).status).toBe(200);
});
