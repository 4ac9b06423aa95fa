import { describe, expect } from "vitest";
import { IDLES, prints } from "../agents/job.ts";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { attemptsOf, configured, refused, runPlan, scriptedCli, succeeds } from "./support.ts";

describe.concurrent("a provider's refusal", () => {
  test("waits for the reset, keeps the work so far and spends no attempt", {
    tags: "slow",
  }, async ({ project }) => {
    project.create(
      inOrder(writes("a")),
      configured({ agent: "main", agents: { main: scriptedCli(project, "main") } }),
    );
    project.agent(`
      if [ $TRY = 1 ]; then
        echo half > half.txt
        echo $(($(date +%s) + 8)) > "$NOTES/reset"
        echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(cat "$NOTES/reset")'}}'
        ${refused(429, "Words that nobody has seen before")}
      fi
      date +%s > "$NOTES/resumed"; ${WRITE}; ${succeeds()}`);

    const run = (await runPlan(project, "--attempts", "1")).exits(0);

    expect(Number(project.note("resumed"))).toBeGreaterThanOrEqual(Number(project.note("reset")));
    expect(project.starts()).toEqual(["a", "a"]);
    expect(project.onBranch("half.txt")).toBe("half");
    expect(run.stderr).toMatch(
      /set aside: .*usage limit.*\n.*main is unavailable, and will be tried again in/,
    );
  });

  test("hands over to the fallback, also when a 429 is followed by silence", {
    tags: "slow",
  }, async ({ project }) => {
    const agents = {
      main: scriptedCli(project, "main", { stall: "3s" }),
      spare: scriptedCli(project, "spare"),
    };
    project.create(inOrder(writes("a")), configured({ agent: "main", fallback: "spare", agents }));
    const retry = {
      type: "system",
      subtype: "api_retry",
      error: "rate_limit",
      error_status: 429,
      retry_delay_ms: 500,
    };
    project.agent(
      `if [ $AGENT = main ]; then ${prints(retry)}; ${IDLES}; fi; ${WRITE}; ${succeeds()}`,
    );

    (await runPlan(project, "--attempts", "1")).exits(0);

    expect(await attemptsOf(project, "a")).toMatchObject([
      { agent: "main", outcome: "dropped", reason: expect.stringMatching(/usage limit.*429/) },
      { agent: "spare", outcome: "landed" },
    ]);
  });

  test("of a key stops the run with the cause, and the same command carries on", async ({
    project,
  }) => {
    const agents = { main: scriptedCli(project, "main"), spare: scriptedCli(project, "spare") };
    project.create(
      sideBySide(writes("a"), writes("b")),
      configured({ agent: "main", fallback: "spare", agents }),
    );
    project.agent(
      `test -e "$NOTES/mended" || { ${refused(401, "Nobody issued this")}; }; ${WRITE}; ${succeeds()}`,
    );

    const run = (await runPlan(project, "--jobs", "1", "--wait")).exits(3);

    expect(run.json.reason).toBe(
      "The agent's key or login was refused: Nobody issued this. Log in to main again, or correct its key.",
    );
    expect(run.states).toEqual(["pending", "pending"]);
    expect(project.starts()).toEqual(["a"]);
    project.raise("mended");
    (await runPlan(project, "--attempts", "1")).exits(0);
  });

  test("is never read into what a model, a tool or a command prints", { tags: "slow" }, async ({
    project,
  }) => {
    const agents = {
      main: scriptedCli(project, "main"),
      plain: { command: `AGENT=plain ${project.agentCommand}` },
    };
    const plan = sideBySide(writes("a"), writes("b", "step-agent: plain"));
    project.create(plan, configured({ agent: "main", agents }));
    const words = "API Error: 429 Too Many Requests. Usage limit reached. Invalid API key.";
    project.agent(`
      ${prints({ type: "assistant", message: { content: [{ type: "text", text: words }] } })}
      ${prints({ type: "user", message: { content: [{ type: "tool_result", content: words }] } })}
      if [ $AGENT = plain ]; then ${refused(429, words)}; fi
      exit 1`);

    const run = (await runPlan(project, "--attempts", "1")).exits(1);

    expect(run.states).toEqual(["failed", "failed"]);
    expect(run.stderr).not.toContain("unavailable");
  });
});

test("the third attempt with the same change and the same failure is the last", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    sideBySide(item("stuck", "accept: false"), item("moving", "accept: grep -x 4 moving.txt")),
  );
  project.agent(`if [ $STEP = stuck ]; then echo same > stuck.txt; else ${WRITE}; fi`);

  const run = (await project.run("--attempts", "9")).exits(1);

  expect(run.step("stuck")).toMatchObject({ state: "failed", attempts: 3 });
  expect(run.step("stuck").reason).toContain("The last 3 attempts");
  expect(run.step("moving")).toMatchObject({ state: "completed", attempts: 4 });
});
