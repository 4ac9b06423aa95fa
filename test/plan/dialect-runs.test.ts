// @module-tag slow
import { expect } from "vitest";
import { test, WRITE } from "../support/project.ts";
import { SAMPLES } from "./samples.ts";
import { ids } from "./support.ts";

test.for(SAMPLES)(
  "a plan in $dialect runs to its end, and its agents are briefed",
  async ({ text }, { project }) => {
    project.create(text);
    project.agent(WRITE);
    const result = (await project.run()).exits(0);
    const [, print, ship] = ids(text);
    expect(result.states).toEqual(["skipped", "completed", "completed"]);
    expect(project.onBranch(`${ship}.txt`)).toBe("1");
    expect(project.prompt(print)).toContain("One dish a line.");
    expect(project.prompt(print)).toContain("Keep prices in cents.");
  },
);

test("`plan` says how it read the file, and --dialect overrules it", async ({ project }) => {
  project.write({ "plan.md": "## Phase 1\n\n1. Parse\n2. Print\n" });
  const plan = (...flags) => project.proctor("plan", "plan.md", ...flags);
  expect((await plan()).exits(0).stdout).toMatch(
    /1 step, 1 to run \(claude-plan dialect\).*--dialect native/s,
  );
  expect((await plan("--dialect", "native")).exits(0).stdout).toContain(
    "2 steps, 2 to run (native dialect)",
  );
  expect((await plan("--dialect", "ralph")).exits(2).stderr).toContain("ralph-checklist");
});
