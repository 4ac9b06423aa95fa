import { stringify } from "smol-toml";
import { expect } from "vitest";
import { TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { inOrder, writes } from "../support/project.ts";
import { setUpCli, test } from "../support/real-clis.ts";
import { edit, heard, scriptedSettings } from "./acp-support.ts";

test("Gemini CLI lands a step over ACP, past a reviewer that may only read", {
  tags: "slow",
}, async ({ project, model }) => {
  const { settings, env } = setUpCli("gemini", model, project.env.HOME);
  const asks = [{ kind: "read" }, { kind: "execute" }, edit("a.txt")].map((ask) => ({ ask }));
  const agents = {
    gem: { ...settings, kind: "acp", args: ["--acp"] },
    critic: scriptedSettings(project, asks),
  };
  project.create(inOrder(writes("a")), {
    "proctor.toml": stringify({ agent: "gem", reviewer: "critic", agents }),
  });
  model.replies(({ results }) =>
    results.length === 0 ? { run: "echo built | tee a.txt" } : { say: "Built it." },
  );

  const run = (await project.start(["run", "plan.md", "--json", "--max-cost", "5"], { env })).exits(
    0,
  );

  expect(run.step("a")).toMatchObject({ state: "completed", grade: "checked", attempts: 1 });
  expect(project.onBranch("a.txt")).toBe("built");
  expect(run.json).toMatchObject({ costUsd: null, tokens: 2 * TOKENS_PER_REPLY });
  expect(run.stderr).toContain("max-cost can be enforced for gem only if it reports its cost");
  expect(heard(project)).toEqual(["allow_once", "reject_once", "reject_once"]);
});

test("an agent that drafts may write the draft and nothing else", async ({ project }) => {
  const asks = [edit("PROCTOR_DRAFT.md"), edit("plan.md"), { kind: "execute" }].map((ask) => ({
    ask,
  }));
  const mine = scriptedSettings(project, [
    ...asks,
    { write: ["PROCTOR_DRAFT.md", inOrder(writes("a"))] },
  ]);
  project.create("", { "proctor.toml": stringify({ agents: { mine } }) });
  (await project.proctor("draft", "Build a")).exits(0);
  expect(heard(project)).toEqual(["allow_once", "reject_once", "reject_once"]);
});

test("doctor greets ACP agents, and opens no session", async ({ project }) => {
  const agents = {
    good: scriptedSettings(project, []),
    bad: { kind: "acp", command: "echo No such flag; exit 2" },
  };
  project.create("", { "proctor.toml": stringify({ agents }) });
  const { stdout } = await project.proctor("doctor");
  expect(stdout).toMatch(/good \(the default\): scripted 1\.2, over ACP/);
  expect(stdout).toMatch(/bad: .*does not speak ACP.*No such flag/s);
  expect(project.note("heard")).toBeNull();
});
