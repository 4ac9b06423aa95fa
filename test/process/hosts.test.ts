import { describe, expect, onTestFinished } from "vitest";
import { Hosts } from "../../src/process/hosts.ts";
import { runProcess } from "../../src/process/run.ts";
import { processTable } from "../../src/process/table.ts";
import { test, until } from "../support/project.ts";

let owners = 0;

function hosted(project) {
  const hosts = new Hosts(project.env);
  const owner = `test/hosts/${process.pid}-${++owners}`;
  onTestFinished(() => hosts.close());
  const run = async (script, { env, ...options } = {}) => {
    const printed = { stdout: "", stderr: "" };
    const spec = {
      command: "/bin/sh",
      args: ["-c", script],
      cwd: project.notes,
      owner,
      timeoutMs: 60_000,
    };
    const listeners = {
      onStdout: (text) => (printed.stdout += text),
      onStderr: (text) => (printed.stderr += text),
    };
    const result = await runProcess(
      { ...spec, ...listeners, env: { ...project.env, ...env }, ...options },
      hosts.start,
    );
    return { ...result, ...printed };
  };
  const alive = () =>
    processTable.list(true).filter(({ marks }) => marks.some((mark) => mark.owner === owner));
  return { hosts, run, alive };
}

describe("a hosted program", () => {
  test("gets its own variables, status and output, whatever ran before it", async ({ project }) => {
    const { run } = hosted(project);
    for (let round = 0; round < 20; round++) {
      const size = round * 10_000;
      const env = round % 2 ? { WORD: `it's $(${round})\n` } : {};
      const result = await run(
        `cat; printf %s "$WORD" >&2; head -c ${size} /dev/zero; exit ${round}`,
        { env },
      );
      expect(result).toMatchObject({ stopped: null, exitCode: round, stderr: env.WORD ?? "" });
      expect(result.stdout.length).toBe(size);
    }
  });

  test("cannot report a status of its own, or take its host's next order", async ({ project }) => {
    const { run } = hosted(project);
    expect(await run("(echo 0 >&3) 2>/dev/null; read order; exit 5")).toMatchObject({
      exitCode: 5,
    });
    expect(await run("exit 6")).toMatchObject({ exitCode: 6 });
  });

  test("may signal its own group, and fails if it kills its host", async ({ project }) => {
    const { run, alive } = hosted(project);
    expect(await run("trap '' TERM; kill 0; echo done")).toMatchObject({
      exitCode: 0,
      stdout: "done\n",
    });
    expect(await run("kill -9 $PPID; sleep 100")).toMatchObject({
      exitCode: null,
      exitSignal: "SIGKILL",
    });
    expect(alive()).toEqual([]);
    expect(await run("echo next")).toMatchObject({ exitCode: 0, stdout: "next\n" });
  });

  test("leaves nothing that could print into the next one's output", async ({ project }) => {
    const { hosts, run, alive } = hosted(project);
    for (const script of ["yes &", "( (yes &) &) &", "env -i yes >&2 &"]) {
      await run(script);
      expect(await run("echo alone"), script).toMatchObject({ stdout: "alone\n", stderr: "" });
    }
    await hosts.close();
    expect(alive()).toEqual([]);
  });

  test("is stopped with its host, for time or on request", async ({ project }) => {
    const { run, alive } = hosted(project);
    expect(await run("sleep 100", { timeoutMs: 1 })).toMatchObject({ stopped: "timeout" });
    const controller = new AbortController();
    const running = run("sleep 100 & sleep 100", { signal: controller.signal });
    await until(() => alive().length >= 3);
    controller.abort();
    expect(await running).toMatchObject({ stopped: "aborted" });
    expect(alive()).toEqual([]);
  });
});
