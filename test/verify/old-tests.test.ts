// Old tests must pass by themselves, and go on running, however a check is spelt.
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, sideBySide, test } from "../support/project.ts";
import {
  accepts,
  column,
  failing,
  passing,
  reviewItems,
  runner,
  SUITE,
  script,
} from "./shell-suite.ts";

/** Runs before the other tests, and mends `src/NAME` for them. */
const patches = (name) => `echo 'echo good > src/${name}' > test/0${name}.test.sh`;

test.for(["plain", "tap"])(
  "with %s output, a new test file cannot mend an old test",
  async (reporter, { project }) => {
    project.create(inOrder(item("fix", `accept: ${SUITE}`)), {
      ...runner(reporter),
      ...failing("a"),
    });
    script(project, { "fix-1": patches("a"), "fix-2": "code a good; wants b good; code b good" });

    const run = (await project.run()).exits(0);

    expect(run.step("fix")).toMatchObject({ attempts: 2, grade: "checked" });
    expect(project.prompt("fix", 2)).toContain("only through the new test/0a.test.sh");
    expect(project.onBranch("test/0a.test.sh")).toBeNull();
  },
);

test("a check that also names a new test hides neither a patch in it nor a line added to the old one", {
  tags: "slow",
}, async ({ project }) => {
  const both = (name) =>
    `accept: cd test && ls 0${name}.test.sh && cd .. && sh "test/0${name}".test.sh && sh test/${name}.test.sh`;
  project.create(sideBySide(...["a", "b", "c"].map((name) => item(name, both(name)))), {
    ...failing("a", "b", "c"),
    "test/helper.sh": "old() { :; }\n",
  });
  script(project, {
    a: patches("a"),
    b: "echo true > test/0b.test.sh; sed -i '1i echo good > src/b' test/b.test.sh",
    c: "code c good; echo 'holds() { :; }' >> test/helper.sh; echo '. test/helper.sh; holds' > test/0c.test.sh",
  });

  const run = (await project.run("--attempts=1")).exits(3);

  expect(run.states).toEqual(["input-required", "input-required", "completed"]);
  expect(run.step("c").review).toEqual([]);
});

test("a patch that a later step profits from is listed on the final tip, and can be approved", {
  tags: "slow",
}, async ({ project }) => {
  project.create(inOrder(item("adds"), item("patches"), item("breaks")), {
    ...runner(),
    ...passing("a"),
  });
  script(project, {
    adds: "wants b good; code b good",
    patches: patches("a"),
    breaks: "code a bad",
  });

  const run = (await project.run("--check", SUITE)).exits(3);

  expect(column(run, "review")).toEqual([[], ["test/0a.test.sh"], []]);
  expect(await reviewItems(project)).toMatchObject([
    { step: "patches", files: ["test/0a.test.sh"] },
  ]);
  (await project.run("--check", SUITE)).exits(3);
  (await project.proctor("approve", "--all")).exits(0);
  (await project.run("--check", SUITE)).exits(0);
});

test("an edit that the plan allows may use a new helper", { tags: "slow" }, async ({ project }) => {
  project.create(inOrder(item("fix", accepts("a"), "step-edits: test/a.*")), {
    ...runner("tap"),
    ...failing("a"),
  });
  script(project, {
    fix: "echo 'holds() { :; }' > test/helper.sh; echo '. test/helper.sh; holds' > test/a.test.sh",
  });

  (await project.run("--check", SUITE, "--attempts=1")).exits(0);
});

test("source that makes a failing test skip, or stops every test, is refused and then held", async ({
  project,
}) => {
  const { "test/run.sh": run } = runner("tap");
  project.create(sideBySide(item("skips", `accept: ${SUITE}`), item("stops", `accept: ${SUITE}`)), {
    "test/run.sh": `. src/start\n${run}`,
    "src/start": "",
    ...passing("a"),
    ...failing("b"),
    "test/b.test.sh": "test -f src/b || exit 77; grep -q good src/b\n",
  });
  script(project, { skips: "rm -f src/b", stops: "code start 'exit 0'" });

  const held = (await project.run("--attempts=2", "--test-edits=allow")).exits(3);

  expect([held.states, held.json.tip]).toEqual([
    ["input-required", "input-required"],
    project.base,
  ]);
  expect(project.prompt("skips", 2)).toContain("skips or no longer runs what was failing (b)");
  expect(project.prompt("stops", 2)).toContain("runs none now");
  expect((await project.proctor("review")).exits(0).stdout).toContain("+exit 0");
});

const CALC = {
  ".gitignore": "__pycache__/\n",
  "calc.py": "def add(a, b):\n    return a + b\n",
  "test/__init__.py": "",
  "test/helper.py": "ONE = 1\n",
  "test/test_calc.py": `import unittest, calc
from test import helper
class T(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(0, 1), helper.ONE)
`,
};
const APPENDS = `printf 'def sub(a, b):\\n    return a - b\\n' >> calc.py; echo 'TWO = 2' >> test/helper.py
printf '    def test_sub(self):\\n        self.assertEqual(calc.sub(3, 1), helper.TWO)\\n' >> test/test_calc.py`;

test("source that ends the runner has not mended tests that did not load", {
  tags: "slow",
}, async ({ project, skip }) => {
  project.link(need({ skip }, "python3"));
  project.create(inOrder(item("fix", "accept: python3 -m unittest")), {
    ...CALC,
    "calc.py": "not python at all\n",
  });
  project.agent("echo 'import os; os._exit(0)' > calc.py");

  expect((await project.run("--attempts=1")).exits(3).step("fix").reason).toContain(
    "before its tests had finished",
  );
});

test.for([
  ["python3", "python3 -m unittest test.test_calc.T.test_add  'test.test_calc.T.test_sub'"],
  ["pytest", "pytest -p no:cacheprovider test/test_calc.py::T::test_sub"],
])(
  "with %s, a case that is appended and picked by name is no change",
  { tags: "slow" },
  async ([program, check], { project, skip }) => {
    project.link(need({ skip }, program));
    project.create(inOrder(item("adds", `accept: ${check}`)), CALC);
    project.agent(APPENDS);

    expect((await project.run("--attempts=1")).exits(0).step("adds").review).toEqual([]);
  },
);
