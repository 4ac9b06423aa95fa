// What a check learns of each test from the real runners, with no flag from the user.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { runProcess } from "../../src/process/run.ts";
import { LocalCheckRunner } from "../../src/verify/local-runner.ts";
import { need } from "../support/programs.ts";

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
    pool: { lend: (_, work) => work({ site }) },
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
    outside: (line) => execFileSync("/bin/sh", ["-c", line], { cwd: site.path, env: { CI: "true", ...env } }),
  };
}

/** The runner prints the same with and without proctor, but for its timings. */
async function expectSameOutput(context, files, command, more = {}) {
  const run = await check(context, files, `${command} > out.txt 2> err.txt; echo $? >> out.txt`, more);
  const printed = () => `${run.read("out.txt")}${run.read("err.txt")}`.replace(/\d+\.\d+|\(\d+\) panicked/g, "#");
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
  "sub/inner.py": "import unittest\nclass Inner(unittest.TestCase):\n    def test_inner(self): self.fail()\n",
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
    expect(run.failures).toMatch(/^1 test failed:\n\n\S+test_breaks\n.*wrong sum.*test_sum.py:11/s);
  });

  test.for(["python3 -m unittest discover -s sub", "pytest -v"])(
    "%s prints what it always does",
    (command, context) => {
      for (const name of ["python3", "pytest"]) need(context, name);
      return expectSameOutput(context, PYTHON_FILES, command);
    },
  );

  test.for(["python3 -m unittest", "pytest"])("%s that exits early has run no tests", async (command, context) => {
    for (const name of ["python3", "pytest"]) need(context, name);
    const halfway = PYTHON.replace("for n in", "os._exit(0)\n        for n in");
    for (const source of ["import os\nos._exit(0)\n", halfway]) {
      const run = await check(context, { "test_sum.py": source }, command);
      expect([run.fault, run.tests, run.stoppedEarly]).toEqual([null, {}, true]);
    }
    expect((await check(context, { "test_sum.py": "" }, command)).tests).toEqual({});
  });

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
    const setUp = PYTHON.replace("    def test_adds", "    @classmethod\n    def setUpClass(cls): 1 / 0\n$&");
    const run = await check(context, { "test_a.py": "import missing\n", "test_b.py": setUp }, "python3 -m unittest");
    const names = ["test_a.py", ...Object.keys(three("test_b.Sum.test_"))];
    expect(run.tests).toEqual(Object.fromEntries(names.map((name) => [name, "failed"])));
  });

  test("the user's sitecustomize and report file are kept", async (context) => {
    need(context, "pytest");
    const files = { "own/sitecustomize.py": "print('own hook')\n", "test_sum.py": PYTHON };
    const run = await check(context, files, "pytest --junitxml=r.xml; cat r.xml", { PYTHONPATH: "own" });
    expect(run.output).toMatch(/^own hook\n.*<testcase/s);
    expect(run.tests).toEqual(three("test_sum.py::Sum::test_"));
  });

  test("a script that runs no tests has no results", async (context) => {
    need(context, "python3");
    expect((await check(context, { "a.py": "import unittest\n" }, "python3 a.py")).tests).toBeNull();
  });
});
