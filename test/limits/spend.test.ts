import { describe, expect } from "vitest";
import { prints } from "../agents/job.ts";
import { inOrder, test, until, WRITE, writes } from "../support/project.ts";
import { attemptsOf, configured, runPlan, scriptedCli, succeeds } from "./support.ts";

describe.concurrent("spend", () => {
  test("adds up by attempt, step and run, and a cap holds across resumes until it is raised", async ({
    project,
  }) => {
    const settings = { agent: "main", agents: { main: scriptedCli(project, "main") } };
    project.create(inOrder(writes("a"), writes("b")), configured(settings));
    project.agent(
      `if [ $STEP$TRY = a1 ]; then ${succeeds(0.1, 100)}; else ${WRITE}; ${succeeds(0.2, 1000)}; fi`,
    );

    const capped = (await runPlan(project, "--max-cost", "0.3")).exits(3);

    expect(capped.json).toMatchObject({ costUsd: 0.3, tokens: 1100, warnings: [] });
    expect(capped.json.reason).toBe(
      "The run has spent $0.30, and its max-cost is $0.30. Raise that to go on.",
    );
    expect(capped.json.steps).toMatchObject([
      { state: "completed", costUsd: 0.3, tokens: 1100 },
      { state: "pending", costUsd: null, tokens: null },
    ]);
    expect(await attemptsOf(project, "a")).toMatchObject([
      { costUsd: 0.1, tokens: 100 },
      { costUsd: 0.2, tokens: 1000 },
    ]);
    expect((await runPlan(project, "--max-tokens", "1100")).exits(3).json.reason).toContain(
      "1100 tokens",
    );
    expect((await runPlan(project, "--max-cost", "1")).exits(0).json).toMatchObject({
      costUsd: 0.5,
      tokens: 2100,
    });
  });

  test("is up to date while an agent that spent in a burst is silent", { tags: "slow" }, async ({
    project,
  }) => {
    const spends = (id) =>
      prints({ type: "assistant", message: { id, content: [], usage: { input_tokens: 100 } } });
    project.create(
      inOrder(writes("a")),
      configured({ agent: "main", agents: { main: scriptedCli(project, "main") } }),
    );
    project.agent(
      `${spends("one")}; ${spends("two")}; wait_for seen; ${WRITE}; ${succeeds(0.1, 300)}`,
    );
    const run = runPlan(project);

    const isCounted = async () =>
      (await project.proctor("status", "--json")).stdout.match(/"tokens": ?200\b/);
    await until(isCounted, 1000);
    project.raise("seen");

    expect((await run).exits(0).json).toMatchObject({ tokens: 300, steps: [{ attempts: 1 }] });
  });

  test("past an agent's own cap goes to its fallback, whose unknown cost is shown as such", async ({
    project,
  }) => {
    const agents = {
      main: scriptedCli(project, "main", { "max-tokens": 500, fallback: "plain" }),
      plain: { command: project.agentCommand },
    };
    project.create(inOrder(writes("a"), writes("b")), configured({ agent: "main", agents }));
    project.agent(`${WRITE}; ${succeeds(0.25, 500)}`);

    const run = (await runPlan(project)).exits(0);

    expect(run.stderr).toContain("b started, with plain");
    expect(run.json).toMatchObject({
      costUsd: 0.25,
      unpricedAttempts: 1,
      steps: [{ costUsd: 0.25 }, { costUsd: null }],
    });
    expect(run.stderr).toContain("($0.25, 500 tokens, and 1 attempt of unknown cost)");
  });

  test("that nobody reports is unknown, and caps on it are said to be unenforceable", async ({
    project,
  }) => {
    project.create(inOrder(writes("a")));
    project.agent(WRITE);

    const run = (
      await project.run("--max-cost", "1", "--max-tokens", "1", "--fanout", "native")
    ).exits(0);

    expect(run.json).toMatchObject({ costUsd: null, tokens: null });
    expect(run.stderr).toContain("(cost unknown)");
    expect(run.json.warnings).toEqual([
      expect.stringContaining("max-tokens cannot be enforced for command"),
      expect.stringContaining("command has no subagents"),
      expect.stringContaining("max-cost cannot be enforced for command"),
    ]);
  });
});
