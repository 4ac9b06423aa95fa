import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { test } from "../support/project.ts";

const read = (project, name) => fs.readFileSync(path.join(project.repo, name), "utf8");

test("init writes a plan that can be run, at the root, and says what it found", async ({
  project,
}) => {
  project.git("init", "--quiet");
  project.commit({ "package.json": '{"scripts": {"test": "true"}}', "src/a.js": "" });
  project.link("/bin/sh", "codex");
  const cwd = path.join(project.repo, "src");

  const { stdout } = (await project.start(["init"], { cwd })).exits(0);
  expect(stdout).toContain("Wrote ../proctor.toml");
  expect(stdout).toContain("Agent: codex\nTests: npm test");
  expect(stdout).toContain("run ../plan.md");
  const plan = (await project.start(["plan", "../plan.md", "--strict", "--json"], { cwd })).exits(
    0,
  ).json;
  expect(plan.steps.map(({ after }) => after)).toEqual([[], [], ["layout", "testing"]]);
  expect(plan.warnings).toEqual([]);
});

test("proctor.toml is valid as written, and with any or all of its examples in use", async ({
  project,
}) => {
  project.git("init", "--quiet");
  expect((await project.proctor("init")).exits(0).stdout).toMatch(
    /No coding agent[\s\S]*git commit/,
  );
  const written = read(project, "proctor.toml");
  const examples = written.match(/^# [\w.-]+ = .*$/gm);
  expect(examples.length).toBeGreaterThan(10);
  for (const chosen of [[], examples, ...examples.map((example) => [example])]) {
    const lines = written.split("\n").map((line) => (chosen.includes(line) ? line.slice(1) : line));
    project.write({ "proctor.toml": lines.join("\n") });
    expect(() => loadSettings(project.repo)).not.toThrow();
  }
});

test("init overwrites nothing", async ({ project }) => {
  project.create("- Mine\n", { "proctor.toml": 'check = "make mine"\n' });
  expect((await project.proctor("init")).exits(0).stdout).toMatch(
    /Left proctor.toml.*\nLeft plan.md[\s\S]*make mine/,
  );
  expect(project.git("status", "--porcelain")).toBe("");
});

test("init outside a repository says how to make one", async ({ project }) => {
  expect((await project.proctor("init")).exits(2).stderr).toContain("git init");
  expect(fs.readdirSync(project.repo)).toEqual([]);
});
