import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { Store } from "../../src/store/store.ts";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { alive, escapes, holdGit, kill, slowCheck } from "./support.ts";

function socketOf(project) {
  const store = new Store(project.env);
  const { socket } = store.journal(store.allRuns()[0]).state.supervisor;
  store.close();
  return socket;
}

test.concurrent("after kill -9, finished work is verified, old agents are ended, and no attempt is charged", async ({
  project,
}) => {
  project.create(sideBySide(item("ready", slowCheck("ready")), writes("busy"), writes("wrecked")));
  project.agent(`case $STEP$TRY in
    busy1) echo half > half.txt; trap '' TERM; ${escapes("child")}; echo $$ > "$NOTES/agent"; raise busy; wait_for never;;
    busy2) kill -0 $(cat "$NOTES/agent") && ! grep -q ') Z' /proc/$(cat "$NOTES/agent")/stat && exit 1;;
    wrecked1) pwd > "$NOTES/folder"; raise wrecked; wait_for never;;
  esac; ${WRITE}`);
  const running = project.run("--attempts", "1");
  for (const flag of ["checking-ready", "busy", "wrecked"]) await project.raised(flag);
  const socket = socketOf(project);
  await kill(running);
  expect((await project.status()).json.state).toBe("interrupted");
  expect(alive(project, "agent", "child")).toEqual(["agent", "child"]);
  fs.rmSync(project.note("folder").trim(), { recursive: true });
  // As a power cut would leave it.
  fs.writeFileSync(path.join(project.repo, ".git/refs/heads/proctor/plan.lock"), "");

  const resumed = project.run("--attempts", "1");
  project.raise("go");
  expect((await resumed).exits(0).json.steps.map(({ attempts }) => attempts)).toEqual([1, 2, 2]);
  expect(alive(project, "agent", "child")).toEqual([]);
  expect(fs.existsSync(socket)).toBe(false);
  expect(project.git("status", "--porcelain")).toBe("");

  expect(project.onBranch("half.txt")).toBeNull();
  const [, range] = project.prompt("busy", 2).match(/cut off by a crash.*`git diff (.*)`/);
  expect(project.git("diff", "--name-only", ...range.split(" "))).toBe("half.txt");
});

test.concurrent("an agent that ended just before the crash is not started again, and its cost counts", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(`${WRITE}; report '{"cost_usd":0.25}'`);
  holdGit(project, "update-ref -z --stdin");
  const running = project.run();
  await project.raised("held");
  await kill(running);

  expect((await project.run()).exits(0).json.costUsd).toBe(0.25);
  expect(project.starts()).toEqual(["a"]);
});

test.concurrent("a closed terminal ends the agents and keeps their edits; the advice resumes from any folder", {
  tags: "slow",
}, async ({ project }) => {
  project.create("", { "docs/my plan.md": inOrder(writes("a")) });
  project.agent(
    `if [ $TRY = 1 ]; then echo so far > notes.txt; ${escapes("child")}; raise up; wait_for never; fi; ${WRITE}`,
  );
  const docs = path.join(project.repo, "docs");
  const running = project.start(
    ["run", "my plan.md", "--fresh", "--agent-cmd", project.agentCommand],
    { cwd: docs },
  );
  await project.raised("up");
  for (const stream of [running.child.stdout, running.child.stderr]) stream.destroy();
  running.child.kill("SIGHUP");
  (await running).exits(130);
  expect(alive(project, "child")).toEqual([]);

  const command = `proctor run 'docs/my plan.md' --agent-cmd '${project.agentCommand}'`;
  expect((await project.start(["status"], { cwd: docs })).stdout).toContain(
    `(cd ${project.repo} && ${command})`,
  );
  (await project.proctor("run", "docs/my plan.md", "--agent-cmd", project.agentCommand)).exits(0);
  expect(project.onBranch("notes.txt", "proctor/my-plan")).toBe("so far");
});

test.concurrent("runs share a new store, and control does not guess between them", {
  tags: "slow",
}, async ({ project }) => {
  const plans = ["one", "two", "three"];
  project.create(
    "",
    Object.fromEntries(plans.map((name) => [`${name}.md`, inOrder(writes(name))])),
  );
  project.agent(`raise $STEP; wait_for go; ${WRITE}`);
  const runs = plans.map((name) =>
    project.proctor("run", `${name}.md`, "--agent-cmd", project.agentCommand),
  );
  for (const name of plans) await project.raised(name);

  expect((await project.proctor("cancel")).exits(2).stderr).toContain(
    "More than one run could be meant",
  );
  (await project.proctor("cancel", "--run", "two.md")).exits(0);
  project.raise("go");
  expect((await Promise.all(runs)).map(({ code }) => code)).toEqual([0, 130, 0]);
  expect(plans.map((name) => project.onBranch(`${name}.txt`, `proctor/${name}`))).toEqual([
    "1",
    null,
    "1",
  ]);
  expect(project.git("notes", "--ref=proctor", "list").split("\n")).toHaveLength(2);
});
