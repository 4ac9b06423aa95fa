import { expect } from "vitest";
import { inOrder, item, test, WRITE, writes } from "../support/project.ts";
import { column, failing, passing, reviewItems, runner, SUITE, script } from "./shell-suite.ts";

test("a suite that starts red costs no step an attempt, but the run fails while it stays red", async ({
  project,
}) => {
  project.create(inOrder(writes("a")), { ...runner(), ...failing("old") });
  project.agent(WRITE);

  const run = (await project.run("--check", SUITE)).exits(1);

  expect(run.step("a")).toMatchObject({ state: "completed", attempts: 1 });
  expect(run.stderr).toMatch(/exited 1 before any agent started.*a landed/s);
  expect(run.json.reason).toContain("no step is to blame");
});

test.for(["tap", "junit"])(
  "with %s, a red suite is compared test by test",
  { tags: "slow" },
  async (reporter, { project }) => {
    project.create(inOrder(item("hides"), item("changes"), item("vanishes"), item("mends")), {
      ...runner(reporter),
      ...failing("old"),
      ...passing("a", "b", "c"),
      "test/c.test.sh": "test -f src/c || exit 77\n",
    });
    script(project, {
      "hides-1": "code a bad",
      "hides-2": "code a 'still good'",
      changes: "code b new; wants b new",
      vanishes: "rm src/c",
      "mends-1": "loosen old",
      "mends-2": "code old good",
    });

    const run = (await project.run("--check", SUITE)).exits(3);

    expect(column(run, "attempts")).toEqual([2, 1, 1, 2]);
    expect(project.prompt("hides", 2)).toMatch(/these tests did not fail before: (all > )?a\./);
    expect(project.prompt("mends", 2)).toMatch(
      /old\) is gone only through the edits to test\/old.test.sh/,
    );
    expect(await reviewItems(project)).toMatchObject([
      {
        step: "vanishes",
        kind: "skipped",
        findings: [expect.stringMatching(/no longer runs: (all > )?c$/)],
      },
      { step: "changes", kind: "changed", files: ["test/b.test.sh"] },
    ]);
  },
);

test("tests may come first: a suite that has been green still counts, and the new tests are guarded", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("mends"), item("tests"), item("between"), item("code")), {
    ...runner(),
    ...failing("a"),
  });
  script(project, {
    mends: "code a good",
    tests: "wants b good",
    "between-1": "code a bad",
    "between-2": "code a 'still good'",
    "code-1": "code b bad; loosen b",
    "code-2": "code b good",
  });

  const run = (await project.run("--check", SUITE)).exits(0);

  expect(column(run, "attempts")).toEqual([1, 1, 2, 2]);
  expect(project.prompt("between", 2)).toContain(
    "even without the tests that came first (test/b.test.sh)",
  );
  expect(project.prompt("code", 2)).toContain("passes only through the edits to test/b.test.sh");
});

test("a failing test that comes with code is refused, and one that nobody makes pass fails the run", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("tests")), { ...runner(), ...passing("a") });
  script(project, { "tests-1": "wants b good; code b bad", "tests-2": "rm src/b" });

  const run = (await project.run("--check", SUITE)).exits(1);

  expect(run.step("tests")).toMatchObject({ state: "completed", attempts: 2 });
  expect(run.json.reason).toContain("No step made the tests in test/b.test.sh pass");
});
