import { describe, expect } from "vitest";
import { prints } from "../agents/job.ts";
import {
  attemptsOf,
  configured,
  refused,
  runPlan,
  scriptedCli,
  succeeds,
} from "../limits/support.ts";
import { inOrder, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

/** An agent that runs `lead` when it is given several steps, and `alone` when it is given one. */
const agent = (lead, alone = WRITE) => `
  if [ -n "$PROCTOR_STEPS" ]; then
    printf '%s\\n' "$PROCTOR_STEPS" >> "$NOTES/leads"
    ${lead}
  else
    ${alone}
  fi`;
const leads = (project) =>
  project
    .note("leads")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).map(({ step }) => step));
const native = (agents, settings = {}) =>
  configured({ agent: "lead", fanout: "native", agents, ...settings });
const landedFiles = (project) =>
  project.git("diff", "--name-only", "main", "proctor/plan").split("\n");

describe.concurrent("native fan-out", () => {
  test("judges each step alone, lands no stray, and gives failures to ordinary workers", async ({
    project,
  }) => {
    const plan =
      sideBySide(writes("good"), writes("bad"), writes("vague")) + inOrder(writes("later"));
    project.create(plan, native({ lead: { command: project.agentCommand, subagents: true } }));
    project.agent(
      agent(
        `cp ./*-good.md "$NOTES/brief"
        (cd ./*-good; echo led > good.txt)
        (cd ./*-bad; echo wrong > wrong.txt)
        for worktree in ./*-vague; do echo '{"question": "Which one?"}' > "$worktree.report.json"; done
        echo stray > bad.txt; mkdir empty
        report '{"cost_usd": 0.9}'`,
        `rm wrong.txt; ${WRITE}; report '{"cost_usd": 0.05}'`,
      ),
    );

    const run = (await runPlan(project, "--attempts", "1")).exits(3);

    expect(leads(project).map((steps) => steps.sort())).toEqual([["bad", "good", "vague"]]);
    expect(project.note("brief")).toContain("Your step: Build good");
    expect(run.json.steps).toMatchObject([
      { state: "completed", grade: "checked", attempts: 1, costUsd: 0.3 },
      { state: "completed", grade: "checked", attempts: 2, costUsd: 0.35 },
      { state: "input-required", reason: expect.stringContaining("Which one?"), costUsd: 0.3 },
      { state: "pending", attempts: 0 },
    ]);
    expect(run.json.costUsd).toBe(0.95);
    expect(project.prompt("bad", 2)).toMatch(/last try was refused.*test -f bad\.txt/);
    expect(landedFiles(project)).toEqual(["bad.txt", "good.txt"]);
    expect(project.onBranch("bad.txt")).toBe("2");
    expect(run.json.warnings).toEqual([
      expect.stringMatching(/wrote outside their worktrees\. Discarded: bad\.txt$/),
    ]);
  });

  test("goes on when one member is canceled and one corrected, and counts each token once", {
    tags: "slow",
  }, async ({ project }) => {
    project.create(
      sideBySide(writes("a"), writes("b"), writes("c")),
      native({ lead: scriptedCli(project, "lead") }),
    );
    project.agent(
      agent(
        `for step in a b c; do (cd ./*-$step; echo led > $step.txt); done
        ${prints({ type: "assistant", message: { id: "1", content: [], usage: { input_tokens: 300 } } })}
        raise leading; wait_for finish
        ${succeeds(0.5, 1000)}`,
        `${WRITE}; ${succeeds(0.1, 7)}`,
      ),
    );

    const running = runPlan(project);
    await project.raised("leading");
    expect((await project.status()).states).toEqual(["working", "working", "working"]);
    (await project.proctor("cancel", "--step", "a")).exits(0);
    (await project.proctor("tell", "--step", "b", "Use tabs.")).exits(0);
    await until(() => running.output.stderr.includes("b landed"));
    project.raise("finish");
    const run = (await running).exits(130);

    expect(run.json.steps).toMatchObject([
      { state: "canceled", tokens: 100 },
      { state: "completed", tokens: 107, attempts: 2 },
      { state: "completed", tokens: 800, attempts: 1 },
    ]);
    expect(run.json).toMatchObject({ tokens: 1007, costUsd: 0.6 });
    expect(project.prompt("b", 2)).toContain("Use tabs.");
    expect(landedFiles(project)).toEqual(["b.txt", "c.txt"]);
    expect([project.onBranch("b.txt"), project.onBranch("c.txt")]).toEqual(["2", "led"]);
  });

  test("survives a member that is canceled while another's worktree is being set up", {
    tags: "slow",
  }, async ({ project }) => {
    const setup = `case $PWD in */work/*-b) touch "$NOTES/slow"; until test -e "$NOTES/go"; do sleep 0.05; done;; esac`;
    const agents = { lead: { command: project.agentCommand, subagents: true } };
    project.create(sideBySide(writes("a"), writes("b")), native(agents, { setup }));
    project.agent(agent("cd ./*-b; echo led > b.txt"));

    const running = runPlan(project);
    await project.raised("slow");
    (await project.proctor("cancel", "--step", "a")).exits(0);
    await until(() => running.output.stderr.includes("a was canceled"));
    project.raise("go");

    expect((await running).exits(130).step("b")).toMatchObject({ state: "completed", attempts: 1 });
    expect(leads(project)).toEqual([["b"]]);
  });

  test.for([
    {
      mishap: "meets a usage limit",
      ending: refused(429, "Try again in 1h"),
      outcome: "dropped",
      next: "spare",
    },
    { mishap: "crashes", ending: "exit 1", outcome: "refused", next: "lead" },
  ])(
    "keeps each member's work and attempts when the lead $mishap",
    { tags: "slow" },
    async ({ ending, outcome, next }, { project }) => {
      const agents = {
        lead: scriptedCli(project, "lead"),
        spare: { command: project.agentCommand },
      };
      project.create(sideBySide(writes("a"), writes("b")), native(agents, { fallback: "spare" }));
      project.agent(
        agent(
          `for step in a b; do (cd ./*-$step; echo led > half-$step); done; ${ending}`,
          'mv half-$STEP "$STEP.txt"',
        ),
      );

      (await runPlan(project, "--attempts", "1")).exits(0);

      expect(await attemptsOf(project, "a")).toMatchObject([
        { agent: "lead", outcome },
        { agent: next, outcome: "landed" },
      ]);
      expect([project.onBranch("a.txt"), project.onBranch("b.txt")]).toEqual(["led", "led"]);
    },
  );
});

test("warns of the CLIs whose figures leave out their subagents", async ({ project }) => {
  const kinds = ["claude", "codex", "opencode", "gemini"];
  const agents = Object.fromEntries(
    kinds.map((kind) => [kind, scriptedCli(project, kind, { kind })]),
  );
  project.create(
    inOrder(writes("a")),
    native(agents, { agent: "claude", fallback: kinds, "max-time": "1ms" }),
  );

  expect((await runPlan(project)).exits(3).json.warnings).toEqual([
    expect.stringMatching(/^codex does not report what its subagents spend/),
    expect.stringMatching(/^opencode does not report what its subagents spend/),
  ]);
});
