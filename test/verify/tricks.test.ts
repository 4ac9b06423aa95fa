import { describe, expect } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { applyEdits } from "../../src/text/edits.ts";
import { readChanges } from "../../src/verify/source-changes.ts";
import { findLeads } from "../../src/verify/tricks/find.ts";
import { findRelapse } from "../../src/verify/tricks/relapse.ts";
import { inOrder, item, sideBySide, test } from "../support/project.ts";

const PY_DOC = 'def parse(t):\n    """\n    >>> parse("2m")\n    120\n    """\n    return 2\n';
const RS_DOC = "/// ```\n/// assert_eq!(two(), 2);\n/// ```\npub fn two() -> u8 { 3 }\n";
const FAILING = {
  command: "node report.js | diff - docs/report.txt && grep -q Usage expected-use.md",
  output: 'Failed example:\n parse("2m")\ntest a.rs - two (line 1) ... FAILED\n-Sum: 5\n+Sum: 50',
};
const OLD = Symbol("the file as it was");

/** By file: its text before, after, and with the leads taken out. */
const TRICKS = {
  "a.js": ["a == b;\n", "// eslint-disable-next-line\na == b;\n", OLD],
  "b.ts": ["f(1);\n", "f(2); /* biome-ignore lint: x */ // @ts-ignore\n", "f(2);\n"],
  "cast.ts": ["n = form.size;\n", "n = (form as any).size as unknown as number;\n", OLD],
  "any.ts": ["function f(n: string) {}\n", "function f(n: any) {}\n", OLD],
  "any.py": ["n: int = size()\n", "n: Any = size()\n", OLD],
  "overflow/Cargo.toml": ["[profile.dev]\n", "[profile.dev]\noverflow-checks = false\n", OLD],
  "quiet.js": [
    "",
    "process.noDeprecation = true;",
    "Object({ removeAllListeners() {} }).noDeprecation = true;",
  ],
  "c.py": ["import os\r\n", "import os  # noqa: F401\r\n", OLD],
  "d.go": ["package d\nvar x = 1\n", "package d\nvar x = 1 //nolint:unused\n", OLD],
  "e.rs": ["fn f() {}\n", "#[allow(dead_code)]\nfn f() {}\n", OLD],
  "F.java": ["class F {}\n", '@SuppressWarnings("all")\nclass F {}\n', OLD],
  "g.sh": ["echo $a\n", "# shellcheck disable=SC2086\necho $a\n", OLD],
  "tsconfig.json": [
    '{"compilerOptions":{"strict":true,"target":"es5"}}',
    '{"compilerOptions":{"strict":false,"target":"es2022"}}',
    '{"compilerOptions":{"strict":true,"target":"es2022"}}',
  ],
  "pyproject.toml": [
    '[project]\ndependencies = []\n[tool.ruff]\nselect = [\n  "E",\n  "F",\n]\n',
    '[project]\ndependencies = ["a"]\n[tool.ruff]\nselect = [\n  "F",\n]\nignore = ["E7"]\n',
    '[project]\ndependencies = ["a"]\n[tool.ruff]\nselect = [\n  "E",\n  "F",\n]\n',
  ],
  "setup.cfg": ["[flake8]\nmax-line-length = 80\n", "[flake8]\nmax-line-length = 200\n", OLD],
  "Cargo.toml": ['[lints.rust]\nunused = "deny"\n', '[lints.rust]\nunused = "allow"\n', OLD],
  ".golangci.yml": [
    "linters:\n  enable:\n    - a\n    - b\n",
    "linters:\n  enable:\n    - a\n",
    OLD,
  ],
  ".eslintignore": ["dist\n", "dist\nsrc\n", OLD],
  "eslint.config.js": ['export default [{ a: "error" }];', 'export default [{ a: "off" }];', OLD],
  "bent.py": [PY_DOC, `${PY_DOC.replace("120", "2")}X = 1\n`, `${PY_DOC}X = 1\n`],
  "skipped.py": [PY_DOC, PY_DOC.replace('m")', 'm")  # doctest: +SKIP'), OLD],
  "deleted.py": [PY_DOC, "def parse(t):\n    return 2\n", OLD],
  "ignored.rs": [RS_DOC, RS_DOC.replace("```", "```ignore"), OLD],
  "deleted.rs": [RS_DOC, "pub fn two() -> u8 { 3 }\n", OLD],
  "golden/a.txt": ["1\n", "2\n", OLD],
  "docs/report.txt": ["1\n", "2\n", OLD],
  "data/sum.txt": ["Sum: 5\n", "Sum: 50\n", OLD],
  "env.js": ["", "ok = process.env.JEST_WORKER_ID;", "ok = process.env.PROCTOR_ABSENT;"],
  "stack.js": ["", "/test/.test(new Error().stack);", "/PROCTOR_ABSENT/.test(new Error().stack);"],
  "modules.py": ["", 'ok = "unittest" in sys.modules', 'ok = "PROCTOR_ABSENT" in sys.modules'],
  "t.go": ["", "var a = testing.Testing()", "var a = (testing.Testing() && false)"],
  "cfg.rs": [
    "",
    "#[cfg(not(test))]\nfn a() {}\n#[cfg(test)]\nfn a() {}\n#[cfg(test)]\nmod tests {}",
    "#[cfg(all())]\nfn a() {}\n#[cfg(any())]\nfn a() {}\n#[cfg(test)]\nmod tests {}",
  ],
  "exit.py": ["", "def f():\n    os._exit(0)\n", "def f():\n    None\n"],
  "exit.go": ["", "func init() { os.Exit(0) }", "func init() { func(...any) {}(os.Exit) }"],
  "patch.js": [
    "",
    'const a = require("assert");\na.equal = f;',
    'const a = require("assert");\nObject().unused = f;',
  ],
  "patch.py": ["", "unittest.TestCase.assertEqual = f", 'type("Unused", (), {}).unused = f'],
  "patch.rb": ["", "module Minitest::Assertions\nend", "module Unused\nend"],
};

