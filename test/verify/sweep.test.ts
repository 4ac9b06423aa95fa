import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";

const OWNER = item("owner", "accept: cat owner.txt");

test("the sweep bisects to the step that broke an earlier check, and that step mends it", async ({
  project,
}) => {
  project.create(inOrder(OWNER, writes("before"), writes("culprit"), writes("after")));
  project.agent(
    `${WRITE}; case $STEP$TRY in culprit1) rm owner.txt;; culprit2) echo back > owner.txt;; esac`,
  );

  const run = (await project.run()).exits(0);

  expect(project.starts()).toEqual(["owner", "before", "culprit", "after", "culprit"]);
  expect(project.prompt("culprit", 2)).toMatch(
    /must mend.*cat owner\.txt.*commit broke it.*No such file/s,
  );
  expect(run.step("culprit")).toMatchObject({ commit: run.json.tip, grade: "checked" });
  expect(project.git("log", "-1", "--format=%B", "proctor/plan")).toContain(
    "Proctor-Check: cat owner.txt",
  );
});

test("a step that cannot mend what it broke fails the run by name, and is not blamed again once it has", {
  tags: "slow",
}, async ({ project }) => {
  const steps = [OWNER, item("first"), item("idle"), item("still")];
  project.create(inOrder(...steps));
  project.agent(
    `${WRITE}; case $STEP$TRY in first1|second1) rm owner.txt;; first3|second2) date > owner.txt;; esac`,
  );

  const failed = (await project.run("--attempts", "2")).exits(1);

  expect(failed.states).toEqual(["completed", "failed", "completed", "completed"]);
  expect(failed.json.reason).toMatch(/^Step first failed.*`cat owner\.txt` exited 1/);

  project.write({ "plan.md": inOrder(...steps, item("second")) });
  (await project.run("--attempts", "2")).exits(0);

  expect(project.starts().slice(4)).toEqual(["first", "first", "second", "second"]);
});

test("a --final-check that a step broke is owed by that step, and a flaky check lands marked as flaky", {
  tags: "slow",
}, async ({ project }) => {
  const flaky = 'test -f flaky.txt && ! mkdir "$NOTES/failed-once"';
  project.create(inOrder(item("culprit"), item("flaky", `accept: ${flaky}`)));
  project.agent(`${WRITE}; case $STEP$TRY in culprit1) touch bad;; culprit2) rm bad;; esac`);

  const run = (await project.run("--final-check", "test ! -f bad")).exits(0);

  expect(project.starts()).toEqual(["culprit", "flaky", "culprit"]);
  expect(run.step("flaky").flaky).toEqual([flaky]);
  expect(run.stderr).toContain("both failed and passed on this commit");
  const note = JSON.parse(project.git("notes", "--ref=proctor", "show", run.step("flaky").commit));
  expect(note.checks).toMatchObject([{ check: flaky, passed: true, flaky: true }]);
});

test("a check that was red before the run costs no retry, and fails the run only once no step is left", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a"), `[approval] ${writes("b")}`));
  project.agent(WRITE);
  const run = () => project.run("--check", "echo broken long ago; false");

  const waiting = (await run()).exits(3);
  expect(waiting.json.warnings.join()).toContain("before any agent started");
  expect(waiting.json.reason).toContain("Step b waits for a person");
  (await project.proctor("approve", "b")).exits(0);
  const ended = (await run()).exits(1);

  expect(project.starts()).toEqual(["a", "b"]);
  expect(
    JSON.parse(project.git("notes", "--ref=proctor", "show", "proctor/plan")).approvals,
  ).toEqual(["start"]);
  expect(ended.states).toEqual(["completed", "completed"]);
  expect(ended.json.reason).toMatch(/on the final tip.*no step is to blame.*broken long ago/s);
});

test("a breakage by a person's commit is named, and reopens no step", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(OWNER));
  project.agent(WRITE);
  (await project.run()).exits(0);
  project.git("switch", "--quiet", "proctor/plan");
  project.git("rm", "--quiet", "owner.txt");
  const theirs = project.commit({});
  project.commit({ later: "" });
  project.git("switch", "--quiet", "main");

  const run = (await project.run()).exits(1);

  expect(run.json.reason).toContain(
    `It broke at ${theirs.slice(0, 7)}, which belongs to no completed step.`,
  );
  expect(project.starts()).toEqual(["owner"]);
});

test("a step is told of every check that it broke, so one more attempt can mend them all", {
  tags: "slow",
}, async ({ project }) => {
  const ids = Array.from({ length: 10 }, (_, index) => `s${index}`);
  project.create(inOrder(...ids.map((id) => writes(id)), writes("culprit")));
  project.agent(
    `case $STEP$TRY in culprit1) rm s*.txt;; culprit2) git checkout HEAD^ -- .;; esac; ${WRITE}`,
  );

  (await project.run("--attempts", "2")).exits(0);

  const prompt = project.prompt("culprit", 2);
  expect(prompt).toContain("commit broke it. 9 other checks failed too.");
  for (const id of ids) expect(prompt).toContain(`The check \`test -f ${id}.txt\` exited 1`);
});
