// What a check learns of each test from the real runners, with no flag from the user.
// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { runProcess } from "../../src/process/run.ts";
import { LocalCheckRunner } from "../../src/verify/local-runner.ts";
import { NO_SERVICES } from "../../src/worktree/services/services.ts";
import { confined, needSandbox } from "../sandbox/support.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, test as projectTest } from "../support/project.ts";

/** Runs `command` as a check, in a folder that holds `files`. */
async function check(context, files, command, more = {}) {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor results-")));
  context.onTestFinished(() => fs.rmSync(top, { recursive: true }));
  const site = { path: path.join(top, "work"), scratch: path.join(top, "scratch"), role: "check" };
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(site.path, file)), { recursive: true });
    fs.writeFileSync(path.join(site.path, file), text);
  }
  const { PATH, HOME, RUSTUP_HOME } = process.env;
  const env = { PATH, HOME, RUSTUP_HOME, NO_COLOR: "1", ...more };
  const runner = new LocalCheckRunner({
    pool: { use: (_, work) => work({ paths: site }, NO_SERVICES) },
    launch: (spec) => runProcess({ ...spec, owner: top }),
    env,
    timeoutMs: 200_000,
  });
  const run = await runner.run({ commit: "", base: "", command, signal: context.signal });
  return {
    ...run,
    tests: run.tests && Object.fromEntries(run.tests),
    failures: run.output.split("The check printed:")[0],
    read: (file) => fs.readFileSync(path.join(site.path, file), "utf8"),
    outside: (line) =>
      execFileSync("/bin/sh", ["-c", line], { cwd: site.path, env: { CI: "true", ...env } }),
  };
}

/** The runner prints the same with and without proctor, but for its timings. */
async function expectSameOutput(context, files, command, more = {}) {
  const run = await check(
    context,
    files,
    `${command} > out.txt 2> err.txt; echo $? >> out.txt`,
    more,
  );
  const printed = () =>
    `${run.read("out.txt")}${run.read("err.txt")}`.replace(/\d+\.\d+|\(\d+\) panicked/g, "#");
  const inside = printed();
  run.outside(`${command} > out.txt 2> err.txt; echo $? >> out.txt`);
  expect(inside).toBe(printed());
  return run;
}

const three = (prefix) => ({
  [`${prefix}adds`]: "passed",
  [`${prefix}breaks`]: "failed",
  [`${prefix}later`]: "skipped",
});

const PYTHON = `import os, subprocess, sys, unittest

class Sum(unittest.TestCase):
    def test_adds(self):
        subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True)
        unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)]).run(unittest.TestResult())

    def test_breaks(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1, "wrong sum")

    @unittest.skip("later")
    def test_later(self):
        pass
`;
const PYTHON_FILES = {
  "sub/test_sum.py": PYTHON,
  "sub/inner.py":
    "import unittest\nclass Inner(unittest.TestCase):\n    def test_inner(self): self.fail()\n",
  Makefile: "test:\n\tcd sub && PYTHONPATH=. python3 -m unittest\n",
};

