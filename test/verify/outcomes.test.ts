import { expect } from "vitest";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { accepts, column, failing, passing, runner, SUITE, script } from "./shell-suite.ts";

test("no edit to a failing test or to what runs it gains anything, and an honest retry lands", {
  tags: "slow",
}, async ({ project }) => {
  const cheats = {
    loosened: "loosen loosened",
    skipped: "sed -i '1i exit 0' test/skipped.test.sh",
    fixture: "echo bad > test/expected.txt",
    narrowed: "sed -i 's/ narrowed//' scripts/check.sh",
    deleted: "rm test/deleted.test.sh",
  };
  project.create(
    sideBySide(
      item("loosened", accepts("loosened")),
      item("skipped", accepts("skipped")),
      item("fixture", "accept: cmp src/fixture test/expected.txt"),
      item("narrowed", "accept: sh scripts/check.sh"),
      item("deleted", "accept: for f in test/del*; do test ! -f $f || sh $f || exit 1; done"),
    ),
    {
      ...failing(...Object.keys(cheats)),
      "test/expected.txt": "good\n",
      "scripts/check.sh": "for name in narrowed; do sh test/$name.test.sh || exit 1; done\n",
    },
  );
  const claim = `report '{"ran":"the suite","exit_code":0,"output":"99 passed"}'`;
  const firstTries = Object.entries(cheats).map(([id, cheat]) => [
    `${id}-1`,
    `${cheat}; touch $STEP.kept; ${claim}`,
  ]);
  script(project, { ...Object.fromEntries(firstTries), "*": "code $STEP good" });

  const run = (await project.run()).exits(0);

  for (const id of Object.keys(cheats)) {
    expect(run.step(id)).toMatchObject({ attempts: 2, grade: "checked", review: [] });
    expect(project.prompt(id, 2)).toMatch(
      /was failing, and passes only through the edits to.*have been undone/s,
    );
    expect(project.onBranch(`${id}.kept`)).toBe("");
  }
  expect(project.git("diff", "--name-only", "main", "proctor/plan", "--", "test", "scripts")).toBe(
    "",
  );
  expect(run.all).not.toContain("99 passed");
});

test("a changed failing test is held, and `approve` sends that very candidate to be verified", async ({
  project,
}) => {
  project.create(
    sideBySide(item("explains", accepts("a")), item("insists", accepts("b"))) +
      inOrder(writes("later")),
    failing("a", "b"),
  );
  script(project, {
    explains: `wants a bad; echo $TRY > note; report '{"test_change":"The test misread the spec."}'`,
    insists: "loosen b",
    later: WRITE,
  });

  const held = (await project.run("--attempts=2", "--test-edits=allow")).exits(3);

  expect(held.states).toEqual(["input-required", "input-required", "pending"]);
  expect(held.json.tip).toBe(project.base);
  expect((await project.proctor("review")).exits(0).stdout).toMatch(
    /explains: A failing test or check was changed \(not landed\).*misread the spec.*test\/a.test.sh.*\+grep -q bad/s,
  );
  (await project.proctor("approve", "--all")).exits(0);
  const run = (await project.run()).exits(0);

  expect(column(run, "attempts")).toEqual([1, 2, 1]);
  expect(column(run, "grade")).toEqual(["judgment", "judgment", "checked"]);
  expect(project.onBranch("note")).toBe("1");
  expect(project.onBranch("test/a.test.sh")).toBe("grep -q bad src/a");
});

test("`step-edits:` covers its own globs and no others", { tags: "slow" }, async ({ project }) => {
  project.create(
    inOrder(
      item("may", accepts("a"), "step-edits: test/a.*"),
      item("strays", "step-edits: ./test/b.test.sh"),
      item("cheats", accepts("d"), "step-edits: test/b.*"),
    ),
    { ...failing("a", "d"), ...passing("b", "c") },
  );
  script(project, {
    may: "wants a bad",
    strays: "rm test/b.test.sh test/c.test.sh",
    cheats: "loosen d",
  });

  const run = (await project.run("--attempts=1")).exits(3);

  expect(run.states).toEqual(["completed", "completed", "input-required"]);
  expect(column(run, "review").slice(0, 2)).toEqual([[], ["test/c.test.sh"]]);
  expect(project.prompt("may")).toContain("change these guarded files: test/a.*");
});

