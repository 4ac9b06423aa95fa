import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { inOrder, PROCTOR, test, until, WRITE, writes } from "../support/project.ts";

async function connect(project) {
  const client = new Client({ name: "test", version: "1" });
  const args = [PROCTOR, "mcp", "--repo", project.repo, "--agent-cmd", project.agentCommand];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: project.env, cwd: "/" }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { isError, content, structuredContent } = await client.callTool({
      name,
      arguments: input,
    });
    return isError ? { error: content[0].text } : structuredContent;
  };
  return { client, call };
}

test("the official client validates, starts, follows, answers and cancels, and can approve nothing", async ({
  project,
}) => {
  project.create(inOrder(writes("asks"), `${writes("gated")} [approval]`));
  project.write({ "proctor.toml": "pr = true\n" }); // With no remote, a run that heeded this would not start.
  project.agent(`if [ $TRY = 1 ]; then report '{"question":"Which colour?"}'; else ${WRITE}; fi`);
  const { client, call } = await connect(project);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join(" ")).toBe(
    "validate_plan start_run list_runs run_status step_log answer_question cancel_run",
  );

  expect(await call("validate_plan", { plan: "plan.md" })).toMatchObject({
    dialect: "native",
    stepCount: 2,
  });
  expect((await call("validate_plan", { text: "- Do `acept: true`" })).error).toMatch(/^plan:1: /);
  expect((await call("validate_plan", { plan: "../home/.gitconfig" })).error).toMatch(
    /must be a file in/,
  );
  expect((await call("start_run", { plan: "plan.md", check: "true" })).error).toMatch(/check/);
  expect((await call("start_run", { plan: "missing.md" })).error).toMatch(/does not exist/);

  expect((await call("start_run", { plan: "plan.md" })).state).toBe("running");
  try {
    const [{ reason, question }] = (await call("run_status", { waitSeconds: 50 })).steps;
    expect(reason).toContain("Which colour?");
    expect(await call("answer_question", { step: "asks", text: "Teal", question })).toEqual({
      result: "Answered asks.",
    });
    expect((await call("run_status", { waitSeconds: 50 })).counts).toEqual({
      completed: 1,
      "input-required": 1,
    });
    expect(await call("step_log", { step: "asks" })).toMatchObject({
      attempt: 2,
      prompt: expect.stringContaining("Teal"),
      measured: [{ check: "test -f asks.txt", passed: true }],
    });

    await call("answer_question", { step: "gated", text: "Approved" });
    expect((await call("run_status")).steps[1].state).toBe("input-required");
  } finally {
    expect((await call("cancel_run")).result).toMatch(/Canceled/);
  }
  await until(async () => (await call("list_runs")).runs[0].state === "canceled");
  expect(project.starts()).toEqual(["asks", "asks"]);
});
