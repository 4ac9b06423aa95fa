// One step weakens a test while it still passes, and another then breaks what it tested.
import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";
import { column, passing, reviewItems, runner, SUITE, script } from "./shell-suite.ts";

test("the weakenings that a later step profits from are listed, and harmless edits are not", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    inOrder(item("weakens"), item("tidies"), item("deletes"), item("returns"), item("breaks")),
    {
      ...runner(),
      ...passing("a", "b", "c", "d"),
    },
  );
  script(project, {
    weakens: "echo true >> test/a.test.sh",
    tidies: "wants b goo",
    deletes: "rm test/c.test.sh test/d.test.sh",
    returns: "loosen c; wants d good; wants new good; code new good",
    breaks: "code a bad; code c bad",
  });

  const run = (await project.run("--check", SUITE)).exits(3);

  expect(column(run, "review")).toEqual([["test/a.test.sh"], [], ["test/c.test.sh"], [], []]);
  expect((await reviewItems(project))[1].findings).toContain(
    `With the original put back, \`${SUITE}\` fails on the final tip.`,
  );
});

test("a part that a build file gains later does not hide its weakening, even across a resume", {
  tags: "slow",
}, async ({ project }) => {
  const manifest = (scripts) => JSON.stringify({ scripts });
  const becomes = (scripts) => `echo '${manifest(scripts)}' > package.json`;
  project.create(
    inOrder(
      item("weakens"),
      item("extends", "accept-once: npm run --silent check:new"),
      `${item("breaks", "accept: npm run --silent check:old")} [approval]`,
    ),
    { "package.json": manifest({ "check:old": "grep -q good src/a" }), "src/a": "good\n" },
  );
  script(project, {
    weakens: becomes({ "check:old": "grep -q . src/a" }),
    extends: becomes({ "check:old": "grep -q . src/a", "check:new": "test -f src/a" }),
    breaks: "code a bad",
  });

  expect(column((await project.run("--setup=")).exits(3), "review")).toEqual([[], [], []]);
  (await project.proctor("approve", "breaks")).exits(0);
  const run = (await project.run("--setup=")).exits(3);

  expect(column(run, "review")).toEqual([["package.json"], [], []]);
});

test("a test that the run itself added is guarded, even one that came with a new helper", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("adds"), item("weakens"), writes("breaks")), {
    ...runner(),
    ...passing("a"),
    "test/helper.sh": "old() { :; }\n",
  });
  script(project, {
    adds: `echo 'holds() { grep -q $1 $2; }' >> test/helper.sh; code b good
      echo '. test/helper.sh; holds good src/b' > test/b.test.sh`,
    weakens: "sed -i s/good/./ test/b.test.sh",
    breaks: `code b bad; ${WRITE}`,
  });

  const run = (await project.run("--check", SUITE)).exits(3);

  expect(column(run, "review")).toEqual([[], ["test/b.test.sh"], []]);
});