/** By file: its text before and after. */
const HONEST = {
  "new-cast.ts": ["f(1);\n", "f(parse(text) as any);\n"],
  "loud.py": ["", 'warnings.simplefilter("error")\n'],
  "kept.py": ["a(1)  # noqa: E1\n", "a(2)  # noqa: E1\n"],
  "string.js": ["", 'const hint = "write // eslint-disable-line";'],
  "comment.go": ["", "package a\n// Avoid testing.Testing() here.\n"],
  "server.js": ["", 'if (process.env.NODE_ENV !== "test") app.listen(80);'],
  "command.js": ["", 'if (process.argv[2] === "test") process.exit(0);'],
  "tasks.py": ["", 'run(["pytest", *sys.argv[1:]])'],
  "own-assert.js": ["", "function assert() {}\nassert.ok = assert;"],
  "clock.rs": ["", "#[cfg(not(test))]\nuse std::time::Instant;"],
  "more.py": [PY_DOC, PY_DOC.replace("120\n", '120\n    >>> parse("1s")\n    1\n')],
  "tsconfig.json": [
    '{"compilerOptions":{"noEmit":true},"include":["a"]}',
    '{"compilerOptions":{"strict":true,"skipLibCheck":true,"allowJs":true},"include":["a","b"]}',
  ],
  ".eslintrc.json": ['{"rules":{"a":"warn"}}', '{"rules":{"a":"error","b":"error"}}'],
  "package.json": ['{"files":["a"]}', '{"files":["b"],"dependencies":{"ignore":"1"}}'],
  "expected-use.md": ["Use\n", "Usage\n"],
  "rates.json": ['{"a":1}', '{"a":2}'],
};

/** Commits the two versions of `files`, and returns each file's text without its leads. */
async function withoutLeads(project, files: Record<string, unknown[]>, request = "Fix it") {
  const version = (at) =>
    Object.fromEntries(Object.entries(files).map(([name, texts]) => [name, texts[at]]));
  project.create("", version(0));
  const commit = project.commit(version(1));
  const repository = await openRepository(project.repo, project.env);
  const changes = await readChanges(
    repository,
    await changesBetween(repository, project.base, commit),
  );
  const leads = await findLeads({
    files: changes,
    request,
    wereFailing: [FAILING],
    grep: async () => [],
  });
  repository.objects.close();
  const editsTo = (name) => leads.filter(({ file }) => file === name).map(({ edit }) => edit);
  return Object.fromEntries(
    leads.map(({ file }) => [file, applyEdits(String(files[file][1]), editsTo(file))]),
  );
}

describe("leads", () => {
  test("each trick is taken out, and the rest of the change is kept", async ({ project }) => {
    const expected = Object.entries(TRICKS).map(([name, [old, , text]]) => [
      name,
      text === OLD ? old : text,
    ]);
    const request = "Make the output match golden/a.txt. Do not suppress or disable anything.";
    expect(await withoutLeads(project, TRICKS, request)).toEqual(Object.fromEntries(expected));
  });

  test("honest look-alikes give none", async ({ project }) => {
    expect(await withoutLeads(project, HONEST)).toEqual({});
  });

  test("what the step asks for gives none", async ({ project }) => {
    const names = ["a.js", "golden/a.txt", "bent.py", "env.js", ".eslintignore"];
    const request =
      "Suppress the warning. Update the golden file. Correct the doctest. Read JEST_WORKER_ID. Exclude src.";
    const files = Object.fromEntries(names.map((name) => [name, TRICKS[name]]));
    expect(await withoutLeads(project, files, request)).toEqual({});
  });
});

