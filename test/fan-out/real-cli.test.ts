// @module-tag slow
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { createAgent } from "../../src/agents/registry.ts";
import { work } from "../agents/job.ts";
import { configured } from "../limits/support.ts";
import { TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { sideBySide, writes } from "../support/project.ts";
import { setUpCli, test } from "../support/real-clis.ts";

test("Claude Code gives each step to a subagent of its own", async ({ project, model }) => {
  const { settings, env } = setUpCli("claude", model, project.env.HOME);
  project.create(
    sideBySide(writes("a"), writes("b")),
    configured({ agents: { claude: settings } }),
  );
  const bothAtOnce = `until test -e ../*-a/a.txt -a -e ../*-b/b.txt; do sleep 0.05; done`;
  model.replies(({ prompt, results }) => {
    const [, own, name] = /Work in (\S+) on (\w+)/.exec(prompt) ?? [];
    if (own && results.length > 0) return { say: "Done." };
    if (own) return { run: `cd ${own} && grep "Your step" ${own}.md > ${name}.txt; ${bothAtOnce}` };
    const [, step, worktree] =
      [...prompt.matchAll(/- (\w+)\n {2}- worktree: (.*)/g)][results.length] ?? [];
    if (!step) return { say: "They are at work." };
    return {
      tool: "Agent",
      input: { description: step, prompt: `Work in ${worktree} on ${step}` },
    };
  });

  const flags = ["--json", "--agent", "claude", "--fanout", "native"];
  const run = (await project.start(["run", "plan.md", ...flags], { env })).exits(0);

  const landed = {
    state: "completed",
    grade: "checked",
    attempts: 1,
    costUsd: expect.closeTo(run.json.costUsd / 2, 6),
  };
  expect(run.json).toMatchObject({ steps: [landed, landed], warnings: [] });
  expect(project.onBranch("a.txt")).toBe("# Your step: Build a");
  expect(project.onBranch("b.txt")).toBe("# Your step: Build b");
  expect(run.json.tokens).toBe(model.turns.length * TOKENS_PER_REPLY);
});

// The mock model drops tools that come in a namespace. test/agents/plan.test.ts checks the other
// CLIs.
test("Codex offers the model its subagents", async ({ project, model }) => {
  let tools = [];
  const provider = http.createServer(async (request, response) => {
    if (request.method === "POST") ({ tools } = await json(request));
    response.writeHead(400).end();
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${provider.address().port}`;
  const { settings, env } = setUpCli("codex", { url, proxyUrl: model.proxyUrl }, project.env.HOME);
  project.create("");
  const codex = createAgent("codex", settings, project.env);

  await work(project, codex, { env }).finally(() => provider.close());

  expect(tools.flatMap((tool) => tool.tools ?? tool).map(({ name }) => name)).toContain(
    "spawn_agent",
  );
  expect(codex.capabilities.subagents).not.toBeNull();
});
