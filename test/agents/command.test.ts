import { describe, expect } from "vitest";
import { createAgent } from "../../src/agents/registry.ts";
import { test } from "../support/project.ts";
import { SOON_STALLED, work } from "./job.ts";

const run = (project, command, options) =>
  work(project, createAgent("mine", { command }, project.env), options);

describe.concurrent("a command as the agent", () => {
  test("has its output passed on byte for byte", async ({ project }) => {
    const { output } = await run(project, String.raw`printf '\033[1m\377\000\r'`);
    expect([...output]).toEqual([0x1b, 0x5b, 0x31, 0x6d, 0xff, 0, 0x0d]);
  });

  test("is charged for a failed attempt, and never taken for a provider", async ({ project }) => {
    const command = `echo '{"cost_usd": 0.5}' > "$PROCTOR_REPORT"; echo 429 usage limit >&2; exit 3`;
    expect(await run(project, command)).toMatchObject({
      failure: {
        kind: "crashed",
        message: "The agent exited with status 3; its last output was: 429 usage limit",
      },
      usage: { tokens: null, costUsd: 0.5 },
    });
  });

  test("is told apart when a signal ends it", async ({ project }) => {
    expect((await run(project, "kill -KILL $$")).failure.message).toBe(
      "The agent was ended by SIGKILL, with no output.",
    );
  });

  test("stalls with the limit and its last words", async ({ project }) => {
    const { failure } = await run(
      project,
      String.raw`printf '\033[31mProceed? [y/N]'; sleep 600`,
      SOON_STALLED,
    );
    expect(failure).toEqual({
      kind: "stalled",
      message: expect.stringMatching(/ 1\.5s; .*: Proceed\? \[y\/N\]$/),
    });
  });

  test("times out with the limit and its last words", async ({ project }) => {
    const { failure } = await run(project, "while echo busy; do sleep 0.1; done", {
      limits: { timeoutMs: 1500 },
    });
    expect(failure).toEqual({
      kind: "timed-out",
      message: expect.stringMatching(/after 1\.5s; .*busy$/),
    });
  });

  test("may save its report with a byte-order mark", async ({ project }) => {
    const { report } = await run(
      project,
      String.raw`printf '\357\273\277{"ran": "x"}\r\n' > "$PROCTOR_REPORT"`,
    );
    expect(report).toEqual({ ran: "x" });
  });

  test.for([
    ["a pipe", 'mkfifo "$PROCTOR_REPORT"'],
    ["a folder", 'mkdir "$PROCTOR_REPORT"'],
    ["a link", `echo '{"ran": "x"}' > real; ln -s "$PWD/real" "$PROCTOR_REPORT"`],
    [
      "huge",
      `{ echo '{"ran": "x"}'; head -c 9000000 /dev/zero | tr '\\0' ' '; } > "$PROCTOR_REPORT"`,
    ],
  ])("has an unreadable report if that is %s", async ([, command], { project }) => {
    const { failure, report } = await run(project, command);
    expect([failure, report]).toEqual([null, { unreadable: expect.any(String) }]);
  });
});
