import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect } from "vitest";
import { isAlive } from "../fleet/support.ts";
import { inOrder, ROOT, sideBySide, test, writes } from "../support/project.ts";

const exec = promisify(execFile);

/** Runs `code` as a program that depends on proctor. */
function runProgram(project, code) {
  fs.mkdirSync(path.join(project.dir, "node_modules"));
  fs.symlinkSync(ROOT, path.join(project.dir, "node_modules/proctor"));
  fs.writeFileSync(path.join(project.dir, "program.mjs"), code);
  return exec(process.execPath, ["../program.mjs"], { cwd: project.repo, env: project.env });
}

async function resultOf(project, code) {
  const { stdout, stderr } = await runProgram(
    project,
    `import { ProctorError, readPlan, runPlan } from "proctor";\n${code}`,
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

describe.concurrent("the library", () => {
  test("the manual's example runs, and fits the shipped types", { tags: "slow" }, async ({
    project,
  }) => {
    project.create(inOrder(writes("a"), writes("b")));
    const [, example] = /```js\n(.*?)```/s.exec(
      fs.readFileSync(path.join(ROOT, "docs/integrating/library.md"), "utf8"),
    );
    expect((await runProgram(project, example)).stdout).toBe(
      "[ 'a', 'b' ]\na landed (proof: check)\nb landed (proof: check)\ncompleted\n",
    );
    expect((await project.status()).json.costUsd).toBe(0.02);

    fs.writeFileSync(
      path.join(project.dir, "typed.mts"),
      `${example}\n// @ts-expect-error\nrunPlan("plan.md", { jobs: "2" });`,
    );
    const flags = "--noEmit --strict --module nodenext --target es2022 typed.mts".split(" ");
    await exec(path.join(ROOT, "node_modules/.bin/tsc"), flags, { cwd: project.dir });
  });

  test("a plugged-in agent that lies, throws, asks or hangs is treated like any other", async ({
    project,
  }) => {
    project.create(sideBySide(...["liar", "thrower", "asker", "hanger"].map((id) => writes(id))));
    const { result, events } = await resultOf(
      project,
      `const works = {
        liar: ({ shell }) => shell("touch other.txt"),
        thrower: () => { throw new Error("no model") },
        asker: () => ({ question: "Which currency?" }),
        hanger: ({ shell }) => { shell('echo $$ > "$NOTES/pid"; exec sleep 600'); return new Promise(() => {}) },
      };
      const events = [];
      const agent = { name: "mine", work: (task) => works[task.step](task) };
      const result = await runPlan("plan.md", { agent, attempts: 1, timeout: "3s", onEvent: (event) => events.push(event) });
      console.log(JSON.stringify({ result, events }));`,
    );
    expect(result.steps.map(({ state, reason }) => [state, reason])).toEqual([
      ["failed", expect.stringContaining("test -f liar.txt")],
      ["failed", expect.stringContaining("threw: no model")],
      ["input-required", "Which currency?"],
      ["failed", expect.stringContaining("timed out after 3s")],
    ]);
    expect(events).toContainEqual({
      type: "step-waiting",
      step: "asker",
      reason: "Which currency?",
    });
    expect(events.filter(({ type, last }) => type === "attempt-refused" && last)).toHaveLength(3);
    expect(isAlive(project.note("pid"))).toBe(false);
  });

  test("bad input is a ProctorError, and a signal or a failing listener interrupts a run that then resumes", {
    tags: "slow",
  }, async ({ project }) => {
    const checks = Array.from({ length: 12 }, (_, index) => `accept: true ${index}`);
    project.create(inOrder(writes("a"), writes("b"), writes("c", ...checks), writes("d")), {
      "empty.md": "Nothing.",
      "proctor.toml": 'temporal = "127.0.0.1:1"',
    });
    const outcomes = await resultOf(
      project,
      `const agent = { name: "mine", work: ({ step, shell }) => shell("touch " + step + ".txt").then(() => ({ agent, bytes: 1n })) };
      const stop = new AbortController();
      const outcomes = [];
      for (const call of [
        () => readPlan("empty.md", { agent }),
        () => runPlan("plan.md", { agent, jobs: 0 }),
        () => runPlan("plan.md", { agent: { name: "mine" } }),
        () => runPlan("plan.md", { agent, signal: stop.signal, onEvent: ({ type }) => type === "step-landed" && stop.abort() }),
        () => runPlan("plan.md", { agent, onEvent({ type }) { if (type === "step-landed") throw new Error("my bug") } }),
        () => runPlan("plan.md", { agent, async onEvent({ type }) { if (type === "step-landed") throw new Error("later") } }),
        () => runPlan("plan.md", { agent, jobs: 1, cwd: "../repo" }),
      ]) {
        try { outcomes.push((await call()).state) } catch (error) { outcomes.push([error instanceof ProctorError, error.message]) }
      }
      console.log(JSON.stringify(outcomes));`,
    );
    expect(outcomes).toEqual([
      [true, expect.stringContaining("the plan has no steps")],
      [true, expect.stringContaining("jobs must be a whole number")],
      [true, expect.stringContaining("needs a `work` function")],
      "interrupted",
      [false, "my bug"],
      [false, "later"],
      "completed",
    ]);
    expect((await project.status()).json.steps.map(({ attempts }) => attempts)).toEqual([
      1, 1, 1, 1,
    ]);
  });
});
