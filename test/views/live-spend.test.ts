/** @module-tag slow */
// What a real agent CLI spends shows on the dashboard while its attempt is still running.
import { stringify } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { serve } from "../serve/support.ts";
import { deferred } from "../support/async.ts";
import { TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { inOrder, until, writes } from "../support/project.ts";
import { setUpCli, test } from "../support/real-clis.ts";
import { openPage } from "./browser-support.ts";

const figureIn = (text, pattern) => Number(pattern.exec(text)?.[1].replaceAll(",", "") ?? 0);

// Claude Code gives its cost only at the end. Codex and Gemini CLI give no figure until then.
test.for([
  ["claude", ["tokens"]],
  ["opencode", ["tokens", "dollars"]],
])(
  "%s's spend rises on the page during an attempt",
  async ([name, live], { project, model, skip }) => {
    const { settings, env } = setUpCli(name, model, project.env.HOME);
    project.create(inOrder(writes("a")), {
      "proctor.toml": stringify({ agents: { [name]: settings } }),
    });
    // The model holds back each reply after the first, until the page has shown the one before.
    const holds = [deferred(), deferred()];
    model.replies(async ({ results: { length } }) => {
      await holds[length - 1]?.promise;
      return length < 2 ? { run: `echo ${length} | tee a.txt` } : { say: "Built it." };
    });
    const { page, visit, sees, region } = await openPage({ skip, onTestFinished }, project);
    await visit(await serve(project), "");
    const run = project.start(["run", "plan.md", "--json", "--agent", name], { env });
    await page.getByRole("link", { name: "repo / plan.md" }).click();
    await region("Plan").waitFor();

    async function shown() {
      const text = await region("Cost").innerText();
      return { tokens: figureIn(text, /([\d,]+) tokens/), dollars: figureIn(text, /\$([\d.]+)/) };
    }
    let before = { tokens: 0, dollars: 0 };
    for (const hold of holds) {
      await until(async () => (await shown()).tokens > before.tokens, 100);
      const now = await shown();
      for (const figure of live) expect(now[figure], figure).toBeGreaterThan(before[figure]);
      expect((await project.status()).step("a")).toMatchObject({
        state: "working",
        attempts: 1,
        tokens: now.tokens,
      });
      before = now;
      hold.resolve();
    }

    const { tokens, costUsd } = (await run).exits(0).json;
    expect(tokens).toBe(3 * TOKENS_PER_REPLY);
    await sees(`${tokens.toLocaleString("en-US")} tokens`, region("Cost"));
    expect((await shown()).dollars).toBeCloseTo(costUsd, 2);
  },
);
