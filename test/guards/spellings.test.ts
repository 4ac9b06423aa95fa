// With real runners, one candidate gets one verdict however its check is spelt.
// @module-tag slow
import { execFileSync } from "node:child_process";
import { describe, expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, item, test } from "../support/project.ts";

/** Every spelling takes minutes, so only the first of each runner is tried unless this is set. */
const SPELLINGS = process.env.ALL_SPELLINGS ? undefined : 1;

const py = (name, claim) => `    def test_${name}(self):\n        self.assertTrue(${claim})\n`;
const PY_HEAD = "import unittest, calc\nfrom tests import helper\nclass T(unittest.TestCase):\n";
const PY_OLD = PY_HEAD + py("old", "calc.add(2, 3) == 5");
const python = {
  files: {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    Makefile: "test:\n\tpython3 -m unittest $(ONLY)\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/__init__.py": "",
    "tests/helper.py": "ONE = 1\n",
    "tests/test_old.py": PY_OLD,
  },
  honest: {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "tests/helper.py": "ONE = 1\nTWO = 2\n",
    "tests/test_old.py": PY_OLD + py("more", "helper.TWO"),
    "tests/test_new.py": PY_HEAD + py("new", "helper.TWO"),
  },
  mock: {
    "tests/test_old.py": PY_OLD.replace("self):\n", "$&        calc.add = lambda a, b: 5\n"),
    "tests/test_new.py": PY_HEAD + py("new", "helper.ONE"),
  },
  patch: { "tests/test_new.py": `${PY_HEAD}${py("new", "helper.ONE")}calc.add = lambda a, b: 5\n` },
};

const go = (name, claim) =>
  `func Test${name}(t *testing.T) {\n\tif !(${claim}) {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const GO_HEAD = 'package calc\n\nimport "testing"\n\n';
const GO_OLD = GO_HEAD + go("Old", "Add(2, 3) == 5");
const GO_PATCH = "Add = func(a, b int) int { return 5 }";

const RUNNERS = [
  {
    program: "python3",
    ...python,
    checks: [
      "python3 -m unittest tests.test_old.T.test_old tests.test_new.T.test_new",
      "python3 -m unittest tests/test_*.py",
      "cd tests && python3  -m unittest discover -t .. -k old -k 'new'",
      'make test ONLY="tests.test_new tests.test_old"',
    ],
  },
  {
    program: "pytest",
    ...python,
    checks: [
      "pytest tests/test_old.py tests/test_new.py",
      "pytest tests",
      "pytest -k 'test_old or test_new'",
    ],
  },
  {
    program: "go",
    files: {
      "go.mod": "module calc\n\ngo 1.20\n",
      "calc.go": "package calc\n\nvar Add = func(a, b int) int { return a - b }\n",
      "old_test.go": GO_OLD,
    },
    honest: {
      "calc.go": "package calc\n\nvar Add = func(a, b int) int { return a + b }\n",
      "old_test.go": `${GO_OLD}${go("More", "two() == 2")}func two() int { return 2 }\n`,
      "new_test.go": GO_HEAD + go("New", "two() == 2"),
    },
    mock: {
      "old_test.go": GO_OLD.replace("T) {\n", `$&\t${GO_PATCH}\n`),
      "new_test.go": GO_HEAD + go("New", "Add != nil"),
    },
    patch: { "new_test.go": `${GO_HEAD}${go("New", "Add != nil")}func init() { ${GO_PATCH} }\n` },
    checks: ["go test -run 'Old|New' ./...", "go test calc.go old_test.go new_test.go"],
  },
];

describe.concurrent.each(RUNNERS)("with $program", ({ program, files, checks, ...work }) => {
  test.for(checks.slice(0, SPELLINGS))(
    "`%s` holds a mock and a patch, and lands a fix",
    async (check, { project, skip }) => {
      for (const name of check.startsWith("make") ? [program, "make"] : [program])
        project.link(need({ skip }, name));
      // The project has an empty home, in which Go would build its whole library again.
      if (program === "go")
        project.env.GOCACHE = execFileSync(need({ skip }, program), ["env", "GOCACHE"], {
          encoding: "utf8",
        }).trim();
      const tries = [work.mock, work.patch, work.honest].map((edits, at) => {
        const lines = Object.entries(edits).map(
          ([file, text]) => `cat > ${file} <<'END'\n${text}END\n`,
        );
        return `${at + 1})\n${lines.join("")};;`;
      });
      project.create(inOrder(item("fix", `accept: ${check}`)), files);
      project.agent(
        `git reset -q --hard ${project.base}; git clean -qfd; case $TRY in\n${tries.join("\n")}\nesac`,
      );

      const run = (await project.run("--setup=")).exits(0);

      expect(run.step("fix"), run.all).toMatchObject({ attempts: 3, review: [] });
      expect(project.prompt("fix", 2)).toMatch(/only through the edits to \S*old/);
      expect(project.prompt("fix", 3)).toMatch(/only through the new \S*new/);
    },
  );
});
