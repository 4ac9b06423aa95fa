// Streams that are hard to draw out of a real CLI on demand, in the shapes that the real ones
// print.
// @module-tag slow
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { Lines } from "../../src/agents/cli/lines.ts";
import { createAgent, KNOWN_AGENTS } from "../../src/agents/registry.ts";
import { test } from "../support/project.ts";
import { fenced, IDLES, logs, prints, SOON_STALLED, standIn, work } from "./job.ts";

const claude = {
  says: (text, extra) =>
    prints({ type: "assistant", message: { content: [{ type: "text", text }] }, ...extra }),
  result: (extra) => prints({ type: "result", subtype: "success", is_error: false, ...extra }),
  retries: (status, delay = 500) =>
    prints({ type: "system", subtype: "api_retry", error_status: status, retry_delay_ms: delay }),
  background: (...types) =>
    prints({
      type: "system",
      subtype: "background_tasks_changed",
      tasks: types.map((task_type) => ({ task_type })),
    }),
};

/**
 * How each CLI prints the model's words, a tool's output, a 429 that it will retry, and its
 * success.
 */
const DIALECTS = {
  claude: {
    says: claude.says,
    tool: (content) =>
      [
        prints({
          type: "assistant",
          message: { content: [{ type: "tool_use", name: "Bash", input: { command: "make" } }] },
        }),
        prints({ type: "user", message: { content: [{ type: "tool_result", content }] } }),
      ].join("\n"),
    retries: claude.retries(429),
    succeeds: claude.result(),
  },
  codex: {
    says: (text) => prints({ type: "item.completed", item: { type: "agent_message", text } }),
    tool: (aggregated_output) =>
      ["item.started", "item.completed"]
        .map((type) =>
          prints({ type, item: { type: "command_execution", command: "make", aggregated_output } }),
        )
        .join("\n"),
    retries: prints({
      type: "error",
      message: "Reconnecting... 1/5 (exceeded retry limit, last status: 429)",
    }),
    succeeds: prints({ type: "turn.completed" }),
  },
  opencode: {
    says: (text) => prints({ type: "text", part: { text } }),
    tool: (output) =>
      prints({
        type: "tool_use",
        part: { tool: "bash", state: { input: { command: "make" }, output } },
      }),
    retries: logs(
      'timestamp=0 level=ERROR run=1 message="stream error" id=1 small=false mode=primary error.error="Rate limit"',
    ),
    succeeds: prints({ type: "step_finish", part: { reason: "stop", cost: 0 } }),
  },
  gemini: {
    says: (text) =>
      [text.slice(0, 9), text.slice(9)]
        .map((content) => prints({ type: "message", role: "assistant", content }))
        .join("\n"),
    tool: (output) =>
      [
        prints({
          type: "tool_use",
          tool_name: "run_shell_command",
          parameters: { command: "make" },
        }),
        prints({ type: "tool_result", output }),
      ].join("\n"),
    retries: logs("Attempt 1 failed with status 429. Retrying with backoff..."),
    succeeds: prints({ type: "result", status: "success" }),
  },
};

const ALARMING =
  "Attempt 1 failed with status 429. Usage limit reached. Invalid API key. Overloaded.";