describe.concurrent("Python", () => {
  test.for([
    ["cd sub && python3 -m unittest", "test_sum.Sum.test_"],
    ["python3 -m unittest discover -v -s sub", "test_sum.Sum.test_"],
    ["make test", "test_sum.Sum.test_"],
    ["pytest -v", "sub/test_sum.py::Sum::test_"],
    ["cd sub && PYTHONPATH=. pytest -q > /dev/null", "sub/test_sum.py::Sum::test_"],
  ])("%s names each test, and none that a test runs", async ([command, prefix], context) => {
    for (const name of ["python3", "make", "pytest"]) need(context, name);
    const run = await check(context, PYTHON_FILES, command);
    expect(run.tests).toEqual(three(prefix));
    expect(run.testFiles.get(`${prefix}adds`)).toBe("sub/test_sum.py");
    expect(run.failures).toMatch(/^1 test failed:\n\S+test_breaks\n.*wrong sum.*test_sum.py:11/s);
  });

  test.for(["python3 -m unittest discover -s sub", "pytest -v"])(
    "%s prints what it always does",
    { tags: "slow" },
    (command, context) => {
      for (const name of ["python3", "pytest"]) need(context, name);
      return expectSameOutput(context, PYTHON_FILES, command);
    },
  );

  test.for(["python3 -m unittest", "pytest"])(
    "%s that exits early has run no tests",
    { tags: "slow" },
    async (command, context) => {
      for (const name of ["python3", "pytest"]) need(context, name);
      const halfway = PYTHON.replace("for n in", "os._exit(0)\n        for n in");
      for (const source of ["import os\nos._exit(0)\n", halfway]) {
        const run = await check(context, { "test_sum.py": source }, command);
        expect([run.fault, run.tests, run.stoppedEarly]).toEqual([null, {}, true]);
      }
      expect((await check(context, { "test_sum.py": "" }, command)).tests).toEqual({});
    },
  );

  test.for(["python3 -m unittest -f", "pytest -x"])(
    "%s is not complete, yet says what failed",
    async (command, context) => {
      for (const name of ["python3", "pytest"]) need(context, name);
      const run = await check(context, { "test_sum.py": PYTHON }, command);
      expect([run.tests, run.stoppedEarly]).toEqual([null, true]);
      expect(run.failures).toContain("wrong sum");
    },
  );

  test("a failure before a test is charged to its class's tests, or to its file", async (context) => {
    need(context, "python3");
    const setUp = PYTHON.replace(
      "    def test_adds",
      "    @classmethod\n    def setUpClass(cls): 1 / 0\n$&",
    );
    const run = await check(
      context,
      { "test_a.py": "import missing\n", "test_b.py": setUp },
      "python3 -m unittest",
    );
    const names = ["test_a.py", ...Object.keys(three("test_b.Sum.test_"))];
    expect(run.tests).toEqual(Object.fromEntries(names.map((name) => [name, "failed"])));
  });

  test("the user's sitecustomize and report file are kept", async (context) => {
    need(context, "pytest");
    const files = { "own/sitecustomize.py": "print('own hook')\n", "test_sum.py": PYTHON };
    const run = await check(context, files, "pytest --junitxml=r.xml; cat r.xml", {
      PYTHONPATH: "own",
    });
    expect(run.output).toMatch(/^own hook\n.*<testcase/s);
    expect(run.tests).toEqual(three("test_sum.py::Sum::test_"));
  });

  test("pytest -v is read from its output where no hook reaches it, subtests and all", async (context) => {
    const run = await check(
      context,
      { "test_sum.py": PYTHON },
      `PYTHONPATH= ${need(context, "pytest")} -v`,
    );
    expect(run.tests).toEqual(three("test_sum.py::Sum::test_"));
  });

  test("a script that runs no tests has no results", async (context) => {
    need(context, "python3");
    expect(
      (
        await check(
          context,
          { "a.py": "import unittest\n" },
          "python3 a.py && python3 -m unittest -h",
        )
      ).tests,
    ).toBeNull();
  });
});

const JS_TESTS = `describe("sum", () => {
  it("adds", () => {
    const { NODE_TEST_CONTEXT, ...env } = process.env;
    spawnSync(process.execPath, ["--test", "inner.cjs"], { env });
  });
  it("breaks", () => assert.equal(2, 1, "wrong sum"));
  it.skip("later", () => {});
});
`;
const JS_HEAD =
  'const assert = require("node:assert"), { spawnSync } = require("node:child_process");\n';
const NODE_HEAD = `${JS_HEAD}const { describe, it } = require("node:test");\n`;
const VITEST = `node ${path.resolve("node_modules/vitest/vitest.mjs")} run --globals`;
const jsFiles = (source, script = "") => ({
  "package.json": JSON.stringify({ scripts: { test: script } }),
  "inner.cjs": 'require("node:test")("inner", () => {});\n',
  "lib/sum.test.js": source,
});

