/** @module-tag slow */
import { expect } from "vitest";
import { slowCheck } from "../recovery/support.ts";
import { bytesUnder, inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";

test("later steps get answers and landed notes, and no secret or hidden check", async ({
  project,
}) => {
  const key = ["AKIA", "Q7W2E9R4T6Y1U3P8"].join("");
  project.env.SHOP_TOKEN = "correct-horse-battery";
  project.create(inOrder(writes("a"), writes("b", "accept-hidden: test ! -f unseen.txt")));
  project.agent(`case $STEP$TRY in
    a1) report '{"question":"Which currency?"}';;
    a2) touch draft; report '{"notes":"A refused idea"}';;
    a3) ${WRITE}; report '{"notes":"Whole cents, correct-horse-battery, ${key}","summary":"Did a"}';;
    *) ${WRITE};; esac`);
  (await project.run()).exits(3);
  (await project.proctor("answer", "a", "Swiss francs")).exits(0);
  (await project.run()).exits(0);

  expect(project.prompt("a")).toMatch(/To come.*\n- Build b \(b\)/);
  expect(project.prompt("a")).not.toContain("unseen");
  expect(project.prompt("a", 3)).toMatch(/Report again.*A refused idea/s);
  expect(project.prompt("a", 3).match(/Swiss francs/g)).toHaveLength(1);
  expect(project.prompt("b")).toMatch(/Which currency.*Swiss francs.*Whole cents, \*{3}, \*{3}/s);
  expect(project.prompt("b")).not.toContain("A refused idea");
  expect(bytesUnder(project.env.PROCTOR_HOME)).not.toContain(key);
  expect((await project.proctor("log", "a")).stdout).toMatch(/summary: Did a\s+notes: Whole cents/);
});

test("tell --keep keeps the edits of an agent at work, and of one that is being checked", async ({
  project,
}) => {
  project.create(sideBySide(writes("busy"), item("checked", slowCheck("checked"))));
  project.agent(
    `${WRITE}; touch $STEP-$TRY.extra; if [ $STEP$TRY = busy1 ]; then raise up; wait_for never; fi`,
  );
  const running = project.run("--attempts", "1");
  await project.raised("up");
  await project.raised("checking-checked");
  (await project.proctor("tell", "--keep", "Use tabs")).exits(0);
  project.raise("go");
  (await running).exits(0);
  for (const id of ["busy", "checked"]) {
    expect(project.prompt(id, 2)).toMatch(new RegExp(`Use tabs.*holds.*${id}-1.extra`, "s"));
    expect([project.onBranch(`${id}-1.extra`), project.onBranch(`${id}.txt`)]).toEqual(["", "2"]);
  }
});

test("tell --keep finds the edits of a killed run, and they survive another kill", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  project.agent(`[ $TRY != 1 ] || echo hours > sofar.txt
    if [ $TRY != 3 ]; then raise up$TRY; wait_for never; fi; ${WRITE}`);
  const killOnceAt = async (flag) => {
    const running = project.run();
    await project.raised(flag);
    running.child.kill("SIGKILL");
    await running;
  };
  await killOnceAt("up1");
  (await project.proctor("tell", "--keep", "--step", "a", "Use tabs")).exits(0);
  await killOnceAt("up2");
  (await project.run()).exits(0);
  expect(project.onBranch("sofar.txt")).toBe("hours");
  expect(project.prompt("a", 3)).toContain("Use tabs");
});
