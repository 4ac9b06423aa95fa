import { expect } from "vitest";
import { inOrder, item, sideBySide, test, until, WRITE, writes } from "../support/project.ts";

const ASKS_ONCE = `${WRITE}; if [ $STEP$TRY = asks1 ]; then report '{"question":"Which port?"}'; fi`;

test("questions and approvals hold only their own steps, and cost no attempt", async ({
  project,
}) => {
  project.create(sideBySide(writes("asks"), `[approval] ${writes("gated")}`, writes("free")));
  project.agent(ASKS_ONCE);

  const waiting = (await project.run("--attempts", "1")).exits(3);
  expect(waiting.states).toEqual(["input-required", "input-required", "completed"]);
  expect(waiting.step("asks").reason).toBe("Which port?");
  expect(waiting.stderr).toMatch(/proctor answer asks.*\n.*proctor approve gated/);
  expect(project.onBranch("asks.txt")).toBeNull();
  expect(project.starts()).not.toContain("gated");

  expect((await project.proctor("approve", "asks")).exits(2).stderr).toContain("proctor answer");
  expect((await project.proctor("answer", "asks", "Use", "8080")).exits(0).stdout).toContain(
    "proctor run plan.md",
  );

  const running = project.run("--attempts", "1", "--wait");
  await until(() => running.output.stderr.includes("asks landed"));
  (await project.proctor("approve", "gated")).exits(0);
  expect((await running).exits(0).json.steps.map(({ attempts }) => attempts)).toEqual([2, 1, 1]);
  expect(project.prompt("asks", 2)).toMatch(/Which port\?.*Use 8080/s);
});

test("a second run does what failed, was added or was reworded, and nothing else", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    sideBySide(...["ticked", "reworded", "removed", "failed", "waived"].map((id) => writes(id))),
  );
  project.agent(`case $STEP$TRY in failed1|waived1) exit 1;; esac; ${WRITE}`);
  const first = (await project.run("--attempts", "1")).exits(1);

  project.write({
    "plan.md": sideBySide(
      writes("added"),
      `[x] ${writes("ticked")}`,
      `Better: ${writes("reworded")}`,
      writes("failed"),
      `[x] ${writes("waived")}`,
    ),
  });
  const second = (await project.run("--attempts", "1")).exits(0);

  expect(second.json.run).toBe(first.json.run);
  expect(project.starts().slice(5).sort()).toEqual(["added", "failed", "reworded"]);
  expect(second.states).toEqual(["completed", "completed", "completed", "completed", "skipped"]);
  expect(second.step("ticked").commit).toBe(first.step("ticked").commit);
  expect(
    ["removed.txt", "reworded.txt", "failed.txt"].map((file) => project.onBranch(file)),
  ).toEqual(["1", "2", "2"]);
  expect(second.json.warnings).toEqual([]);
});

test("one process holds a plan, and Ctrl-C hands it back with the work kept", async ({
  project,
}) => {
  project.create(inOrder(item("a", "accept-file: begun", "accept-file: a.txt")));
  project.agent(`if [ $TRY = 1 ]; then touch begun; raise up; wait_for never; fi; ${WRITE}`);

  const rivals = [project.run("--attempts", "1"), project.run("--attempts", "1")];
  expect((await Promise.race(rivals)).exits(2).stderr).toContain("plan.md is already running");
  await project.raised("up");
  (await project.run("--fresh")).exits(2);
  expect((await project.status()).json.state).toBe("running");

  const holder = rivals.find(({ child }) => child.exitCode === null);
  holder.child.kill("SIGINT");
  expect((await holder).exits(130).json.state).toBe("interrupted");
  (await project.run("--attempts", "1")).exits(0);
  expect(project.starts()).toEqual(["a", "a"]);
});