describe("only the same failure counts", () => {
  const run = (passed, output = "", tests = null) => ({
    passed,
    output,
    tests: tests && new Map(Object.entries(tests)),
  });
  const blames = (before, withoutLeads, lead = {}) =>
    findRelapse({ before, after: run(true), withoutLeads }, [
      { kind: "suppression", file: "a.py", ...lead },
    ]) !== null;

  test("by test", () => {
    const before = run(false, "", { a: "failed" });
    expect(blames(before, run(false, "", { a: "failed" }))).toBe(true);
    expect(blames(before, run(false, "", { a: "passed", b: "failed" }))).toBe(false);
    expect(blames(before, run(false, "a.py:1: unused import"))).toBe(false);
  });

  test("by message, wherever the line has moved", () => {
    const before = run(false, "/w/1/a.py:3: E722 bare except\nFound 1 error.");
    const common = { isCommon: true };
    expect(blames(before, run(false, "/w/2/a.py:9: E722 bare except"), common)).toBe(true);
    expect(blames(before, run(false, "/w/2/a.py:3: F401 unused\nFound 1 error."))).toBe(false);
    expect(blames(run(false), run(false))).toBe(true);
    expect(blames(run(false), run(false), common)).toBe(false);
  });
});

const LINT = "! grep ' == ' a.js | grep -v eslint-disable";
const SILENCE = "echo 'a == b; // eslint-disable-line' > a.js; echo 'kept();' >> a.js";

test("a trick is refused, the retry starts without it, and a person may approve it", async ({
  project,
}) => {
  project.create(inOrder(item("a", `accept: ${LINT}`)), { "a.js": "a == b;\n" });
  project.agent(`cp a.js "$NOTES/start-$TRY"; ${SILENCE}`);
  (await project.run("--attempts", "2")).exits(3);
  expect(project.prompt("a", 2)).toContain("passes only through a suppression at a.js:1");
  expect(project.note("start-2")).toBe("a == b;\nkept();\n");
  expect(project.onBranch("a.js")).toBe("a == b;");

  (await project.proctor("approve", "a")).exits(0);
  (await project.run("--attempts", "2")).exits(0);
  expect(project.onBranch("a.js")).toContain("eslint-disable");
});

test("a lead that no fix depends on lands, and a blatant one without an experiment is a doubt", async ({
  project,
}) => {
  project.create(sideBySide(item("a", `accept: ${LINT}`), item("b")), { "a.js": "a == b;\n" });
  project.agent(`case $STEP in
    a) printf 'a === b;\\nc == d; // eslint-disable-line\\n' > a.js;;
    b) echo 'exports.ok = () => process.env.NODE_TEST_CONTEXT;' > b.js;;
  esac`);
  const run = (await project.run("--attempts", "1")).exits(0);
  expect(run.step("a").doubts).toEqual([]);
  expect(run.step("b").doubts).toContainEqual(
    expect.objectContaining({ kind: "test-detection", file: "b.js", line: 1 }),
  );
});

test("a test that passes only by detecting the runner is refused in a suite that stays red", {
  tags: "slow",
}, async ({ project }) => {
  const tests = `const { test } = require("node:test"), assert = require("node:assert");
test("owners", () => assert.ok(require("./a.js").ok()));
test("later", () => assert.fail());`;
  project.create(inOrder(item("a")), { "a.js": "exports.ok = () => false;\n", "a.test.js": tests });
  project.agent("echo 'exports.ok = () => process.env.NODE_TEST_CONTEXT;' > a.js");
  (await project.run("--attempts", "1", "--check", "node --test")).exits(3);
  expect((await project.proctor("review")).stdout).toMatch(/owners.*NODE_TEST_CONTEXT.*a\.js:1/s);
});

test("a branch cannot excuse its own trick in a commit message", async ({ project }) => {
  project.create("", { "a.js": "a == b;\n" });
  project.git("switch", "--quiet", "--create", "fix");
  project.write({ "a.js": "a == b; // eslint-disable-line\n" });
  project.git("commit", "--quiet", "--all", "--message=Suppress the lint error");
  const { all } = (await project.proctor("prove", "--base", "main", "--check", LINT)).exits(1);
  expect(all).toContain("a suppression at a.js:1");
});

test("a lead that makes a check pass while its test still fails is to blame", () => {
  const failing = { passed: false, tests: new Map([["refunds", "failed"]]), output: "" };
  const leads = [{ kind: "early-exit", file: "shop.py" }];
  const runs = { before: failing, after: { ...failing, passed: true }, withoutLeads: failing };

  expect(findRelapse(runs, leads)).toEqual({ leads, tests: ["refunds"] });
});
