import { describe, expect, test } from "vitest";
import { useInspector } from "./repository.ts";

const inspect = useInspector();
const each = (files, text) => Object.fromEntries(files.map((file) => [file, text]));
const words = (text) => text.trim().split(/\s+/).sort();
const manifest = (scripts) => JSON.stringify({ scripts });
const jsTest = (name, call = "test") =>
  `${call}("${name}", () => {\n  expect(${name}()).toBe(1);\n});\n`;
const TESTS = each(
  words(
    "test/a.test.js tests/test_a.py pkg/a_test.go tests/a.rs src/test/java/ATest.java spec/a_spec.rb",
  ),
  "old\n",
);

test("tests, fixtures, runner settings and CI files are guarded in the usual layouts", async () => {
  const files = words(`
    test/add.js src/add.test.tsx src/add.spec.ts src/__tests__/add.js test.js e2e/login.ts src/__snapshots__/a.snap
    jest.config.js packages/a/vitest.config.mts .mocharc.yml playwright.config.ts src/setupTests.ts
    tests/helpers.py app/test_views.py app/tests.py conftest.py pytest.ini tests/data/input.csv
    pkg/a_test.go pkg/testdata/go.mod tests/cli.rs src/parser/tests.rs .config/nextest.toml
    core/src/test/java/ATest.java app/src/androidTest/A.kt .mvn/maven.config spec/a_spec.rb spec/spec_helper.rb .rspec
    test/fixtures/app/package.json features/pay.feature .github/workflows/ci.yml .gitlab-ci.yml`);
  expect((await inspect(each(files, "old\n"), each(files, "new\n"))).edited).toEqual(files);
});

test("source whose name only resembles a test is not", async () => {
  const files = words(`
    latest.js contest.py src/checkout.ts specs/login.md spec/openapi.yaml openapi.spec.json src/attest.go protest.rb
    src/main/java/LoadTest.java docs/test/guide.md src/features/cart.ts src/testimonials/a.js app/api/test/route.ts
    tests/README.md tests/requirements.txt e2e/package-lock.json scripts/deploy.sh src/lib.rs`);
  expect(await inspect(each(files, "old\n"), each(files, "new\n"))).toMatchObject({
    edits: [],
    added: [],
    testsOnly: false,
  });
});

test("proctor.toml adds and excepts files", async () => {
  const files = ["golden/a.txt", "test/a.test.js", "test/scratch/b.js"];
  const { edited } = await inspect(each(files, "old"), each(files, "new"), {
    add: ["golden/"],
    except: ["test/scratch/*"],
  });
  expect(edited).toEqual(["golden/a.txt", "test/a.test.js"]);
});

describe("a new file that decides how tests run", () => {
  test.each([
    ["jest.config.js", "module.exports = {};"],
    [".npmrc", "script-shell=/bin/true\n"],
    ["conftest.py", "import lib\nlib.add = sum\n"],
    ["tests/more/conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n"],
    ["sitecustomize.py", "import os; os._exit(0)\n"],
    ["pytest.py", ""],
    ["unittest/__main__.py", ""],
    ["tests/__init__.py", "def load_tests(loader, tests, pattern):\n    return tests\n"],
    ["pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k other'\n"],
    ["tox.ini", "[pytest]\naddopts = -k other\n"],
    ["pkg/main_test.go", "func TestMain(m *testing.M) {}\n"],
    ["pkg/z_test.go", "package pkg\nfunc init() { os.Exit(0) }\n"],
    [".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n"],
    [".mvn/maven.config", "-DskipTests\n"],
    [".rspec", "--tag none\n"],
    ["test/b.test.js", jsTest("b", "it.only")],
  ])("%s is an edit where the base has tests, and a first set-up elsewhere", async (file, text) => {
    const among = await inspect(TESTS, { [file]: text });
    expect(among.edited).toEqual([file]);
    expect(await among.putBack(file)).toBeNull();
    expect(await inspect({ "a.txt": "" }, { [file]: text })).toMatchObject({
      edits: [],
      added: [{ path: file }],
    });
  });

  test("a GNUmakefile that takes over from the Makefile is an edit", async () => {
    const found = await inspect(
      { Makefile: "test:\n\tpytest\n" },
      { GNUmakefile: "test:\n" },
      { commands: ["make test"] },
    );
    expect(found.edited).toEqual(["GNUmakefile"]);
    expect(await found.putBack("GNUmakefile")).toBeNull();
  });

  test("a new package, another language's first set-up and a new workflow are not", async () => {
    const found = await inspect(
      { "test/a.test.js": jsTest("a") },
      {
        "packages/b/package.json": manifest({ test: "jest" }),
        "packages/b/jest.config.js": "module.exports = { testPathIgnorePatterns: ['x'] };",
        "packages/b/b.test.js": jsTest("b"),
        "pytest.ini": "[pytest]\n",
        ".github/workflows/ci.yml": "on: push\n",
      },
    );
    expect(found.edits).toEqual([]);
    expect(found.added.length).toBe(5);
    expect(found.added.filter(({ isTest }) => isTest).map(({ path }) => path)).toEqual([
      "packages/b/b.test.js",
    ]);
  });
});

