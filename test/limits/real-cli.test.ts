import { expect } from "vitest";
import { REFUSALS, TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { inOrder, writes } from "../support/project.ts";
import { MAY_INSTALL, setUpCli, test } from "../support/real-clis.ts";
import { configured } from "./support.ts";

test(
  "Claude Code at its usage limit stops the run, which resumes with its work",
  MAY_INSTALL,
  async ({ project, model }) => {
    const { settings, env } = setUpCli("claude", model, project.env.HOME);
    project.create(inOrder(writes("a")), configured({ agent: "claude", agents: { claude: settings } }));
    const run = () => project.start(["run", "plan.md", "--json", "--attempts", "1", "--limit-wait", "1s"], { env });

    model.replies(({ results }) => (results.length === 0 ? { run: "echo half > half.txt" } : REFUSALS["usage-limit"]));
    const limited = (await run()).exits(3);

    expect(limited.json.reason).toMatch(/reached a usage limit.*claude cannot be tried again/);
    expect(limited.step("a")).toMatchObject({ state: "pending", tokens: TOKENS_PER_REPLY });

    model.replies(({ results }) =>
      results.length === 0 ? { run: "cp half.txt a.txt" } : { say: "No 429 this time." },
    );

    expect((await run()).exits(0).json.tokens).toBe(3 * TOKENS_PER_REPLY);
    expect(project.onBranch("a.txt")).toBe("half");
  },
);
