import { expect } from "vitest";
import { inOrder, item, PROCTOR, test, WRITE, writes } from "../support/project.ts";
import { column, passing, reviewItems, runner, SUITE, script } from "./shell-suite.ts";

const CHANGE = "code a new; wants a new";

test("changes to passing tests land at once, and wait for review with the gravest first", {
  tags: "slow",
}, async ({ project }) => {
  project.create(
    inOrder(item("changes"), item("loosens"), item("skips"), item("removes"), writes("later")),
    {
      ...runner("tap"),
      ...passing("a", "b", "c", "d"),
      "test/b.test.sh": "set -e\ntest -s src/b\ntest $(cat src/b) = good\n",
    },
  );
  script(project, {
    changes: `${CHANGE}; report '{"test_change":"The word is now new.\\u001b[2J"}'`,
    loosens: "code b bad; sed -i '$d' test/b.test.sh",
    skips: "sed -i '1i exit 77' test/c.test.sh",
    removes: "rm test/d.test.sh",
    later: WRITE,
  });

  const run = (await project.run("--check", SUITE)).exits(3);

  expect(column(run, "attempts")).toEqual([1, 1, 1, 1, 1]);
  expect(new Set(run.states)).toEqual(new Set(["completed"]));
  expect(run.stderr).toContain("proctor review");
  expect(
    (await reviewItems(project)).map(({ kind, step, files }) => [kind, step, ...files]),
  ).toEqual([
    ["removed", "removes", "test/d.test.sh"],
    ["skipped", "skips", "test/c.test.sh"],
    ["loosened", "loosens", "test/b.test.sh"],
    ["changed", "changes", "test/a.test.sh"],
  ]);
  const { stdout } = (await project.proctor("review")).exits(0);
  expect(stdout).toMatch(
    /Build changes.*The word is now new.*fails: a.*-grep -q good src\/a\n\+grep -q new src\/a/s,
  );
  expect(stdout).not.toMatch(/\+new|\p{Cc}\[2J/u);

  expect((await project.proctor("approve", "later")).exits(2).stderr).toContain(
    "Nothing of later waits",
  );
  expect((await project.proctor("approve", "skips")).exits(0).stdout).toContain("test/c.test.sh");
  expect(column(await project.status(), "review").flat()).toEqual(
    ["a", "b", "d"].map((n) => `test/${n}.test.sh`),
  );
  (await project.proctor("approve", "--all")).exits(0);
  expect((await project.run("--check", SUITE)).exits(0).json.tip).toBe(run.json.tip);
});

test("an approval covers only what was shown, and an agent cannot give one", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("first"), `${item("second")} [approval]`), {
    ...runner(),
    ...passing("a"),
  });
  const proctor = `cd ${project.repo} && node ${PROCTOR}`;
  script(project, {
    first: CHANGE,
    second: `code a other; wants a other; (${proctor} approve --all) 2> "$NOTES/told"; :`,
  });
  (await project.run("--check", SUITE)).exits(3);
  expect(await reviewItems(project)).toHaveLength(1);
  (await project.proctor("approve", "second")).exits(0);

  const run = (await project.run("--check", SUITE)).exits(3);

  expect(project.note("told")).toContain("Only a person can do this");
  expect(column(run, "review")).toEqual([["test/a.test.sh"], ["test/a.test.sh"]]);
  expect((await project.proctor("approve", "--all")).exits(0).stdout).toMatch(
    /Approved the edit of first.*\nNot approved, as it is new since.*the edit of second/,
  );
  expect((await project.proctor("approve", "second")).exits(2).stderr).toContain("Review again");
  expect((await reviewItems(project)).map(({ step }) => step)).toEqual(["second"]);
  (await project.proctor("approve", "second")).exits(0);
});

test("`reject` reopens a step with the person's words, and its edit clears once the old test passes", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(writes("earlier"), item("bends"), writes("later")), {
    ...runner(),
    ...passing("a"),
  });
  script(project, { "bends-1": CHANGE, "bends-2": "code a 'good and new'", "*": WRITE });
  const first = (await project.run("--check", SUITE)).exits(3);

  const { stdout } = (
    await project.proctor("reject", "bends", "Callers still need the old word.")
  ).exits(0);
  const run = (await project.run("--check", SUITE)).exits(0);

  expect(stdout).toMatch(/reopened.*\nBuilt on it, and left as they are: later\./);
  expect(project.prompt("bends", 2)).toContain("rejected: Callers still need the old word.");
  expect(column(run, "attempts")).toEqual([1, 2, 1]);
  expect(project.git("rev-parse", "proctor/plan^")).toBe(first.json.tip);
});

test("with `--test-edits allow` the closing summary lists the edits, and nothing waits", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("changes"), item("weakens"), item("breaks")), {
    ...runner(),
    ...passing("a", "b"),
  });
  script(project, { changes: CHANGE, weakens: "loosen b", breaks: "code b bad" });

  const run = (await project.run("--check", SUITE, "--test-edits=allow")).exits(0);

  expect(column(run, "review")).toEqual([[], [], []]);
  expect(run.stderr).toContain("allows: test/a.test.sh (changes), test/b.test.sh (weakens)");
});