describe.concurrent.for(KNOWN_AGENTS)("%s", (kind) => {
  const { says, tool, retries, succeeds } = DIALECTS[kind];
  const run = (project, lines, options) => work(project, standIn(project, kind, lines), options);

  test("succeeds by its result, despite retries, noise and never exiting", async ({ project }) => {
    const noise = [
      prints("Update available"),
      prints('{"type": "cut'),
      prints({ type: "novel" }),
      prints("null"),
    ];
    const done = await run(
      project,
      [retries, ...noise, tool("built"), says("All is well."), succeeds, IDLES],
      SOON_STALLED,
    );
    expect(done).toMatchObject({ failure: null, usage: { tokens: null, costUsd: null } });
    expect(String(done.output)).toMatch(/^> \w+: make\n {2}built\n/m);
    expect(done.activities).toContainEqual(expect.stringMatching(/^\w+: make$/));
  });

  test("stalls, whatever the model and its tools said about limits", async ({ project }) => {
    const { failure } = await run(project, [tool(ALARMING), says(ALARMING), IDLES], SOON_STALLED);
    expect(failure).toEqual({
      kind: "stalled",
      message: expect.stringMatching(/1\.5s.*Overloaded\.$/),
    });
  });

  test("takes a report only from the model's final message", async ({ project }) => {
    const block = fenced({ blocked: "quoted" });
    const echo = prints({ type: "message", role: "user", content: block });
    const { report } = await run(project, [
      says(block),
      tool(block),
      echo,
      prints(block),
      says("Done."),
      succeeds,
    ]);
    expect(report).toEqual({ unreadable: expect.stringContaining("final message") });
  });

  test("joins the report in its message to the one in its file", async ({ project }) => {
    const writes = `echo '{"ran": "make", "question": "Old?"}' > "$PROCTOR_REPORT"`;
    const { report } = await run(project, [writes, says(fenced({ question: "New?" })), succeeds]);
    expect(report).toEqual({ ran: "make", question: "New?" });
  });
});

describe.concurrent("a CLI", () => {
  const run = (project, kind, lines, options) =>
    work(project, standIn(project, kind, lines), options);

  test("that never exits after its result is ended after a short grace", async ({ project }) => {
    expect(await run(project, "codex", [DIALECTS.codex.succeeds, IDLES])).toMatchObject({
      failure: null,
      ending: { stopped: "aborted" },
    });
  });

  test("is waited for while its subagent works in the background, and charged once", {
    tags: "slow",
  }, async ({ project }) => {
    const total = (tokens) =>
      claude.result({ total_cost_usd: tokens / 100, modelUsage: { m: { inputTokens: tokens } } });
    const child = claude.says(fenced({ blocked: "the child's" }), { parent_tool_use_id: "t" });
    const lines = [
      claude.background("local_agent"),
      total(100),
      "sleep 6",
      child,
      claude.background(),
      total(300),
    ];
    const done = await run(project, "claude", lines);
    expect(done).toMatchObject({
      failure: null,
      ending: { stopped: null },
      usage: { tokens: 300, costUsd: 3 },
    });
    expect(done.report).toEqual({});
    expect(done.usages.map(({ tokens }) => tokens)).toEqual([100, 300]);
  });

  test("whose copies collide on first start is given a head start", async ({ project }) => {
    const setUp = "test -e ready || { mkdir lock || exit 1; sleep 0.3; touch ready; }";
    const agent = standIn(project, "opencode", [setUp, DIALECTS.opencode.says("Ready.")]);
    const outcomes = await Promise.all([1, 2, 3].map(() => work(project, agent)));
    expect(outcomes.map(({ failure }) => failure)).toEqual([null, null, null]);
  });

  test("that got past a 429 and then falls silent has stalled", async ({ project }) => {
    const { failure } = await run(
      project,
      "claude",
      [claude.retries(429), claude.says("On it."), IDLES],
      SOON_STALLED,
    );
    expect(failure.kind).toBe("stalled");
  });

  test("may renew its login after one refusal", async ({ project }) => {
    const { failure } = await run(project, "claude", [
      claude.retries(401),
      "sleep 0.2",
      claude.result(),
    ]);
    expect(failure).toBeNull();
  });

  test("that means to wait an hour is ended at once", async ({ project }) => {
    const done = await run(project, "claude", [claude.retries(429, 3_600_000), IDLES]);
    expect(done).toMatchObject({
      failure: { kind: "usage-limit" },
      ending: { stopped: "aborted" },
    });
    expect(done.failure.resetsAt).toBeGreaterThan(Date.now() + 3_000_000);
  });

  test("survives a line of 40 MB, which is not kept", async ({ project }) => {
    const lines = [
      "head -c 40000000 /dev/zero; echo",
      claude.says(fenced({ ran: "x" })),
      claude.result(),
    ];
    const done = await run(project, "claude", lines);
    expect(done).toMatchObject({ failure: null, report: { ran: "x" } });
    expect(String(done.output)).toBe(
      `[… a line of 40,000,000 bytes left out …]\n${fenced({ ran: "x" })}\n`,
    );
  });

  test("is given a file when the prompt is more than it would take", async ({ project }) => {
    const prompt = "long ".repeat(300_000);
    await run(project, "codex", [`cp "$(sed -n 's/.* in the file //p')" "$NOTES/prompt"`], {
      prompt,
    });
    expect(project.note("prompt") === prompt).toBe(true);
  });

  test("that rejects its arguments is quoted", async ({ project }) => {
    const { failure } = await run(project, "codex", [logs("error: unexpected argument"), "exit 2"]);
    expect(failure).toEqual({
      kind: "crashed",
      message: expect.stringMatching(/status 2.*unexpected argument/),
      unanswered: true,
    });
  });

  test("that cannot be started is a failure, not an exception", async ({ project }) => {
    fs.writeFileSync(`${project.bin}/broken`, "#!/no/such/interpreter", { mode: 0o755 });
    const { failure } = await work(
      project,
      createAgent("gemini", { path: `${project.bin}/broken` }, project.env),
    );
    expect(failure).toEqual({
      kind: "crashed",
      message: expect.stringContaining("could not be started"),
      unanswered: true,
    });
  });
});

