import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, vi } from "vitest";
import { Git } from "../../src/git/git.ts";
import { Capture } from "../../src/process/capture.ts";
import { LogFile } from "../../src/process/log-file.ts";
import { runProcess } from "../../src/process/run.ts";
import { startStopwatch } from "../../src/process/stopwatch.ts";
import { processTable } from "../../src/process/table.ts";
import { psTable } from "../../src/process/tables/ps.ts";
import { need } from "../support/programs.ts";
import { test, until } from "../support/project.ts";

const OWNER = "test/process";

function shell(project, script, options = {}) {
  return runProcess({
    command: "sh",
    args: ["-c", script],
    cwd: project.notes,
    env: project.env,
    owner: OWNER,
    timeoutMs: 60_000,
    ...options,
  });
}

/** A command that notes its pid under `name`, and then stays. */
const lingerer = (name) => `sh -c 'echo $$ > ${name}.new; mv ${name}.new ${name}; exec sleep 100'`;
const isAlive = (project, name) => processTable.find(Number(project.note(name))) !== null;

describe.concurrent("a process", () => {
  test("takes its children with it, though they leave its group or clear their environment", async ({
    project,
  }) => {
    const detach = `require("child_process").spawn("sh", ["-c", process.argv[1]], { detached: true, stdio: "inherit" }).unref()`;
    const script = `node -e '${detach}' "$ESCAPED"; env -i ${lingerer("cleared")} &
      until test -e escaped && test -e cleared; do sleep 0.02; done; exit 3`;
    const bystander = new AbortController();
    const other = shell(project, lingerer("bystander"), { signal: bystander.signal });
    await project.raised("bystander");

    const result = await shell(project, script, {
      env: { ...project.env, ESCAPED: lingerer("escaped") },
    });

    expect(result).toMatchObject({ stopped: null, exitCode: 3 });
    expect(["escaped", "cleared", "bystander"].map((name) => isAlive(project, name))).toEqual([
      false,
      false,
      true,
    ]);
    bystander.abort();
    expect(await other).toMatchObject({ stopped: "aborted" });
  });

  test("takes them with it even if it ends at once, while they still start one another", async ({
    project,
  }) => {
    const relay = "pass() { if [ $1 = 0 ]; then exec sleep 100; fi; pass $(($1 - 1)) & }; pass 12";
    const scripts = [
      "sleep 100 &",
      "( (sleep 100 &) &) &",
      "(sh -c 'sleep 100 &' &)",
      ...Array(10).fill(relay),
    ];
    for (const [index, script] of scripts.entries()) {
      const owner = `test/brief/${process.pid}-${index}`;
      await shell(project, script, { owner });
      const survivors = processTable
        .list(true)
        .filter(({ marks }) => marks.some((mark) => mark.owner === owner));
      expect(survivors, script).toEqual([]);
    }
  });

  test("is killed if it ignores SIGTERM", async ({ project }) => {
    const controller = new AbortController();
    const running = shell(project, `trap '' TERM; ${lingerer("deaf")}; :`, {
      signal: controller.signal,
    });
    await project.raised("deaf");
    controller.abort();
    expect(await running).toMatchObject({ stopped: "aborted", exitSignal: "SIGKILL" });
    expect(isAlive(project, "deaf")).toBe(false);
  });

  test("is stopped for silence or for time, and its input is always closed", async ({
    project,
  }) => {
    const results = await Promise.all([
      shell(project, "sleep 100", { stallMs: 200 }),
      shell(project, "while echo; do sleep 0.05; done", { timeoutMs: 400, stallMs: 30_000 }),
      shell(project, "cat"),
      shell(project, "true", { input: "unread".repeat(1e6) }),
    ]);
    expect(results.map(({ stopped }) => stopped)).toEqual(["stall", "timeout", null, null]);
    await expect(shell(project, "", { command: "no-such-program" })).rejects.toThrow("ENOENT");
  });

  test("is seen by `ps` with its family and its mark", async ({ project, skip }) => {
    need({ skip }, "ps");
    const table = psTable(process.platform === "linux" ? "e" : "-E");
    const controller = new AbortController();
    // macOS hides the environment of its own programs, such as `sleep`.
    const running = shell(
      project,
      `exec node -e 'fs.writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1e3)'`,
      { signal: controller.signal },
    );
    const pid = await until(() => Number(project.note("pid")));

    const entry = table.find(pid);
    expect(entry).toMatchObject({
      pid,
      parent: process.pid,
      group: pid,
      marks: [{ owner: OWNER }],
    });
    expect(entry.started).toMatch(/^\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}$/);
    expect(table.list(false)).toContainEqual(entry);

    controller.abort();
    await running;
    expect(table.find(pid)).toBeNull();
  });

  test("that git started, such as a signer that waits for a passphrase, ends at git's time limit", async ({
    project,
  }) => {
    const git = new Git(project.notes, project.env);
    const stuck = git.run(["-c", "alias.sign=!trap '' TERM; sleep 100; :", "sign"], {
      timeoutMs: 500,
    });
    await expect(stuck).rejects.toThrow("git sign failed: it did not finish in time");
  });
});

