// @module-tag slow
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, sideBySide, until, writes } from "../support/project.ts";
import { fleetTest, says } from "./support.ts";

const test = fleetTest();
const canMount = spawnSync("unshare", ["-Urm", "true"]).status === 0;
const SIGN = 'echo "$WORKER" > "$STEP.txt"';

/** Has the remote refuse results until the returned function is called. */
function refuseResults(fleet) {
  const hook = path.join(fleet.remote, "hooks/pre-receive");
  fs.mkdirSync(path.dirname(hook), { recursive: true });
  fs.writeFileSync(hook, '#!/bin/sh\nif grep -q /result; then echo "Over quota"; exit 1; fi', {
    mode: 0o755,
  });
  return () => fs.rmSync(hook);
}

/** A `claude` that runs the project's agent, which prints the CLI's events. */
function claudeWorker(project, fleet, name) {
  const script = `#!/bin/sh\ncase "$1" in --version) echo 2.1.0; exit;; esac\ncat > /dev/null\n. "$NOTES/claude.sh"`;
  fs.writeFileSync(path.join(project.bin, "claude"), script, { mode: 0o755 });
  return fleet.worker(name, ["--agent", "claude", "-j", "1"]);
}

describe.concurrent("faults on workers", () => {
  test("a step that ends every worker fails after four starts", async ({ project, fleet }) => {
    project.create(inOrder(writes("a")));
    project.agent("raise began-$TRY; wait_for never");
    const run = fleet.run("--attempts", "1");
    for (const start of [1, 2, 3, 4]) {
      const worker = fleet.worker("one");
      await project.raised(`began-${start}`);
      worker.child.kill();
      await worker;
    }
    expect((await run).exits(1).step("a").reason).toContain("The attempt was lost on one");
    expect(project.starts()).toHaveLength(4);
  });

  test("work whose push is refused outlives the run and its worker, and is paid for once", async ({
    project,
    fleet,
  }) => {
    project.create(inOrder(writes("a")));
    project.agent(`${SIGN}; report '{"cost_usd": 0.25}'`);
    const accept = refuseResults(fleet);
    const first = fleet.worker("one");
    const stopped = await fleet.run("--max-cost", "0.1", "--worker-silence", "6s");
    expect(stopped.exits(3).json).toMatchObject({ costUsd: 0.25 });
    expect(stopped.json.reason).toMatch(/one has finished a, and cannot hand.*Over quota/);

    first.child.kill("SIGKILL");
    accept();
    fleet.worker("one");
    expect((await fleet.run()).exits(0).json.costUsd).toBe(0.25);
    expect([project.starts(), project.onBranch("a.txt")]).toEqual([["a"], "one"]);
    expect(fleet.refs()).toBe("");
  });

  /** Kills the worker `one` while it pushes the work on `a`, and resolves to the run. */
  async function killBeforeFirstPush(project, fleet) {
    project.create(inOrder(writes("a")));
    project.agent(`${SIGN}; report '{"cost_usd": 0.25}'`);
    const hook = path.join(fleet.remote, "hooks/pre-receive");
    const hangs = `touch "$NOTES/pushing"; while test -e ${hook}; do sleep 0.1; done; exit 1`;
    fs.mkdirSync(path.dirname(hook), { recursive: true });
    fs.writeFileSync(hook, `#!/bin/sh\nif grep -q /result; then ${hangs}; fi`, { mode: 0o755 });
    const doomed = fleet.worker("one");
    const run = fleet.run("--attempts", "1", "--worker-silence", "6s");
    await project.raised("pushing");
    // The cost comes with the same heartbeat as the news that the agent has finished.
    await until(async () => (await project.status()).json.costUsd === 0.25, 500);
    doomed.child.kill("SIGKILL");
    fs.rmSync(hook);
    return { run };
  }

  test("work whose worker is killed before its first push is paid for once", async ({
    project,
    fleet,
  }) => {
    const { run } = await killBeforeFirstPush(project, fleet);
    fleet.worker("one");

    expect((await run).exits(0).json.costUsd).toBe(0.25);
    expect([project.starts(), project.onBranch("a.txt")]).toEqual([["a"], "one"]);
    expect(fleet.refs()).toBe("");
  });

  test("if that worker does not come back, another does the step again", async ({
    project,
    fleet,
  }) => {
    const { run } = await killBeforeFirstPush(project, fleet);
    await until(async () => (await project.status()).step("a").attempts === 2, 2000);
    fleet.worker("two");

    expect((await run).exits(0).json.costUsd).toBe(0.5);
    expect([project.starts(), project.onBranch("a.txt")]).toEqual([["a", "a"], "two"]);
  });

  test.skipIf(!canMount)(
    "work that fills a worker's disk lands once there is room",
    async ({ project, fleet }) => {
      project.create(inOrder(writes("a")));
      const home = path.join(project.dir, "one");
      project.agent(`${SIGN}; cat /dev/zero > ${home}/filler 2> /dev/null; true`);
      const run = fleet.run("--attempts", "1");
      const script = `mkdir ${home} && mount -t tmpfs -o size=8m small ${home} || exit
      (while [ -d "$NOTES" -a ! -e "$NOTES/room" ]; do sleep 0.1; done; rm -f ${home}/filler) &
      exec "$@"`;
      project.command = ["unshare", "-Urm", "sh", "-c", script, "sh", ...project.command];
      fleet.worker("one");
      await says(run, "Its disk is full");
      project.raise("room");

      (await run).exits(0);
      expect([project.starts(), project.onBranch("a.txt")]).toEqual([["a"], "one"]);
    },
  );

  test("an attempt that waits for a worker is withdrawn at a cap", async ({ project, fleet }) => {
    project.create(inOrder(writes("a")));
    expect((await fleet.run("--max-time", "8s")).exits(3).json.reason).toContain("max-time");
    expect(fleet.refs()).toBe("");
  });

  test("a dead worker's spend counts towards the caps, though the run was down", async ({
    project,
    fleet,
  }) => {
    project.create(inOrder(writes("a")));
    const message = { id: "m", content: [], usage: { input_tokens: 900, output_tokens: 100 } };
    fs.writeFileSync(
      path.join(project.env.NOTES, "claude.sh"),
      `echo >> "$NOTES/runs"; echo '${JSON.stringify({ type: "assistant", message })}'; sleep 60`,
    );
    const doomed = claudeWorker(project, fleet, "one");
    const flags = ["--max-tokens", "500", "--worker-silence", "6s"];
    const first = fleet.run(...flags);
    await project.raised("runs");
    await until(async () => (await project.status()).json.tokens === 1000, 500);
    for (const { child } of [first, doomed]) child.kill("SIGKILL");
    await first;

    claudeWorker(project, fleet, "one");
    expect((await fleet.run(...flags)).exits(3).json.tokens).toBe(1000);
    expect(project.note("runs")).toBe("\n");
  });

  test("a bad key stops only the worker that has it, and the run if there is no other", async ({
    project,
    fleet,
  }) => {
    project.create(sideBySide(writes("a"), writes("b")));
    const result = {
      type: "result",
      subtype: "success",
      is_error: true,
      result: "Invalid API key",
    };
    fs.writeFileSync(
      path.join(project.env.NOTES, "claude.sh"),
      `echo '${JSON.stringify({ ...result, api_error_status: 401 })}'; exit 1`,
    );
    project.agent(SIGN);
    claudeWorker(project, fleet, "bad");
    expect((await fleet.run("-j1")).exits(3).json.reason).toMatch(/On bad: .*Invalid API key/);

    const run = fleet.run("--attempts", "1");
    await says(run, "gets no more work");
    fleet.worker("good");
    (await run).exits(0);
    expect([project.onBranch("a.txt"), project.onBranch("b.txt")]).toEqual(["good", "good"]);
  });

  test("Git LFS content reaches a worker, and comes back", async ({ project, fleet, skip }) => {
    project.link(need({ skip }, "git-lfs"));
    project.create(inOrder(item("a", "accept: grep -qx 'old content' new.bin")));
    project.git("lfs", "install", "--local", "--skip-repo");
    project.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n" });
    project.agent('echo "$(cat old.bin) content" > new.bin');
    fleet.worker("one");

    (await fleet.run("--attempts", "1")).exits(0);
    expect(project.onBranch("new.bin")).toContain("oid sha256:");
  });
});
