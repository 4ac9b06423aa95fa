import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { RunService } from "../../src/actions/run-service.ts";
import { Store } from "../../src/store/store.ts";
import {
  bytesUnder,
  inOrder,
  item,
  PROCTOR,
  sideBySide,
  until,
  writes,
} from "../support/project.ts";
import { fleetTest, isAlive, says } from "./support.ts";

const test = fleetTest();
const SIGN = 'echo "$WORKER" > "$STEP.txt"';

describe.concurrent("attempts on workers", () => {
  test("a worker that is started in a checkout points its variables at the worktree", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(inOrder(writes("a")), { "src/lib.txt": "" });
    project.agent('test "$SOURCE" = "$PWD/src" && touch a.txt');
    fleet.worker("one", undefined, { SOURCE: `${project.repo}/src` }, project.repo);
    (await fleet.run("--attempts", "1")).exits(0);
  });

  test("a run waits for a worker, verifies its work, and leaves no ref and no secret behind", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(inOrder(writes("a"), writes("liar")), {
      "proctor.toml": "attempts = 2\ncheck = []\n",
    });
    project.agent(`env | grep -c ^TEMPORAL_ > "$NOTES/temporal-settings"
      echo "the password is swordfish"
      if [ $STEP = a ]; then wait_for seen; ${SIGN}; else echo "$TRY" > other.txt; report '{"status":"completed"}'; fi`);
    const run = fleet.run();
    await says(run, `No worker is listening on the queue ${fleet.queue}`);
    fleet.worker("one", undefined, { TEMPORAL_NAMESPACE: "default" });

    await until(async () => (await project.proctor("log", "a")).stdout.includes("swordfish"));
    const stored = bytesUnder(fleet.server.dir);
    const decoded = stored.replace(/[\w+/]{16,}/g, (text) =>
      Buffer.from(text, "base64").toString(),
    );
    expect(
      [fleet.remote, "swordfish", "Build a"].map((text) => (stored + decoded).includes(text)),
    ).toEqual([true, false, false]);
    project.raise("seen");

    const result = (await run).exits(1);
    expect(result.states).toEqual(["completed", "failed"]);
    expect(result.step("liar").reason).toContain("test -f liar.txt");
    expect([project.onBranch("a.txt"), project.onBranch("other.txt")]).toEqual(["one", null]);
    expect(project.prompt("liar", 2)).toContain("test -f liar.txt");
    expect(project.prompt("a")).toContain("PROCTOR_REPORT");
    expect(project.note("temporal-settings")).toBe("0\n");
    expect(fleet.refs()).toBe("");
  });

  test("a killed worker costs no attempt, and its agent is ended when a worker next starts there", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(inOrder(writes("a")));
    project.agent(
      `if [ ! -e "$NOTES/pid" ]; then echo $$ > "$NOTES/pid"; raise taken; wait_for never; fi; ${SIGN}`,
    );
    const doomed = fleet.worker("one");
    const run = fleet.run("--attempts", "1", "--worker-silence", "4s");
    await project.raised("taken");
    doomed.child.kill("SIGKILL");
    fleet.worker("one");

    const result = (await run).exits(0);
    expect(result.step("a").attempts).toBe(2);
    expect(project.starts()).toEqual(["a", "a"]);
    expect(isAlive(project.note("pid"))).toBe(false);
  });

  test("the late result of a worker that was replaced is refused", { tags: "slow" }, async ({
    project,
    fleet,
  }) => {
    project.create(inOrder(writes("a")));
    project.agent(`raise $WORKER-began; wait_for $WORKER-may-end; ${SIGN}`);
    const frozen = fleet.worker("frozen", ["--agent-cmd", project.agentCommand, "-j", "1"]);
    const run = fleet.run("--worker-silence", "4s");
    await project.raised("frozen-began");
    frozen.child.kill("SIGSTOP");
    fleet.worker("second");
    await project.raised("second-began").finally(() => {
      project.raise("frozen-may-end");
      frozen.child.kill("SIGCONT");
    });
    await until(() => /a: (handed in|stopped)/.test(frozen.output.stdout));
    await says(run, "Its worker fell silent");
    project.raise("second-may-end");

    (await run).exits(0);
    expect(project.onBranch("a.txt")).toBe("second");
  });

  test("a restarted supervisor rejoins an attempt that goes on, and one that ended meanwhile", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(sideBySide(writes("slow"), writes("quick")));
    project.agent(`raise $STEP-began; wait_for $STEP-may-end; ${SIGN}`);
    const worker = fleet.worker("one");
    const first = fleet.run();
    await Promise.all([project.raised("slow-began"), project.raised("quick-began")]);
    first.child.kill("SIGKILL");
    await first;
    project.raise("quick-may-end");
    await says(worker, "quick: handed in");

    const second = fleet.run();
    await says(second, "quick landed");
    project.raise("slow-may-end");
    expect((await second).exits(0).json.steps.map((step) => step.attempts)).toEqual([1, 1]);
    expect(project.starts().sort()).toEqual(["quick", "slow"]);
    expect(fleet.refs()).toBe("");
  });

  test("with the supervisor dead, a cancel or a run on this machine stops the agents that it left", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(sideBySide(writes("a"), writes("b"), writes("c")));
    project.agent(
      `${SIGN}; test -z "$WORKER" || { echo $$ > "$NOTES/pid-$STEP"; raise $STEP-began; wait_for never; }`,
    );
    const worker = fleet.worker("one", [
      "--agent-cmd",
      project.agentCommand,
      "--git-remote",
      "remote.git",
      "-j3",
    ]);
    const run = fleet.run();
    await Promise.all(["a", "b", "c"].map((step) => project.raised(`${step}-began`)));
    run.child.kill("SIGKILL");
    await run;

    (await project.proctor("cancel", "--step", "a")).exits(0);
    await until(() => !isAlive(project.note("pid-a")));
    // As watch and the dashboard do it.
    const store = new Store(project.env);
    await new RunService(store)
      .steer(store.allRuns()[0].id, { act: "cancel", step: "c" })
      .finally(() => store.close());
    await until(() => !isAlive(project.note("pid-c")));
    expect(isAlive(project.note("pid-b"))).toBe(true);
    (await project.run()).exits(0);
    await until(() => worker.output.stdout.match(/one was stopped/g)?.length === 3);
    expect(fleet.refs()).toBe("");
  });

  test("Ctrl-C does not wait for a git remote that hangs", { tags: "slow" }, async ({
    project,
    fleet,
  }) => {
    project.create(inOrder(writes("a")));
    const hook = `#!/bin/sh\ntouch "$NOTES/hung"; exec sleep 80`;
    fs.writeFileSync(path.join(project.bin, "git-remote-hung"), hook, { mode: 0o755 });
    const run = fleet.run("--git-remote", "hung::remote");
    await project.raised("hung");
    run.child.kill("SIGINT");
    await until(() => run.child.exitCode !== null);
    expect((await run).json.state).toBe("interrupted");
  });

  test("doctor and draft take temporal in proctor.toml for what it is", { tags: "slow" }, async ({
    project,
  }) => {
    const settings = 'temporal = "127.0.0.1:1"\n';
    project.create("", { "proctor.toml": settings });
    expect((await project.proctor("doctor")).exits(1).stdout).toContain("needs --git-remote");
    project.commit({ "proctor.toml": `${settings}git-remote = "origin"\n` });
    expect((await project.proctor("doctor")).exits(0).stdout).toContain(
      "on workers, through Temporal",
    );
    project.agent("echo '- Do it `accept: false`' > \"$PROCTOR_DRAFT\"");
    (await project.proctor("draft", "Goal", "--agent-cmd", project.agentCommand)).exits(0);
  });

  test("tell --keep goes on from a worker's edits, and its notes reach the next step", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(inOrder(writes("a"), writes("b")));
    project.agent(`if [ $STEP$TRY = a1 ]; then echo hours > sofar.txt; raise up; wait_for never; fi
      ${SIGN}; report '{"notes":"Whole cents"}'`);
    fleet.worker("one");
    const run = fleet.run();
    await project.raised("up");
    (await project.proctor("tell", "--keep", "Use tabs.")).exits(0);
    (await run).exits(0);
    expect(project.onBranch("sofar.txt")).toBe("hours");
    expect(project.prompt("b")).toContain("Whole cents");
  });

  test("a correction and a cancel reach the agent's whole process tree", { tags: "slow" }, async ({
    project,
    fleet,
  }) => {
    project.create(inOrder(writes("a")));
    project.agent(
      `setsid sleep 600 > /dev/null 2>&1 & echo $! > "$NOTES/pid-$TRY"; ${SIGN}; raise began-$TRY; wait_for never`,
    );
    fleet.worker("one");
    const run = fleet.run();
    await project.raised("began-1");
    (await project.proctor("tell", "a", "Use tabs.")).exits(0);
    await project.raised("began-2");
    await until(() => !isAlive(project.note("pid-1")));
    expect(project.prompt("a", 2)).toContain("Use tabs.");

    (await project.proctor("cancel")).exits(0);
    expect((await run).states).toEqual(["canceled"]);
    await until(() => !isAlive(project.note("pid-2")));
    expect(project.onBranch("a.txt")).toBeNull();
  });

  test("a step goes to a worker that has its agent, with a prompt over the payload limit, and its cost returns", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    // Each of these characters takes three bytes.
    const body = `\n\n   ${"€".repeat(800_000)}`;
    project.create(inOrder(`${writes("a", "step-agent: special")}${body}`, writes("b")));
    project.agent(`${SIGN}; report '{"cost_usd": 0.25}'`);
    fs.writeFileSync(
      path.join(project.dir, "proctor.toml"),
      `[agents.special]\ncommand = "${project.agentCommand}"\n`,
    );
    fleet.worker("plain");
    const run = fleet.run();
    await says(run, `No worker is listening on the queue ${fleet.queue}.agent.special`);
    fleet.worker("special", ["--agent", "special"]);

    const result = (await run).exits(0);
    expect(project.onBranch("a.txt")).toBe("special");
    expect(Buffer.byteLength(project.prompt("a"))).toBeGreaterThan(2 * 2 ** 20);
    expect(result.json.costUsd).toBe(0.5);
  });

  test("a verifier in its own namespace runs the checks, and the receipt names it", {
    tags: "slow",
  }, async ({ project, fleet }) => {
    project.create(inOrder(item("a", 'accept: grep 2 a.txt && test "$WORKER" = judge')));
    project.agent('echo "$TRY" > a.txt');
    fleet.worker("one");
    fleet.worker("judge", ["--verifier", "--verifier-namespace", "trusted"]);

    expect((await fleet.run("--verifier-namespace", "trusted")).exits(0).step("a").attempts).toBe(
      2,
    );
    const receipt = JSON.parse(project.git("notes", "--ref=proctor", "show", "proctor/plan"));
    expect(receipt.checks).toMatchObject([{ passed: true, machine: "judge" }]);
    expect(fleet.refs()).toBe("");
  });

  test("a verifier's result for each test reaches the supervisor", { tags: "slow" }, async ({
    project,
    fleet,
  }) => {
    const files = {
      "lib.js": "\n",
      "a.test.js": 'require("./lib.js");\nrequire("node:test")("adds", () => {});\n',
    };
    project.create(inOrder(item("a")), files);
    project.agent('echo "process.exit(0);" > lib.js');
    fleet.worker("one");
    fleet.worker("judge", ["--verifier", "--verifier-namespace", "trusted"]);

    const flags = [
      "--verifier-namespace",
      "trusted",
      "--check",
      "node --test > /dev/null",
      "--attempts",
      "1",
    ];
    expect((await fleet.run(...flags)).exits(3).step("a").reason).toContain("runs none now");
  });

  test("without the optional package, the error gives the install command", async ({ project }) => {
    fs.cpSync(path.dirname(PROCTOR), path.join(project.dir, "dist"), { recursive: true });
    fs.writeFileSync(path.join(project.dir, "package.json"), '{ "type": "module" }');
    fs.mkdirSync(path.join(project.dir, "node_modules"));
    fs.symlinkSync(
      path.join(PROCTOR, "../../node_modules/@photostructure"),
      path.join(project.dir, "node_modules/@photostructure"),
    );
    const args = ["dist/proctor.cjs", "worker", "--temporal", "127.0.0.1:1", "--agent-cmd", "true"];
    const { status, stderr } = spawnSync(process.execPath, args, {
      cwd: project.dir,
      env: project.env,
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("npm install --global")]);
  });

  test("mistakes are refused with their cause", { tags: "slow" }, async ({ project, fleet }) => {
    project.create(inOrder(writes("a")));
    const run = (flags, env) =>
      project.start(["run", "plan.md", ...fleet.flags, ...flags], { env });
    expect((await run([])).exits(2).stderr).toContain("needs --git-remote");
    expect(
      (await run(["--git-remote", "https://me:secret@127.0.0.1/x"])).exits(2).stderr,
    ).toContain("no credentials");
    expect((await run(["--git-remote", "/no/such/folder"])).all).toContain("Check --git-remote");
    expect(
      (await run(["--git-remote", fleet.remote], { TEMPORAL_NAMESPACE: "typo" })).all,
    ).toContain("no such namespace");
    expect(
      (await fleet.worker("one", ["--verifier", "--agent-cmd", "true"])).exits(2).stderr,
    ).toContain("runs no agent");
    expect(
      (await fleet.worker("one", undefined, { TEMPORAL_NAMESPACE: "typo" })).exits(2).stderr,
    ).toContain("typo");
    expect((await fleet.worker("x".repeat(101))).exits(2).stderr).toContain("1 to 100 characters");
    project.commit({ "more.txt": "" });
    fs.writeFileSync(
      path.join(project.repo, ".git/shallow"),
      `${project.git("rev-parse", "HEAD")}\n`,
    );
    const empty = path.join(project.dir, "empty.git");
    project.git("init", "--quiet", "--bare", empty);
    expect((await run(["--git-remote", empty, "--fresh"])).all).toMatch(/git fetch --unshallow/);
  });
});