test("a log keeps the start and the end of any amount of output, and shows them while it is open", async ({
  project,
}) => {
  const file = path.join(project.dir, "log");
  const log = new LogFile(file);
  log.write("first\n");
  expect(fs.readFileSync(file, "utf8")).toBe("first\n");
  for (let index = 0; index < 40; index++) log.write(Buffer.alloc(2 ** 20, "x"));
  log.write("quiet\n");
  await until(() => fs.readFileSync(file, "latin1").endsWith("quiet\n"), 200);
  log.write("last\n");
  log.close();

  const text = fs.readFileSync(file, "utf8");
  expect(text.replace(/x+/g, (run) => `<${run.length}>`)).toBe(
    `first\n<${4 * 2 ** 20 - 6}>\n[… ${35 * 2 ** 20 + 17} bytes left out …]\n<${2 ** 20 - 11}>quiet\nlast\n`,
  );
});

test("what is captured does not depend on how the stream was cut", () => {
  const check = (chunks, head, tail) => {
    const capture = new Capture(head, tail);
    for (const chunk of chunks) capture.write(Buffer.from(chunk));
    const all = chunks.join("");
    const lost = all.length - head - tail;
    expect(capture.text()).toBe(
      lost > 0
        ? `${all.slice(0, head)}\n[… ${lost} bytes left out …]\n${all.slice(head + lost)}`
        : all,
    );
  };
  fc.assert(fc.property(fc.array(fc.string()), fc.nat(20), fc.nat(20), check), { seed: 7 });
});

test("time spent on a flood of output counts towards a limit", async () => {
  const ticks = [];
  const wall = vi.spyOn(performance, "now").mockReturnValue(0);
  const busy = vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 0, system: 0 });
  onTestFinished(() => vi.restoreAllMocks());
  onTestFinished(startStopwatch((awakeMs) => ticks.push(awakeMs)));
  await vi.waitUntil(() => busy.mock.calls.length > 0, { timeout: 30_000 });
  ticks.length = 0;
  wall.mockReturnValue(60_000);
  busy.mockReturnValue({ user: 20e6, system: 10e6 });
  await vi.waitUntil(() => ticks.length > 0, { timeout: 30_000 });
  expect(ticks[0]).toBe(30_250); // The busy time, and one tick.
});

test("a program's result is its own exit code or signal, whatever it does to its group", async ({
  project,
}) => {
  expect(await shell(project, "trap '' TERM; kill 0; exit 5")).toMatchObject({ exitCode: 5 });
  expect(await shell(project, "kill -9 $$")).toMatchObject({
    exitCode: null,
    exitSignal: "SIGKILL",
  });
});

test("git can be run without awaiting, with any amount of output", ({ project }) => {
  project.create("x".repeat(3_000_000));
  const git = new Git(project.repo, project.env);
  expect(git.runSync(["show", "HEAD:plan.md"])).toHaveLength(3_000_000);
  expect(() => git.runSync(["show", "HEAD:missing"])).toThrow("git show failed: path 'missing'");
  expect(() => new Git("/no/such/folder", project.env).runSync(["version"])).toThrow(
    "could not be started",
  );
});
