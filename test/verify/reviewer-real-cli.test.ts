// @module-tag slow
import { expect } from "vitest";
import { configured } from "../limits/support.ts";
import { inOrder, WRITE, writes } from "../support/project.ts";
import { setUpCli, test } from "../support/real-clis.ts";

test("Claude Code's silence as a reviewer is not consent, and costs the step no attempt", async ({
  project,
  model,
}) => {
  const { settings, env } = setUpCli("claude", model, project.env.HOME);
  project.create(inOrder(writes("a")), configured({ agents: { claude: settings } }));
  project.agent(WRITE);
  Object.assign(project.env, env);
  const run = () => project.run("--reviewer", "claude", "--attempts", "1");

  model.replies(() => ({ say: "Let me think about it." }));
  const silent = (await run()).exits(3);

  expect(silent.json.reason).toContain("twice ended without a verdict");
  expect([silent.json.tip, model.turns.length]).toEqual([project.base, 2]);

  const verdict = '```proctor-report\n{"approved": true}\n```';
  model.replies(({ prompt }) => ({ say: prompt.includes("Silence is not") ? verdict : "Fine." }));
  expect((await run()).exits(0).step("a")).toMatchObject({ state: "completed", attempts: 1 });
  expect(project.starts()).toEqual(["a"]);
});

test.for(["claude", "codex", "opencode", "gemini"])(
  "%s reviews the whole branch, and its finding is fixed",
  async (name, { project, model }) => {
    const { settings, env } = setUpCli(name, model, project.env.HOME);
    project.create(inOrder(writes("a")), configured({ agents: { [name]: settings } }));
    project.agent(WRITE);
    Object.assign(project.env, env);
    model.replies(({ prompt }) => {
      const isFirst = prompt.includes("the whole branch") && !prompt.includes("Earlier findings");
      const verdict = isFirst ? { findings: [{ title: "Greet", text: "No greeting." }] } : {};
      return { say: `\`\`\`proctor-report\n${JSON.stringify(verdict)}\n\`\`\`` };
    });

    const run = (await project.run("--reviewer", name, "--review-rounds", "1")).exits(0);

    expect(run.json.branchReview).toMatchObject({
      tip: run.json.tip,
      readings: 2,
      findings: [{ title: "Greet", step: "review-1", outcome: "landed" }],
    });
    expect(run.json.tokens).toBeGreaterThan(run.step("a").tokens + run.step("review-1").tokens);
  },
);
