/** @module-tag slow */
import path from "node:path";
import { expect } from "vitest";
import { runPlan } from "../../src/library/index.ts";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";

const PLAN =
  inOrder(writes("first")) + sideBySide(writes("left"), writes("middle"), writes("right"));

test("--only and --until run a part, and the next start runs the rest", async ({ project }) => {
  project.create(PLAN);
  project.agent(WRITE);
  const unknown = (await project.run("--only", "midle")).exits(2);
  expect(unknown.stderr).toContain('no step "midle"; try middle.');
  (await project.run("--only", "left", "--until", "left")).exits(2);
  expect(project.git("branch", "--list", "proctor/*")).toBe("");

  // The final check cannot pass until a step that is left out has landed.
  const only = await project.run(
    "--only",
    "middle",
    "--wait",
    "--final-check",
    "test -f right.txt",
  );
  expect(only.exits(3).json.reason).toBe(
    "The run stopped as --only middle asked, and 2 steps are left: left, right.",
  );
  expect(only.stderr).toMatch(/^ {2}proctor run plan.md (?!.*(--only|middle)).*# carry on/m);
  (await project.run("--until=middle")).exits(3);
  expect(project.starts()).toEqual(["first", "middle", "left"]);
  (await project.run("--only", "right")).exits(0);
});

test("what a part of the plan landed is swept", async ({ project }) => {
  project.create(inOrder(writes("a"), item("b", "accept: test -f b.txt"), writes("c")));
  project.agent(
    `${WRITE}; [ $STEP$TRY = b1 ] && rm a.txt; [ $STEP$TRY = b2 ] && echo > a.txt; true`,
  );
  (await project.run("--until", "b")).exits(3);
  expect(project.starts()).toEqual(["a", "b", "b"]);
});

test("the library takes `only`", async ({ project }) => {
  project.create(PLAN, { "proctor.toml": `agent-cmd = "${project.agentCommand}"\n` });
  project.agent(WRITE);
  const options = { cwd: project.repo, env: project.env, only: "right" };
  const { state } = await runPlan(path.join(project.repo, "plan.md"), options);
  expect([state, project.starts()]).toEqual(["input-required", ["first", "right"]]);
});
