// @module-tag slow
import { expect } from "vitest";
import { REFUSALS, TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { inOrder, writes } from "../support/project.ts";
import { REAL_CLIS, setUpCli, test } from "../support/real-clis.ts";
import { attemptsOf, configured } from "./support.ts";

test("Claude Code at its usage limit stops the run, with its work kept", async ({
  project,
  model,
}) => {
  const { settings, env } = setUpCli("claude", model, project.env.HOME);
  project.create(
    inOrder(writes("a")),
    configured({ agent: "claude", agents: { claude: settings } }),
  );
  const command = ["run", "plan.md", "--json", "--attempts", "1", "--limit-wait", "1s"];

  model.replies(({ results }) =>
    results.length === 0 ? { run: "echo half > half.txt" } : REFUSALS["usage-limit"],
  );
  const limited = (await project.start(command, { env })).exits(3);

  expect(limited.json.reason).toMatch(/reached a usage limit.*claude cannot be tried again/);
  expect(limited.step("a")).toMatchObject({ state: "pending", tokens: TOKENS_PER_REPLY });
  const [attempt] = await attemptsOf(project, "a");
  expect(attempt).toMatchObject({ outcome: "dropped", diff: expect.stringContaining("+half") });
});

test.for(REAL_CLIS)(
  "%s with a model that does not exist stops the run in its own words",
  async (name, { project, model }) => {
    const { settings, env } = setUpCli(name, model, project.env.HOME);
    project.create(inOrder(writes("a")), configured({ agent: name, agents: { [name]: settings } }));
    model.replies(() => ({
      error: { message: "No such model", type: "not_found_error" },
      status: 404,
    }));

    const command = ["run", "plan.md", "--json", "--attempts", "1", "--limit-wait", "1s"];
    const run = (await project.start(command, { env })).exits(3);

    expect(run.json.reason).toMatch(new RegExp(`${name} cannot work.*answered.*model`, "i"));
    expect(run.states).toEqual(["pending"]);
  },
);

test.for(["claude", "gemini"])("%s says which model answered", async (name, { project, model }) => {
  const { settings, env } = setUpCli(name, model, project.env.HOME);
  project.create(inOrder(writes("a")), configured({ agent: name, agents: { [name]: settings } }));
  model.replies(({ results }) =>
    results.length === 0 ? { run: "date > a.txt" } : { say: "Done." },
  );

  const run = (await project.start(["run", "plan.md", "--json"], { env })).exits(0);

  expect(run.json).toMatchObject({ models: [settings.model], warnings: [] });
});