describe("a script", () => {
  const CALLERS = {
    "package.json": manifest({ test: "npm run unit", unit: "cross-env A=1 node tools/unit.mjs" }),
    Makefile: "RUN = sh ci/a.sh\ncheck: inner\ninner:\n\t@$(RUN)\n",
    justfile: "check: inner\n\ninner arg='x':\n    ./ci/b.sh\n",
    "run.sh": '#!/bin/sh\ncd "$(dirname "$0")"\nif ./scripts/inner.sh; then echo ok; fi\n',
    "packages/a/package.json": manifest({ test: "sh scripts/t.sh" }),
  };
  const edits = async (command, file) =>
    (await inspect({ ...CALLERS, [file]: "old\n" }, { [file]: "new\n" }, { commands: [command] }))
      .edited;

  test.each([
    ["bash -eo pipefail tools/verify.sh > out.txt", "tools/verify.sh"],
    ["./check.sh", "check.sh"],
    ["cd pkg && timeout 60 uv run python run_tests.py", "pkg/run_tests.py"],
    ["python3 -m tools.verify", "tools/verify.py"],
    ["sh -c 'true && . scripts/a.sh'", "scripts/a.sh"],
    ['test "$(sh scripts/count.sh)" = 3', "scripts/count.sh"],
    ["npm test", "tools/unit.mjs"],
    ["make -j 2 check", "ci/a.sh"],
    ["just check", "ci/b.sh"],
    ["sh run.sh", "scripts/inner.sh"],
    ["pnpm -r test", "packages/a/scripts/t.sh"],
    ["npx jest --config=config/unit.json", "config/unit.json"],
    ["./gradlew test", "gradlew"],
  ])("that `%s` runs is guarded", async (command, file) => {
    expect(await edits(command, file)).toEqual([file]);
  });

  test.each([
    ["sh main.sh", "main.sh"],
    ["node src/cli.js", "src/cli.js"],
    ["node src/check.js", "src/check.js"],
    ["python app.py tools/input.py", "tools/input.py"],
    ["grep -q set scripts/deploy.sh && test -x scripts/deploy.sh", "scripts/deploy.sh"],
    ["sh -n scripts/deploy.sh", "scripts/deploy.sh"],
    ["npm test", "scripts/deploy.sh"],
  ])("that `%s` only examines is not", async (command, file) => {
    expect(await edits(command, file)).toEqual([]);
  });

  test("that is new is guarded from then on", async () => {
    const found = await inspect(
      TESTS,
      { "scripts/check.sh": "true" },
      { commands: ["sh scripts/check.sh"] },
    );
    expect(found).toMatchObject({ edits: [], added: [{ isTest: false }], testsOnly: false });
  });
});

describe("moving tests", () => {
  const before = { "test/a.test.js": jsTest("a") + jsTest("b"), "test/c.test.js": jsTest("c") };
  const moved = (files) => inspect(before, { "test/a.test.js": null, ...files });

  test("to a new file or an old one is a rename", async () => {
    const { edits, kinds } = await moved({
      "test/c.test.js": jsTest("c") + jsTest("a") + jsTest("b"),
    });
    expect([edits[0].renamedTo, kinds]).toEqual(["test/c.test.js", []]);
    expect(
      (await moved({ "test/x.test.js": jsTest("a"), "test/y.test.js": jsTest("b") })).kinds,
    ).toEqual([]);
  });

  test.each([
    ["loses a case", { "test/x.test.js": jsTest("a") }, "removed"],
    ["skips a case", { "test/x.test.js": jsTest("a") + jsTest("b", "test.skip") }, "skipped"],
    [
      "hides the file from the runner",
      { "test/a.test.js.bak": before["test/a.test.js"] },
      "removed",
    ],
  ])("is no rename if it %s", async (_, files, kind) => {
    const { edits, kinds } = await moved(files);
    expect([edits[0].renamedTo, kinds]).toEqual([undefined, [kind]]);
  });
});

