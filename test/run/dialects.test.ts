import path from "node:path";
import { expect } from "vitest";
import { test, WRITE } from "../support/project.ts";

const task = (id, keys = {}) =>
  `- Build ${id}\n  \`\`\`ralph-task\n  ${JSON.stringify({ id, ...keys })}\n  \`\`\`\n`;
const plan = (...tasks) => `## Work\n\n${tasks.join("")}`;
const agents = (...names) =>
  names.map((name) => `[agents.${name}]\ncommand = "echo ${name} > $PROCTOR_STEP.txt"\n`).join("");

test("providers and differentFrom choose each step's agent, whichever step starts first", async ({
  project,
}) => {
  project.create(
    plan(
      task("review", { differentFrom: ["code"] }),
      task("code", { providers: ["one"] }),
      task("docs", { providers: ["absent", "two"] }),
    ),
    {
      "proctor.toml": `agent = "one"\n${agents("one", "two")}`,
    },
  );
  (await project.proctor("run", "plan.md")).exits(0);
  expect(["review", "code", "docs"].map((id) => project.onBranch(`${id}.txt`))).toEqual([
    "two",
    "one",
    "two",
  ]);
});

test("a restriction that cannot be met is refused before any agent starts", async ({ project }) => {
  project.create(plan(task("code"), task("review", { differentFrom: ["code"] })));
  expect((await project.run()).exits(2).stderr).toMatch(/plan\.md:3: .*must have different agents/);
  project.write({ "plan.md": plan(task("code", { providers: ["codex"] })) });
  expect((await project.run()).exits(2).stderr).toMatch(/plan\.md:3: This step is for codex alone/);
  expect(project.starts()).toEqual([]);
});

test("run takes --dialect, says what it read, and names the documents beside the plan", {
  tags: "slow",
}, async ({ project }) => {
  project.create("# Tasks\n\n- [ ] T001 One\n- [ ] Two\n", {
    "spec.md": "What",
    "notes.md": "Other",
  });
  project.write({ "design.md": "How" });
  project.agent(WRITE);
  const run = (await project.run("--dialect", "native")).exits(0);
  expect(run.stderr).toContain("2 steps (native)");
  const prompt = project.prompt(run.json.steps[0].id);
  expect(prompt).toContain(`- ${path.join(project.repo, "design.md")}\n- spec.md\n`);
  expect(prompt).not.toContain("notes.md");
  expect((await project.run("--dialect", "nope")).exits(2).stderr).toMatch(
    /--dialect must be native, spec-kit/,
  );
});
