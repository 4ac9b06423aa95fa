import { expect } from "vitest";
import { alive, holdGit, kill, slowCheck } from "../recovery/support.ts";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

test.concurrent("tell, cancel and a rewording stop work that is already being checked, and leave the rest alone", {
  tags: "slow",
}, async ({ project }) => {
  const ids = ["told", "canceled", "reworded", "bystander"];
  const plan = sideBySide(...ids.map((id) => item(id, slowCheck(id))));
  project.create(plan);
  project.agent(`${WRITE}; touch "$STEP-$TRY.extra"`);
  const running = project.run("--attempts", "1");
  for (const id of ids) await project.raised(`checking-${id}`);

  (await project.proctor("tell", "--step", "told", "Use tabs")).exits(0);
  (await project.proctor("cancel", "--step", "canceled")).exits(0);
  project.write({ "plan.md": plan.replace("Build reworded", "Rebuild reworded") });
  project.raise("go");

  expect((await running).exits(130).states).toEqual([
    "completed",
    "canceled",
    "completed",
    "completed",
  ]);
  const everLanded = project.git(
    "log",
    "--format=",
    "--name-only",
    "proctor/plan",
    "--",
    "*.extra",
  );
  expect(everLanded.split("\n").sort()).toEqual([
    "bystander-1.extra",
    "reworded-2.extra",
    "told-2.extra",
  ]);
  expect(project.prompt("told", 2)).toContain("Use tabs");
  expect(project.prompt("reworded", 2)).toContain("Rebuild");
  expect(project.prompt("reworded", 2)).not.toContain("Use tabs");
});

test.concurrent("a correction for all restarts the agents at work, and cancel ends them", async ({
  project,
}) => {
  project.create(inOrder(writes("landed"), writes("busy")));
  project.agent(
    `${WRITE}; if [ $STEP = busy ]; then echo $$ > "$NOTES/pid$TRY"; raise up$TRY; wait_for never; fi`,
  );
  const running = project.run("--attempts", "1");
  await project.raised("up1");
  (await project.proctor("tell", "Use tabs")).exits(0);
  await project.raised("up2");
  expect(alive(project, "pid1", "pid2")).toEqual(["pid2"]);
  expect(project.prompt("busy", 2)).toContain("Use tabs");

  (await project.proctor("cancel")).exits(0);
  expect((await running).exits(130).states).toEqual(["completed", "canceled"]);
  expect([alive(project, "pid2"), project.onBranch("busy.txt")]).toEqual([[], null]);
  expect(project.starts()).toEqual(["landed", "busy", "busy"]);
});

test.concurrent("a landing that outlives its supervisor is stopped by tell", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  holdGit(project, "proctor: a ");
  const running = project.run();
  await project.raised("held");
  await kill(running);

  expect((await project.proctor("tell", "--step", "a", "Use tabs")).exits(0).stdout).toContain(
    "To carry on: proctor run",
  );
  project.raise("released");
  (await project.run()).exits(0);
  expect([
    project.onBranch("a.txt"),
    project.git("rev-list", "--count", "main..proctor/plan"),
  ]).toEqual(["2", "1"]);
});

test.concurrent("retry gives a failed step its attempts again, and a skipped step is never shown as verified", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    sideBySide(
      writes("flaky"),
      writes("hopeless"),
      writes("after", "step-after: hopeless"),
      writes("slow"),
    ),
  );
  project.agent(`case $STEP$TRY in flaky1|hopeless*) exit 1;; slow1) wait_for go;; esac; ${WRITE}`);
  const running = project.run(
    "--attempts",
    "1",
    "--notify",
    'echo "$PROCTOR_MESSAGE" > "$NOTES/$PROCTOR_EVENT"',
  );
  for (const id of ["flaky", "hopeless"])
    await until(() => running.output.stderr.includes(`${id} failed`));
  (await project.proctor("retry", "flaky")).exits(0);
  (await project.proctor("skip", "hopeless")).exits(0);
  project.raise("go");

  const ended = (await running).exits(0);
  expect(ended.states).toEqual(["completed", "skipped", "completed", "completed"]);
  expect(ended.step("hopeless")).toMatchObject({
    grade: null,
    commit: null,
    reason: "Skipped by a person.",
  });
  expect(ended.stderr).toContain("3 of 4 landed: 3 proved");
  expect(project.note("ended")).toBe("plan.md: 3 of 4 landed: 3 proved; 1 skipped.\n");
  expect((await project.proctor("skip", "flaky")).exits(2).stderr).toContain("flaky is completed");
});

test.concurrent("cancel does not wait for set-up to finish", async ({ project }) => {
  project.create(inOrder(writes("a")));
  const running = project.run("--setup", 'echo $$ > "$NOTES/pid"; touch "$NOTES/up"; sleep 600');
  await project.raised("up");
  (await project.proctor("cancel")).exits(0);
  expect((await running).exits(130).json.state).toBe("canceled");
  expect(alive(project, "pid")).toEqual([]);
});
