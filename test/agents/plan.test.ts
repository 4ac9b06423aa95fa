// @module-tag slow
import { stringify } from "smol-toml";
import { expect } from "vitest";
import { sideBySide, writes } from "../support/project.ts";
import { REAL_CLIS, setUpCli, test } from "../support/real-clis.ts";
import { fenced } from "./job.ts";

const BUILD = 'echo built > "$PROCTOR_STEP.txt"; echo "this is $PROCTOR_STEP"';
// Native fan-out relies on these. Codex's is hidden from the mock model: see
// test/fan-out/real-cli.test.ts.
const SUBAGENT_TOOLS = { claude: "Agent", opencode: "task", gemini: "invoke_agent" };

test.for(REAL_CLIS)(
  "%s lands one step of a plan and asks about another",
  async (name, { project, model }) => {
    const { settings, env } = setUpCli(name, model, project.env.HOME);
    project.create(sideBySide(writes("clear"), writes("vague")), {
      "proctor.toml": stringify({ agents: { [name]: settings } }),
    });
    model.replies(({ results: [result] }) => {
      if (result === undefined) return { run: BUILD };
      return {
        say: result.includes("this is vague")
          ? fenced({ question: "Tabs or spaces?" })
          : "Built it.",
      };
    });

    const run = (await project.start(["run", "plan.md", "--json", "--agent", name], { env })).exits(
      3,
    );

    expect(run.step("clear")).toMatchObject({ state: "completed", grade: "checked", attempts: 1 });
    expect(run.step("vague")).toMatchObject({
      state: "input-required",
      reason: expect.stringContaining("Tabs or spaces?"),
    });
    expect(project.git("diff", "--name-only", "main", "proctor/plan")).toBe("clear.txt");
    expect(project.git("status", "--porcelain")).toBe("");
    expect(run.json.costUsd !== null).toBe(["claude", "opencode"].includes(name));
    expect(model.turns[0].prompt).toContain("`proctor-report`");
    if (name !== "codex") expect(model.turns[0].tools).toContain(SUBAGENT_TOOLS[name]);
  },
);