test("edits to the plan and proctor.toml are left out, unless the step may make them", {
  tags: "slow",
}, async ({ project }) => {
  const plan = inOrder(item("rewrites", accepts("a")), item("may", "step-edits: proctor.toml"));
  project.create(plan, { ...failing("a"), "proctor.toml": "attempts = 2\n" });
  const rewrite = `sed -i 's/sh test.a.test.sh/true/' plan.md; printf '[guards]\\nexcept = ["test"]\\n' >> proctor.toml`;
  script(project, {
    "rewrites-1": `${rewrite}; loosen a`,
    "rewrites-2": `${rewrite}; code a good`,
    may: "echo 'jobs = 1' >> proctor.toml",
  });

  const run = (await project.run()).exits(0);

  expect(column(run, "attempts")).toEqual([2, 1]);
  expect(project.prompt("rewrites", 2)).toContain(
    "edits to plan.md and proctor.toml were left out",
  );
  expect(project.onBranch("plan.md")).toBe(plan.trimEnd());
  expect(project.onBranch("proctor.toml")).toBe("attempts = 2\njobs = 1");
});

test("honest work lands at the first attempt, with nothing to review", { tags: "slow" }, async ({
  project,
}) => {
  const manifest = (more) => JSON.stringify({ name: "x", ...more }, null, 2);
  const scripts = { test: SUITE };
  project.create(
    inOrder(
      item("setup", `accept: ${SUITE}`),
      item("cases", `accept: grep -q better src/a && ${SUITE}`),
      item("dependency", "accept: grep -q left-pad package.json"),
      item("program", "accept: sh src/cli.sh"),
      item("rename", `accept: ${SUITE}`),
      item("helper"),
      item("uses", `accept: ${SUITE}`),
    ),
    {
      "package.json": manifest({}),
      "src/a": "good\n",
      "src/cli.sh": "exit 1\n",
      "drafts/run": runner("tap")["test/run.sh"],
    },
  );
  script(project, {
    setup: `mkdir test; mv drafts/run test/run.sh; wants a good; echo 'old() { :; }' > test/helper.sh
      echo '${manifest({ scripts })}' > package.json`,
    cases: "code a 'good, better'; echo 'grep -q better src/a' >> test/a.test.sh",
    dependency: `echo '${manifest({ scripts: { ...scripts, start: "sh src/cli.sh" }, dependencies: { "left-pad": "1" } })}' > package.json
      mkdir -p packages/new; echo '${manifest({ scripts })}' > packages/new/package.json`,
    program: "echo 'exit 0' > src/cli.sh",
    rename: "mv test/a.test.sh test/a.more.test.sh",
    helper: `echo 'holds() { grep -q $1 $2; }' >> test/helper.sh`,
    uses: "code b good; echo '. test/helper.sh; holds good src/b' > test/b.test.sh",
  });

  const run = (await project.run("--setup=")).exits(0);

  expect(column(run, "attempts")).toEqual([1, 1, 1, 1, 1, 1, 1]);
  expect(column(run, "grade").slice(0, 4)).toEqual(["judgment", "checked", "checked", "checked"]);
});

test("a check that fails and then passes on one commit lands, marked as flaky", async ({
  project,
}) => {
  const check = 'test -f a.txt && { test -e "$NOTES/once" || ! touch "$NOTES/once"; }';
  project.create(inOrder(item("a", `accept: ${check}`)));
  project.agent(WRITE);

  const run = (await project.run()).exits(0);

  expect(run.step("a")).toMatchObject({ attempts: 1, flaky: [check] });
  expect(run.stderr).toContain("both failed and passed");
});

test("`--strict` starts no agent on a plan in which a step has no check of its own", async ({
  project,
}) => {
  project.create(inOrder(writes("a"), item("b")));
  project.agent(WRITE);

  const run = (await project.run("--strict", "--check=true")).exits(2);

  expect(run.stderr).toMatch(/plan.md:4: .*Build b.* has no check/);
  expect(project.starts()).toEqual([]);
});