describe.concurrent("the time at which a limit lifts", () => {
  const resetsAt = async (project, kind, ...lines) =>
    (await work(project, standIn(project, kind, lines))).failure.resetsAt;
  const hoursUntil = (time) => Math.round((time - Date.now()) / 3_600_000);

  test("is read from Claude Code's event", async ({ project }) => {
    const event = prints({
      type: "rate_limit_event",
      rate_limit_info: { status: "rejected", resetsAt: 1_900_000_000 },
    });
    expect(
      await resetsAt(
        project,
        "claude",
        event,
        claude.result({ is_error: true, api_error_status: 429 }),
      ),
    ).toBe(1.9e12);
  });

  test.for([
    ["on extra usage", { overageStatus: "allowed" }, 429],
    ["for an overload", {}, 529],
  ])("is not taken from that event %s", async ([, info, status], { project }) => {
    const event = prints({
      type: "rate_limit_event",
      rate_limit_info: { status: "rejected", resetsAt: 1_900_000_000, ...info },
    });
    const result = claude.result({ is_error: true, api_error_status: status });
    expect(await resetsAt(project, "claude", event, result)).toBeUndefined();
  });

  test("is read from Codex's local time, and rounded up", async ({ project }) => {
    const at = (time) =>
      resetsAt(
        project,
        "codex",
        prints({
          type: "turn.failed",
          error: { message: `You’ve hit your usage limit. Try again at ${time}.` },
        }),
      );
    expect(await at("Mar 2nd, 2031 5:19 PM")).toBe(new Date(2031, 2, 2, 17, 20).getTime());
    expect(new Date(await at("12:05 AM")).toTimeString()).toMatch(/^00:06:00/);
  });

  test("is read from the header that OpenCode passes on", async ({ project }) => {
    const data = { statusCode: 429, responseHeaders: { "retry-after": "7200" } };
    expect(
      hoursUntil(
        await resetsAt(
          project,
          "opencode",
          prints({ type: "error", error: { name: "APIError", data } }),
        ),
      ),
    ).toBe(2);
  });

  test("is read from Gemini CLI's wording", async ({ project }) => {
    const error = {
      type: "TerminalQuotaError",
      message: "[API Error: Your quota will reset after 3h2m1s.]",
    };
    expect(
      hoursUntil(
        await resetsAt(project, "gemini", prints({ type: "result", status: "error", error })),
      ),
    ).toBe(3);
  });
});

test("lines are the same however the stream is cut into chunks", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\n", "é", "🙂") });
  const property = fc.property(text, fc.integer({ min: 1, max: 9 }), (whole, size) => {
    const seen = [];
    const lines = new Lines((line) => seen.push(line), expect.unreachable);
    const bytes = Buffer.from(whole);
    for (let at = 0; at < bytes.length; at += size) lines.write(bytes.subarray(at, at + size));
    lines.flush();
    expect(seen).toEqual(whole.split("\n").filter(Boolean));
  });
  fc.assert(property, { seed: 6 });
});
