import { expect } from "vitest";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

const tipOf = (project) => project.git("rev-parse", "proctor/plan");

test("sync replays the steps onto a moved base, which --base only warns of, and the run stays completed", async ({
  project,
}) => {
  project.create(
    inOrder(writes("a"), writes("b", 'accept: git rev-parse HEAD >> "$NOTES/checked"')),
  );
  project.agent(WRITE);
  const { tip: oldTip } = (await project.run()).exits(0).json;
  const main = project.commit({ news: "", "a.txt": "1\n" });

  const resumed = (await project.run("--base", "main")).exits(0).json;
  expect(resumed.tip).toBe(oldTip);
  expect(resumed.warnings).toEqual([
    expect.stringMatching(/--base main has no effect.*`proctor sync main`.*--fresh/),
  ]);

  const { stdout } = (await project.proctor("sync")).exits(0);

  const tip = tipOf(project);
  expect(stdout).toContain("a: already in the new base");
  expect(project.git("rev-parse", `${tip}^`, stdout.match(/kept as (\S+)\./)[1])).toBe(
    `${main}\n${oldTip}`,
  );
  expect(project.note("checked")).toContain(tip);
  expect(JSON.parse(project.git("notes", "--ref=proctor", "show", tip))).toMatchObject({
    step: "b",
    commit: tip,
  });
  expect((await project.status()).json).toMatchObject({
    state: "completed",
    base: main,
    steps: [{ commit: null }, { commit: tip }],
  });
  expect((await project.proctor("sync", "main")).exits(0).stdout).toContain(
    "already holds all of main",
  );
});

test("a step that conflicts or fails on the new base stops the sync, and --redo hands it to an agent", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("clash"), writes("fine"), writes("vetoed", "accept: ! cat veto")));
  project.agent('echo "$STEP" >> "$STEP.txt"; test $STEP$TRY != vetoed2 || rm veto');
  const { tip } = (await project.run()).exits(0).json;
  const main = project.commit({ "clash.txt": "theirs\n", veto: "Not on my watch\n" });

  const stopped = (await project.proctor("sync")).exits(1);
  expect(stopped.stdout).toMatch(
    /conflicts with the new base in clash\.txt.*is unchanged.*--redo/s,
  );
  expect(tipOf(project)).toBe(tip);

  const redone = (await project.proctor("sync", "--redo")).exits(1);
  expect(redone.stdout).toMatch(
    /`! cat veto` exited 1 on the new base\..*Not on my watch.*To carry on: proctor run/s,
  );
  expect(project.git("log", "--format=%s", `${main}..proctor/plan`)).toBe("Build fine");

  (await project.run()).exits(0);
  expect(project.starts().slice(3).sort()).toEqual(["clash", "vetoed"]);
  expect(project.prompt("clash", 2)).toMatch(/conflicts with the new base.*\+clash/s);
  expect(project.onBranch("clash.txt")).toBe("theirs\nclash");
  expect(project.onBranch("vetoed.txt")).toBe("vetoed\nvetoed");
});

test("sync says when the base itself is red, a final check fails, or a person's commit is in the way", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  (await project.run("--check", "test ! -f red", "--final-check", "test ! -f slow")).exits(0);

  project.commit({ red: "" });
  expect((await project.proctor("sync")).exits(1).stdout).toContain(
    "where it also fails without this step",
  );

  project.git("mv", "red", "slow");
  const main = project.commit({});
  expect((await project.proctor("sync")).exits(1).stdout).toContain(
    "`test ! -f slow` exited 1 on the new tip",
  );
  expect(project.git("rev-parse", "proctor/plan^")).toBe(main);

  project.git("switch", "--quiet", "proctor/plan");
  const theirs = project.commit({ notes: "on the branch\n" });
  project.git("switch", "--quiet", "main");
  project.commit({ notes: "on main\n" });
  expect((await project.proctor("sync", "--redo")).exits(1).stdout).toContain(
    "with --merge --redo it stays",
  );
  expect(tipOf(project)).toBe(theirs);
});
