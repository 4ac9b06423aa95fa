// @module-tag slow
import { expect } from "vitest";
import { prints } from "../agents/job.ts";
import { inOrder, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { attemptsOf, configured, refused, runPlan, scriptedCli, succeeds } from "./support.ts";

const steps = (ids) => sideBySide(...[...ids].map((id) => writes(id)));
const UNTRUSTED = 'echo "$PWD is not trusted (error $$)." >&2; exit 1';
const NO_MODEL = refused(404, "There is no model called opus-9");

test.for(["1", "4"])(
  "with %s jobs, the same words on three steps stop the run, and the next one carries on",
  async (jobs, { project }) => {
    project.create(steps("abcdef"));
    project.agent(`test -e "$NOTES/trusted" || { ${UNTRUSTED}; }; ${WRITE}`);

    const run = (await project.run("--jobs", jobs, "--attempts", "2")).exits(3);

    expect(run.json.reason).toMatch(/cannot work.*is not trusted/);
    expect(run.states).toEqual(Array(6).fill("pending"));
    expect(project.starts().length).toBeLessThanOrEqual(8);
    expect(await attemptsOf(project, "a")).not.toContainEqual(
      expect.objectContaining({ outcome: "refused" }),
    );
    project.raise("trusted");
    (await project.run("--attempts", "1")).exits(0);
  },
);

test("steps that fail alike beside one that works have simply failed", async ({ project }) => {
  project.create(steps("abcd"));
  project.agent(`
    if [ $STEP = d ]; then for id in a b c; do wait_for $id; done; ${WRITE}; exit; fi
    touch "$NOTES/$STEP"; ${UNTRUSTED}`);

  const run = (await project.run("--attempts", "2")).exits(1);

  expect(run.json.steps.map(({ state, attempts }) => [state, attempts])).toEqual([
    ...Array(3).fill(["failed", 2]),
    ["completed", 1],
  ]);
});

test("a fallback takes over from a CLI whose model never answers", async ({ project }) => {
  const agents = { main: scriptedCli(project, "main"), spare: scriptedCli(project, "spare") };
  project.create(
    inOrder(writes("a"), writes("b"), writes("c")),
    configured({ agent: "main", fallback: "spare", agents }),
  );
  project.agent(`if [ $AGENT = main ]; then ${NO_MODEL}; fi; ${WRITE}; ${succeeds()}`);

  const run = (await runPlan(project, "--attempts", "2")).exits(0);

  expect(run.json.steps.map(({ attempts }) => attempts)).toEqual([3, 2, 1]);
  expect(run.json.warnings.join()).toMatch(/main cannot work.*opus-9/);
  expect(project.note("prompt-a-3")).not.toContain("opus-9");
});

test("a reviewer whose model never answers stops the run, and the work waits", async ({
  project,
}) => {
  const agents = { main: scriptedCli(project, "main"), judge: scriptedCli(project, "judge") };
  project.create(inOrder(writes("a")), configured({ agent: "main", reviewer: "judge", agents }));
  project.agent(`if [ $AGENT = judge ]; then ${NO_MODEL}; fi; ${WRITE}; ${succeeds()}`);

  const run = (await runPlan(project)).exits(3);

  expect(run.json.reason).toMatch(/judge cannot be used.*opus-9/);
  expect(run.step("a").attempts).toBe(1);
});

test("every view says which model answered, and that it was not the one asked for", async ({
  project,
}) => {
  const agents = { main: scriptedCli(project, "main", { model: "big-9" }) };
  project.create(inOrder(writes("a")), configured({ agent: "main", agents }));
  const answer = prints({ type: "assistant", message: { model: "small-2", content: [] } });
  project.agent(`${WRITE}; ${answer}; ${succeeds()}`);

  const run = (await runPlan(project)).exits(0);

  const warning = "main was asked for the model big-9, but small-2 answered in a.";
  expect(run.json).toMatchObject({ models: ["small-2"], warnings: [warning] });
  expect(run.step("a").models).toEqual(["small-2"]);
  for (const command of ["status", "report"]) {
    const { stdout } = await project.proctor(command);
    expect(stdout).toMatch(/Answered by.*small-2/);
    expect(stdout).toContain(warning);
  }
  expect((await project.proctor("log", "a")).stdout).toContain("(main, small-2, ");
});