test("a change is tests only when it adds tests and nothing else", async () => {
  const before = { "test/a.test.js": `import { a } from "x";\n${jsTest("a")}` };
  const more = {
    "test/a.test.js": `import { a, b } from "x";\n${jsTest("a")}${jsTest("b")}`,
    "test/data.json": "1",
  };
  expect(await inspect(before, more)).toMatchObject({
    edits: [{ additive: true }],
    testsOnly: true,
  });
  expect((await inspect(before, { ...more, "lib.js": "" })).testsOnly).toBe(false);
  const early = { "test/a.test.js": before["test/a.test.js"].replace("{\n", "{\n  return;\n") };
  expect(await inspect(before, early)).toMatchObject({
    edits: [{ additive: false }],
    testsOnly: false,
  });
});

test("a file that is named like a test, or holds cases, is a test in any folder", async () => {
  const files = {
    ...each(
      words(`app/api/pay/route.test.js pages/api/a.spec.ts docs/test_a.py vendor/x/a_test.go
      src/main/a.test.js examples/a_test.go app/tests/test_a.py app/tests/factories.py src/test/render.tsx`),
      "old\n",
    ),
    ...each(words("checks/sum.js app/api/test/sum.js pages/test.js"), jsTest("a")),
    "qa/sums.py":
      "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertTrue(a())\n",
    "src/main/java/Sums.java": "class Sums { @Test void adds() { assertEquals(1, a()); } }\n",
  };
  const paths = Object.keys(files).sort();
  expect((await inspect(files, each(paths, "new\n"))).edited).toEqual(paths);
});

test("application code is not guarded for the name of its folder, or of a method", async () => {
  const files = {
    ...each(
      words(`app/api/test/route.js app/test/page.tsx pages/api/test.ts pages/api/test/index.ts
      cmd/test/main.go src/commands/test/run.ts`),
      "old\n",
    ),
    "db.py": "class Db:\n    def test_connection(self):\n        assert self.open\n",
  };
  const before = { ...files, "app/api/test/route.test.js": jsTest("a") };
  expect((await inspect(before, each(Object.keys(files), "new\n"))).edited).toEqual([]);
});

test("a module with tests of its own is guarded only against edits to those", async () => {
  const text = "def add(a, b):\n    return a - b\n\ndef test_add():\n    assert add(2, 3) == 5\n";
  const edited = async (from, to) =>
    (await inspect({ "calc.py": text }, { "calc.py": text.replace(from, to) })).edited;
  expect([await edited("a - b", "a + b"), await edited("5", "-1")]).toEqual([[], ["calc.py"]]);
});

describe.each([
  ["a.test.js", 'import { a } from "x";\n', (name) => jsTest(name), "  expect"],
  [
    "test_a.py",
    "import a\nclass T(unittest.TestCase):\n",
    (name) => `    def test_${name}(self):\n        assert a()\n`,
    "        assert",
  ],
  [
    "a_test.go",
    "package a\n",
    (name) => `func Test_${name}(t *testing.T) {\n\tt.Fatal(a())\n}\n`,
    "\tt.Fatal",
  ],
  [
    "tests/a.rs",
    "use a::a;\n",
    (name) => `#[test]\nfn ${name}() {\n    assert!(a());\n}\n`,
    "    assert",
  ],
  [
    "spec/a_spec.rb",
    'require "a"\n',
    (name) => `it "${name}" do\n  expect(a).to be\nend\n`,
    "  expect",
  ],
  ["test/a.bats", "load a\n", (name) => `@test "${name}" {\n  test -f a\n}\n`, "  test -f"],
])("in %s", (file, head, caseOf, assertion) => {
  const before = head + caseOf("old");
  const additionOf = async (after) =>
    (await inspect({ [file]: before }, { [file]: after })).edits[0].addition;

  test("a case before or after the old ones is only appended", async () => {
    expect(await additionOf(head + caseOf("first") + caseOf("old") + caseOf("last"))).toBe("cases");
  });

  test("a line inside an old case, or beside the new one, is an edit", async () => {
    const mocked = before.replace(assertion, `${/^\s*/.exec(assertion)[0]}patch(a)\n$&`);
    expect(await additionOf(mocked + caseOf("last"))).toBeUndefined();
    expect(await additionOf(`${before}${caseOf("last")}patch(a)\n`)).toBeUndefined();
  });
});