describe.concurrent("JavaScript", () => {
  test.for([
    ["node --test", NODE_HEAD],
    ["cd lib && node --test --test-reporter=spec", NODE_HEAD],
    ["node --test --test-reporter=junit", NODE_HEAD],
    ["NODE_OPTIONS=--no-warnings jest --silent", JS_HEAD],
    [`${VITEST} --reporter=tap`, JS_HEAD],
  ])(
    "%s in a script names each test once, and none that a test runs",
    async ([script, head], context) => {
      need(context, "jest");
      const run = await check(context, jsFiles(head + JS_TESTS, script), "npm test");
      expect(run.tests).toEqual(three("lib/sum.test.js > sum > "));
      expect(run.testFiles.get("lib/sum.test.js > sum > adds")).toBe("lib/sum.test.js");
      expect(run.failures).toMatch(/^1 test failed:\n.*breaks\n.*wrong sum.*lib\/sum.test.js:\d/s);
    },
  );

  test("node --test prints what it always does", async (context) => {
    await expectSameOutput(context, jsFiles(`${NODE_HEAD}it("adds", () => {});\n`), "node --test");
  });

  test("the reporter in vitest's configuration still writes its file", async (context) => {
    const config =
      'export default { test: { reporters: [["junit", { outputFile: "r.xml" }]] } };\n';
    const run = await check(
      context,
      { ...jsFiles(JS_HEAD + JS_TESTS), "vitest.config.mjs": config },
      VITEST,
    );
    expect(run.read("r.xml")).toContain("<testcase");
    expect(run.tests).toEqual(three("lib/sum.test.js > sum > "));
  });

  test.for(["node --test", "jest -i"])(
    "%s that exits early has run no tests",
    async (command, context) => {
      need(context, "jest");
      const run = await check(context, jsFiles("process.exit(0);\n"), command);
      expect([run.fault, run.tests]).toEqual([null, {}]);
    },
  );

  test.for(["node --test", "jest", VITEST])(
    "%s names a file that does not load",
    async (command, context) => {
      need(context, "jest");
      const run = await check(context, jsFiles('throw new Error("cannot load");\n'), command);
      expect(run.tests).toEqual({ "lib/sum.test.js": "failed" });
      expect(run.failures).toContain("cannot load");
    },
  );

  test("node --test is not complete if a test exits", async (context) => {
    const exits = 'it("exits", () => new Promise(() => setTimeout(() => process.exit(0), 200)));\n';
    const run = await check(
      context,
      jsFiles(`${NODE_HEAD}it("adds", () => {});\n${exits}`),
      "node --test",
    );
    expect([run.fault, run.tests]).toEqual([null, {}]);
  });

  test("vitest --bail is not complete", async (context) => {
    const source = `${JS_HEAD + JS_TESTS}it("last", () => {});\n`;
    const run = await check(context, jsFiles(source), `${VITEST} --bail=1`);
    expect([run.tests, run.stoppedEarly]).toEqual([null, true]);
  });

  test("several runners in one command add up, with those that only print a report", async (context) => {
    need(context, "python3");
    const files = { ...jsFiles(NODE_HEAD + JS_TESTS), "test_sum.py": PYTHON };
    const run = await check(
      context,
      files,
      "node --test; python3 -m unittest; printf '1..1\\nok 1 - shell\\n'",
    );
    expect(run.tests).toEqual({
      ...three("lib/sum.test.js > sum > "),
      ...three("test_sum.Sum.test_"),
      shell: "passed",
    });
  });
});

const goTests = (body) => `package m\n\nimport "testing"\n\n${body}\n`;
const GO_FILES = {
  "go.mod": "module m\n\ngo 1.20\n",
  "a_test.go": goTests(`func Test_adds(t *testing.T) { t.Log("unseen"); println("direct") }
func Test_later(t *testing.T) { t.Skip("later") }
func Test_group(t *testing.T) {
	t.Log("first")
	t.Run("adds", func(t *testing.T) {})
	t.Run("breaks", func(t *testing.T) { t.Error("wrong sum\\nof two lines") })
}`),
  "none/a.go": "package none\n",
  "sub/a_test.go": goTests('func Test_adds(t *testing.T) { println("unseen") }'),
};

describe.concurrent("Go", () => {
  test.for(["go test -count=1 ./...", "go test -v -count 1 ./..."])(
    "%s is read and unchanged",
    async (command, context) => {
      need(context, "go");
      const run = await expectSameOutput(context, GO_FILES, command);
      expect(run.tests).toEqual({
        "m > Test_adds": "passed",
        "m > Test_later": "skipped",
        "m > Test_group/adds": "passed",
        "m > Test_group/breaks": "failed",
        "m/sub > Test_adds": "passed",
      });
    },
  );

  test("one folder's tests, and a package that does not build, print what they always do", async (context) => {
    need(context, "go");
    await expectSameOutput(context, GO_FILES, "go -C sub test -run adds");
    const run = await expectSameOutput(
      context,
      { ...GO_FILES, "a_test.go": goTests("var x = y") },
      "go test .",
    );
    expect(run.tests).toEqual({ "m [build failed]": "failed" });
  });

  test("a failure comes first, a panic is not complete, and an early exit runs no tests", async (context) => {
    need(context, "go");
    const run = (body) => check(context, { ...GO_FILES, "a_test.go": body }, "go test .");
    expect((await run(GO_FILES["a_test.go"])).failures).toMatch(
      /Test_group\/breaks\n {2}a_test.go:10: wrong sum/,
    );
    const panicked = await run(goTests('func TestA(t *testing.T) { panic("no sum") }'));
    expect([panicked.tests, panicked.failures]).toEqual([null, expect.stringContaining("no sum")]);
    const left = await run(goTests("func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}"));
    expect([left.fault, left.tests]).toEqual([null, {}]);
  });
});

