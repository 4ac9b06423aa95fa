import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { createAgent } from "../../src/agents/registry.ts";
import { processTable } from "../../src/process/table.ts";
import { quote } from "../../src/text/shell.ts";
import { REFUSALS, TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { test as projectTest, until } from "../support/project.ts";
import { test as modelTest, REAL_CLIS, setUpCli } from "../support/real-clis.ts";
import { example, remote } from "./a2a-support.ts";
import { scripted } from "./acp-support.ts";
import { fenced, work } from "./job.ts";

/**
 * The tests that every kind of agent must pass. `test` gives `makeAgent(behaviour)`, which makes an
 * agent that runs the shell command `run` and then gives `report`, or else `fails` with those
 * words, and which can tell what `prompt()` reached it.
 */
function agentContract(name, test) {
  describe(name, { tags: REAL_CLIS.includes(name) ? "slow" : [] }, () => {
    test("gets a long prompt whole, works in its folder, and reports", { tags: "slow" }, async ({
      project,
      makeAgent,
    }) => {
      project.create("");
      const prompt = `Use @scope/package, "$HOME" and \`ü\`.\n${"Keep this line in mind.\n".repeat(6000)}The end.`;
      const report = { question: "Which ```fence```?", files_changed: ["made.txt"] };
      const run = `echo "$PROCTOR_STEP" > made.txt; printf '%s: rate limit exceeded\\n' 429`;
      const {
        agent,
        env,
        prompted,
        tokens,
        priced = agent.capabilities.reportsCost,
      } = makeAgent({ run, report });

      const done = await work(project, agent, { prompt, env: { ...env, PWD: project.dir } });

      expect(done.failure).toBeNull();
      expect(prompted().includes(prompt)).toBe(true);
      expect(fs.readFileSync(path.join(project.repo, "made.txt"), "utf8")).toBe("a\n");
      expect(project.git("status", "--porcelain")).toBe("?? made.txt");
      expect(done.report).toMatchObject(report);
      expect(String(done.output)).toContain("429: rate limit exceeded");
      expect(String(done.output)).not.toContain('{"type"');
      expect(done.usage).toEqual({ tokens, costUsd: priced ? expect.any(Number) : null });
      expect(agent.capabilities.reportsTokens).toBeOneOf([tokens !== null, null]);
    });

    test("gives a failure as a value, in its own words, with no usage made up", async ({
      project,
      makeAgent,
    }) => {
      project.create("");
      const { agent, env } = makeAgent({ fails: "The request is malformed." });
      expect(await work(project, agent, { env })).toMatchObject({
        failure: { kind: "crashed", message: expect.stringContaining("The request is malformed.") },
        usage: { tokens: null, costUsd: null },
      });
    });

    test("leaves nothing running once it is canceled", async ({ project, makeAgent }) => {
      project.create("");
      const {
        agent,
        env,
        folder = () => project.repo,
      } = makeAgent({ run: "touch started; sleep 600" });
      // Marks nest, and this one finds the agent's processes from outside any sandbox.
      const owner = path.basename(project.dir);
      const alive = () =>
        processTable.list(true).filter(({ marks }) => marks.some((mark) => mark.owner === owner));
      const cancel = new AbortController();

      const working = work(project, agent, {
        env: { ...env, PROCTOR_MARK_0123456789ABCDEF: owner },
        signal: cancel.signal,
      });
      await until(() => fs.existsSync(path.join(folder(), "started")));
      expect(alive()).not.toEqual([]);
      cancel.abort();
      await working;

      expect(alive()).toEqual([]);
    });
  });
}

agentContract(
  "a command",
  projectTest.extend({
    makeAgent: ({ project }, use) =>
      use(({ run, report, fails }) => {
        const json = quote(JSON.stringify({ ...report, cost_usd: 0.25 }));
        const body = fails
          ? `echo ${quote(fails)}; exit 1`
          : `${run}; echo ${json} > "$PROCTOR_REPORT"`;
        const agent = createAgent(
          "mine",
          { command: `cat > "$NOTES/prompt"; ${body}` },
          project.env,
        );
        return { agent, env: {}, prompted: () => project.note("prompt"), tokens: null };
      }),
  }),
);

agentContract(
  "an ACP agent",
  projectTest.extend({
    makeAgent: ({ project }, use) =>
      use(({ run, report, fails }) => {
        const steps = fails
          ? [{ error: [-32603, fails] }]
          : [
              { run },
              { say: `I have hit my usage limit.\n\n${fenced(report)}` },
              { cost: [0.25, "USD"] },
              { stop: { stopReason: "end_turn", usage: { totalTokens: 900 } } },
            ];
        return {
          agent: scripted(project, steps),
          env: {},
          prompted: () => project.note("prompt"),
          tokens: 900,
          priced: true,
        };
      }),
  }),
);

agentContract(
  "a remote agent",
  projectTest.extend({
    makeAgent: async ({ project }, use) => {
      const endpoint = await example(project, {
        PROCTOR_MARK_0123456789ABCDEF: path.basename(project.dir),
      });
      await use(({ run, report, fails }) => {
        const json = quote(JSON.stringify({ ...report, cost_usd: 0.25 }));
        const body = fails ? `echo ${quote(fails)}; exit 1` : `${run}; report ${json}`;
        project.agent(`printf %s "$PWD" > "$NOTES/folder"; ${body}`);
        return {
          agent: remote(project, { endpoint }),
          env: {},
          prompted: () => project.prompt("a"),
          folder: () => project.note("folder") || project.repo,
          tokens: null,
          priced: true,
        };
      });
    },
  }),
);

for (const name of REAL_CLIS) {
  agentContract(
    name,
    modelTest.extend({
      makeAgent: ({ project, model }, use) =>
        use(({ run, report = {}, fails }) => {
          model.replies(({ results }) => {
            if (fails)
              return { status: 400, error: { ...REFUSALS["api-error"].error, message: fails } };
            return results.length === 0
              ? { run }
              : { say: `I have hit my usage limit.\n\n${fenced(report)}` };
          });
          const { settings, env } = setUpCli(name, model, project.env.HOME);
          const agent = createAgent(name, settings, project.env);
          return {
            agent,
            env,
            prompted: () => model.turns[0].prompt,
            tokens: 2 * TOKENS_PER_REPLY,
          };
        }),
    }),
  );
}
