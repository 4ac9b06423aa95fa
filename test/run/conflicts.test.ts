/** @module-tag slow */
import { expect } from "vitest";
import { item, sideBySide, test } from "../support/project.ts";

const plan = (...ids) => sideBySide(...ids.map((id) => item(id)));

test("changelog entries are merged in a run and in a sync, and the log and reports say so", async ({
  project,
}) => {
  project.create(plan("a", "b", "c"), { "CHANGELOG.md": "- start\n" });
  project.agent('echo "- $STEP" >> CHANGELOG.md');
  const said = "merged CHANGELOG.md: both sides' entries kept";

  expect((await project.run("-j", "3")).exits(0).stderr).toContain(said);
  expect(project.starts()).toHaveLength(3);
  expect((await project.proctor("report")).stdout).toContain("merged `CHANGELOG.md` for 2 steps");

  project.commit({ "CHANGELOG.md": "- start\n- main\n" });
  expect((await project.proctor("sync")).exits(0).stdout).toContain(said);
  expect(project.onBranch("CHANGELOG.md").split("\n").sort()).toEqual(
    ["a", "b", "c", "main", "start"].map((entry) => `- ${entry}`),
  );
});

test("a conflict costs no attempt, and each retry keeps all but the lines that conflicted", async ({
  project,
}) => {
  const ids = ["a", "b", "c", "d"];
  const own = ids.map((id) => `\n\n\n\n\n\n${id}?\n`).join("");
  project.create(plan(...ids), { list: `all:\n${own}`, NEWS: "start\n" });
  project.agent(`sed -i "1 s/$/ $STEP/" list
    test $TRY -gt 1 || { sed -i "s/^$STEP?/$STEP!/" list; echo $STEP >> NEWS; }`);

  const run = (await project.run("--attempts", "1", "-j", "4")).exits(0);

  expect(run.json.steps.map(({ attempts }) => attempts).sort()).toEqual([1, 2, 2, 2]);
  expect(project.onBranch("list")).toMatch(/^all:( \w){4}\s+a!\s+b!\s+c!\s+d!$/);
  expect(project.onBranch("NEWS").split("\n").sort()).toEqual([...ids, "start"]);
  const last = project.starts().at(-1);
  expect(project.prompt(last, 2)).toContain(`+all: ${last}`);
  expect(project.prompt(last, 2)).not.toContain(`+${last}!`);
});

test("a migration whose number was taken meanwhile is renumbered, in a run and after a sync", async ({
  project,
}) => {
  project.create(plan("a", "b"), { "migrations/1_init.sql": "init" });
  project.agent(`rm -f migrations/*_$STEP.sql
    last=$(ls migrations | tail -1); echo $STEP > migrations/$((\${last%%_*} + 1))_$STEP.sql`);

  (await project.run("--attempts", "1")).exits(0);

  expect(project.git("ls-tree", "--name-only", "proctor/plan:migrations")).toMatch(
    /^1_\S+\n2_\S+\n3_\S+$/,
  );
  expect(project.prompt(project.starts().at(-1), 2)).toContain("must be renumbered");
  project.commit({ "migrations/3_main.sql": "main" });
  expect((await project.proctor("sync")).exits(1).stdout).toContain(
    "same number as migrations/3_main.sql",
  );
});