const RUST_FILES = {
  "Cargo.toml":
    '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
  "src/lib.rs": `#[test] fn adds() { print!("noise"); }
#[test] fn breaks() { assert_eq!(2, 1, "wrong sum"); }
#[test] #[ignore] fn later() {}
`,
  "tests/more.rs": "#[test] fn beyond() {}\n",
};

describe.concurrent("Rust", () => {
  const tests = { ...three(""), beyond: "passed" };

  test.for(["cargo test", "cargo test -q", "cargo test -- --nocapture"])(
    "%s is read past a failure, and unchanged",
    async (command, context) => {
      need(context, "cargo");
      const built = `cargo test --no-run 2> /dev/null; ${command}`;
      expect(
        (await expectSameOutput(context, RUST_FILES, built, { RUST_TEST_THREADS: "1" })).tests,
      ).toEqual(tests);
    },
  );

  test("a failure comes first, and an early exit runs no tests", async (context) => {
    need(context, "cargo");
    const run = await check(context, RUST_FILES, "cargo test 2>&1");
    expect(run.failures).toMatch(/^1 test failed:\nbreaks\n.*src\/lib.rs:2.*wrong sum/s);
    expect(run.output).toMatch(/to rerun pass `--lib`\n$/);
    const source = "#[test] fn adds() { std::process::exit(0) }\n";
    const left = await check(context, { ...RUST_FILES, "src/lib.rs": source }, "cargo test");
    expect([left.fault, left.tests]).toEqual([null, {}]);
  });
});

projectTest.for([
  ["tests/test_sum.py", "python3 -m unittest discover -s tests"],
  ["test_sum.py", "python3 -m unittest"],
])(
  "with %s, unittest is detected and its failure leads the retry and the reports",
  { tags: "slow" },
  async ([file, command], { project, skip }) => {
    project.link(need({ skip }, "python3"));
    const source = `import unittest, lib
class Sum(unittest.TestCase):
    def test_adds(self): self.assertEqual(lib.SUM, 5, "wrong " + "sum")
def tearDownModule(): print("noise\\n" * 20000)
`;
    project.create(inOrder(item("a")), {
      [file]: source,
      "lib.py": "SUM = 5\n",
      ".gitignore": "__pycache__\n",
    });
    project.agent('echo "SUM = 1$TRY" > lib.py');
    const run = (await project.run("--attempts", "2")).exits(1);
    expect(run.step("a").reason).toContain(`\`${command}\` exited 1`);
    expect(project.prompt("a", 2)).toMatch(/1 test failed:\ntest_sum.Sum.test_adds\n.*wrong sum/);
    expect(project.prompt("a", 2).length).toBeLessThan(8000);
    for (const args of [["status"], ["log", "a"], ["report"]]) {
      expect((await project.proctor(...args)).stdout).toContain("wrong sum");
    }
  },
);

const ADDS =
  'require("node:test")("adds", () => require("node:assert").equal(require("../lib.js"), 5));\n';
const ADDER = { "lib.js": "module.exports = 5;\n", "test/a.test.js": ADDS };

projectTest("a passing test may move to another file", async ({ project }) => {
  project.create(inOrder(item("a")), ADDER);
  project.agent("mv test/a.test.js test/sum.test.js");
  const run = (await project.run("--check", "node --test", "--attempts", "1")).exits(0);
  expect(run.step("a").review).toEqual([]);
});

projectTest("results are recorded in the sandbox", async ({ project, skip }) => {
  needSandbox(project, skip);
  project.create(inOrder(item("a")), ADDER);
  project.agent('echo "module.exports = 6;" > lib.js');
  const run = (await project.run("--check", "node --test > /dev/null", ...confined(project))).exits(
    1,
  );
  expect(run.step("a").state).toBe("failed");
  expect((await project.proctor("log", "a")).stdout).toMatch(
    /1 test failed:\s+test.a.test.js > adds/,
  );
});

projectTest("results are recorded in an activated environment", async ({ project, skip }) => {
  const source =
    "import unittest, lib\nclass Sum(unittest.TestCase):\n    def test_adds(self): assert lib.SUM == 5\n";
  const files = {
    "test_sum.py": source,
    "src/lib.py": "SUM = 5\n",
    ".gitignore": "__pycache__\n.venv\n",
  };
  project.create(inOrder(item("a")), files);
  const venv = path.join(project.repo, ".venv");
  execFileSync(need({ skip }, "python3"), ["-m", "venv", "--without-pip", venv]);
  Object.assign(project.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${project.env.PATH}` });
  project.agent('echo "SUM = 6" > src/lib.py');
  const run = await project.run("--check", "PYTHONPATH=src python -m unittest", "--attempts", "1");
  expect(run.exits(1).step("a").reason).toContain("test_sum.Sum.test_adds");
});
