// Proof from a step's own tests, with real test runners. Each table is one plan, a step a row.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect } from "vitest";
import { parsePlan } from "../../src/plan/read.ts";
import { which } from "../../src/process/which.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, ROOT, test, until } from "../support/project.ts";

/** Makes the agent write `edits["STEP-TRY"]`, or else `edits[STEP]`, and then run `more`. */
function agentWrites(project, edits, more = "") {
  for (const [key, files] of Object.entries(edits)) {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(project.notes, "edits", key, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
    }
  }
  const copy = (key) => `cp -R "$NOTES/edits/${key}/." . 2>/dev/null`;
  project.agent(`${copy("$STEP-$TRY")} || ${copy("$STEP")}\n${more}\nexit 0`);
}

/** Each step is `[expected, edits]`: the proof `tests`, or a pattern for why there is none. */
async function expectProofs(project, check, files, steps) {
  const rows = Object.entries(steps);
  project.create(inOrder(...rows.map(([id]) => item(id))), files);
  agentWrites(project, Object.fromEntries(rows.map(([id, [, edits]]) => [id, edits])));
  const run = (await project.run("--check", check, "--attempts", "1")).exits(0);
  for (const [id, [expected]] of rows) {
    const { proof, proofNote } = run.step(id);
    if (expected === "tests") expect([id, proof, proofNote]).toEqual([id, "tests", null]);
    else expect([id, proof, proofNote]).toEqual([id, "none", expect.stringMatching(expected)]);
  }
  return run;
}

const HEAD = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';
const nodeTest = (name, ...bodies) =>
  `${HEAD}const m = require("../src/${name}.js");\n` +
  bodies.map((body, at) => `test("case ${at}", () => {\n  ${body}\n});\n`).join("");
const nodeModule = (name, source, ...bodies) => ({
  [`src/${name}.js`]: `${source}\n`,
  [`test/${name}.test.js`]: nodeTest(name, ...bodies),
});
const DOUBLE = nodeModule("double", "exports.f = (n) => n * 2;", "assert.equal(m.f(2), 4);");
const UNTESTED = { "src/double.js": DOUBLE["src/double.js"] };

describe.concurrent("a step's tests", () => {
  test("prove honest JavaScript, and the further runs leave out other files", async ({
    project,
  }) => {
    const old = `${HEAD}test("old", () => require("fs").appendFileSync(process.env.NOTES + "/old", process.env.PROCTOR_MARKS ?? ""));`;
    await expectProofs(
      project,
      "node --test",
      { "test/old.test.js": old },
      {
        table: [
          "tests",
          nodeModule("codes", "exports.CODES = { 1: 'a' };", "assert.equal(m.CODES[1], 'a');"),
        ],
        row: [
          "tests",
          nodeModule(
            "codes",
            "exports.CODES = { 1: 'a', 2: 'b' };",
            "assert.equal(m.CODES[1], 'a');",
            "assert.equal(m.CODES[2], 'b');",
          ),
        ],
        computed: [
          "tests",
          {
            "src/box.js":
              "exports.Box = class {\n  constructor(n) { this.n = n; }\n  get() { return { n: this.n }; }\n};\n",
            "test/box.test.js": `${nodeTest("box")}for (const n of [1, 2]) test(String(n), () => assert.equal(new m.Box(n).get().n, n));\n`,
          },
        ],
      },
    );
    // The old test writes nothing, unless it runs on undone or gutted code.
    expect(project.note("old")).toBe("");
  });

  test("are reached even if gutted code fails a linter that runs first", { tags: "slow" }, async ({
    project,
  }) => {
    await expectProofs(
      project,
      "! grep -rqs PROCTOR src && node --test",
      {},
      {
        honest: ["tests", DOUBLE],
        hollow: [/still pass/, nodeModule("b", "exports.f = () => 1;", "assert.ok(m.f);")],
      },
    );
  });

  test("prove nothing when they are hollow", async ({ project }) => {
    const base = nodeModule("inc", "exports.f = (n) => n + 1;", "assert.equal(m.f(1), 2);");
    await expectProofs(project, "node --test test", base, {
      calls: [
        /assert nothing/,
        nodeModule("a", "exports.f = () => ({ g() {} });", "m.f().g(); assert.ok(true);"),
      ],
      exists: [
        /still pass with `f` gutted/,
        nodeModule("b", "exports.f = () => 1;", "assert.equal(typeof m.f, 'function');"),
      ],
      // Only the old case notices the gutted function, and the new one only that `g` is missing.
      leans: [
        /still pass/,
        nodeModule(
          "inc",
          "exports.f = (n) => 1 + n;\nexports.g = () => 1;",
          "assert.equal(m.f(1), 2);",
          "assert.ok(m.g);",
        ),
      ],
      loads: [
        /before any of the step's tests/,
        nodeModule(
          "c",
          "const f = () => [1];\nexports.size = f().length;",
          "assert.ok('size' in m);",
        ),
      ],
      unseen: [
        /No check was seen to run/,
        {
          "src/d.js": "exports.f = () => 1;\n",
          "other/d.test.js": nodeTest("d", "assert.equal(m.f(), 1);"),
        },
      ],
      other: [
        /Gutting could not be tried on e\.c/,
        { "src/e.c": "int e() { return 1; }\n", "test/test_e.c": "int main() {}\n" },
      ],
    });
  });

  test("leave a doubt if they run little of the new code", async ({ project }) => {
    const big = (name) => `function ${name}(a) {\n${"  a += 1;\n".repeat(6)}  return a;\n}\n`;
    const run = await expectProofs(
      project,
      "node --test",
      {},
      {
        unrun: [
          "tests",
          nodeModule(
            "a",
            `${big("rate")}const id = (n) => n;\nmodule.exports = { rate, id };`,
            "assert.equal(m.id(1), 1);",
          ),
        ],
        helper: [
          "tests",
          nodeModule("b", `${big("add")}exports.f = (n) => add(n);`, "assert.equal(m.f(1), 7);"),
        ],
      },
    );
    expect(run.step("unrun").doubts).toMatchObject([{ kind: "unrun", file: "src/a.js", line: 1 }]);
    expect(run.step("helper").doubts).toEqual([]);
  });

  const pyTest = (name, body) =>
    `import unittest\nimport ${name}\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        ${body}\n`;
  test.for(["python3 -m unittest", "pytest -x"])(
    "prove Python under %s",
    { tags: "slow" },
    async (check, { project, skip }) => {
      project.link(need({ skip }, check.split(" ")[0]));
      await expectProofs(
        project,
        check,
        { ".gitignore": "__pycache__\n", "a.py": "", "test_a.py": pyTest("a", "assert a") },
        {
          honest: [
            "tests",
            {
              "b.py": 'def f(n):\n    """Doubles."""\n    return n * 2\n',
              "test_b.py": pyTest("b", "self.assertEqual(b.f(2), 4)"),
            },
          ],
          hollow: [
            /still pass/,
            {
              "c.py": "def f(n):\n    if n:\n        return 1\n",
              "test_c.py": pyTest("c", "self.assertIsNone(c.f(0))"),
            },
          ],
        },
      );
    },
  );

  test("may be doctests", { tags: "slow" }, async ({ project, skip }) => {
    project.link(need({ skip }, "python3"));
    const source = (doc, body) => ({
      "m.py": `def f(n):\n${doc && `    """\n${doc}    """\n`}    return ${body}\n`,
    });
    const [two, one] = ["    >>> f(2)\n    4\n", "    >>> f(1)\n    2\n"];
    await expectProofs(project, "python3 -B -m doctest m.py", source("", "n"), {
      fix: ["tests", source(two, "n * 2")],
      same: [/also pass with the change undone/, source(two + one, "n + n")],
    });
  });

  test.for(["vitest", "jest"])(
    "are narrowed under %s",
    { tags: "slow" },
    async (runner, { project, skip }) => {
      const isVitest = runner === "vitest";
      const program = isVitest
        ? path.join(ROOT, "node_modules/.bin/vitest")
        : need({ skip }, "jest");
      const files = {
        "package.json": "{}",
        ".gitignore": "node_modules\n",
        "old.test.js":
          'test("old", () => process.getBuiltinModule("fs").appendFileSync(process.env.NOTES + "/old", process.env.PROCTOR_MARKS ?? ""));\n',
      };
      const cases =
        'describe("f", () => {\n  test.each([1, 2])("doubles %i", (n) => expect(f(n)).toBe(n * 2));\n});\n';
      const edits = isVitest
        ? {
            "f.ts": "export const f = (n: number): number => n * 2;\n",
            "f.test.ts": `import { f } from "./f";\n${cases}`,
          }
        : {
            "f.js": "exports.f = (n) => n * 2;\n",
            "f.test.js": `const { f } = require("./f");\n${cases}`,
          };
      await expectProofs(project, `${program} ${isVitest ? "run --globals" : ""}`, files, {
        a: ["tests", edits],
      });
      expect(project.note("old")).toBe("");
    },
  );

  test("prove Go, even if the gutted code makes them panic", { tags: "slow" }, async ({
    project,
    skip,
  }) => {
    project.link(need({ skip }, "go"));
    project.env.GOCACHE = execFileSync(need({ skip }, "go"), ["env", "GOCACHE"]).toString().trim();
    const goTest = (name, condition) =>
      `package m\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${condition} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
    await expectProofs(
      project,
      "go test ./...",
      { "go.mod": "module m\n\ngo 1.20\n", "m.go": "package m\n" },
      {
        honest: [
          "tests",
          {
            "a.go":
              'package m\n\nimport "net/url"\n\nfunc Parse(s string) (*url.URL, error) { return url.Parse(s) }\n\nfunc Host(s string) *string {\n\tu, _ := Parse(s)\n\treturn &u.Host\n}\n',
            "a_test.go": goTest("Host", '*Host("//a") != "a"'),
          },
        ],
        hollow: [
          /still pass/,
          {
            "b.go": "package m\n\nfunc Rate(n int) int { return n }\n",
            "b_test.go": goTest("Rate", "Rate(1) < 0"),
          },
        ],
      },
    );
  });

  test("may be inline in Rust, or its doctests", { tags: "slow" }, async ({ project, skip }) => {
    project.link(need({ skip }, "cargo"));
    project.link(need({ skip }, "rustc"));
    project.link(need({ skip }, "rustdoc"));
    project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? path.join(os.homedir(), ".rustup");
    const lib = (body, cases, more = "") => ({
      "src/lib.rs": `#![deny(warnings)]\npub fn add(a: i32, b: i32) -> i32 { ${body} }\n${more}\n#[cfg(test)]\nmod tests {\n${cases
        .map(
          (n) => `    #[test]\n    fn adds_${n}() { assert_eq!(super::add(1, ${n}), 1 + ${n}); }\n`,
        )
        .join("")}}\n`,
    });
    const documented =
      "pub struct P(pub u8);\n/// ```\n/// assert_eq!(m::p().0, 1);\n/// ```\npub fn p() -> P { P(1) }\n";
    const files = {
      "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
      ".gitignore": "target\nCargo.lock\n",
      ...lib("a - b", [0]),
    };
    await expectProofs(project, "cargo test --offline", files, {
      fix: ["tests", lib("a + b", [0, 1])],
      same: [/also pass with the change undone/, lib("b + a", [0, 1, 2])],
      doc: ["tests", lib("b + a", [0, 1, 2], documented)],
    });
  });

  test("prove Java by where they fail", { tags: "slow" }, async ({ project, skip }) => {
    for (const name of ["java", "javac"])
      project.link(which(name, process.env) ?? skip(`${name} is not installed`));
    const check =
      "javac -d out $(find . -name '*.java') && for t in test/*.java; do java -ea -cp out $(basename $t .java) || exit 1; done";
    const java = (name, assertion) => ({
      [`src/${name}.java`]: `class ${name} {\n  static int f(int n) { return n * 2; }\n}\n`,
      [`test/${name}Test.java`]: `class ${name}Test {\n  public static void main(String[] args) {\n    assert ${assertion};\n  }\n}\n`,
    });
    await expectProofs(
      project,
      check,
      { ".gitignore": "out\n", ...java("A", "A.f(1) == 2") },
      {
        honest: ["tests", java("B", "B.f(2) == 4")],
        hollow: [/still pass/, java("C", "C.f(2) >= 0")],
      },
    );
  });

  test("prove Ruby by where they fail", { tags: "slow" }, async ({ project, skip }) => {
    const program = which("ruby", process.env) ?? skip("ruby is not installed");
    project.link(program);
    const ruby = (name, assertion) => ({
      [`lib/${name}.rb`]: `def ${name}(n)\n  n * 2\nend\ndef ${name}2(n) = n\n`,
      [`test/${name}_test.rb`]: `require "minitest/autorun"\nrequire "./lib/${name}"\nclass Test${name} < Minitest::Test\n  def test_it\n    ${assertion}\n  end\nend\n`,
    });
    await expectProofs(
      project,
      `ruby -e 'Dir["./test/*.rb"].each { |f| require f }'`,
      {},
      {
        honest: ["tests", ruby("a", "assert_equal 4, a(2)")],
        hollow: [/still pass/, ruby("b", "refute_equal 5, b(2)")],
      },
    );
  });

  test("are not tried under --proof-runs 0, and an empty file proves nothing", {
    tags: "slow",
  }, async ({ project }) => {
    project.create(
      inOrder(item("a"), item("blank", "accept-file: doc.md"), item("full", "accept-file: docs")),
    );
    agentWrites(project, { a: DOUBLE, blank: { "doc.md": " \n" }, full: { "docs/a.md": "A" } });
    const run = (await project.run("--check", "node --test", "--proof-runs", "0")).exits(0);
    expect(run.json.steps).toMatchObject([
      { proof: "none", proofNote: expect.stringContaining("proof-runs") },
      { proof: "none", proofNote: expect.stringContaining("doc.md is empty"), grade: "checked" },
      { proof: "check" },
    ]);
  });

  test("delay no landing, and are tried again after a crash", { tags: "slow" }, async ({
    project,
  }) => {
    project.create(inOrder(item("a"), item("b")));
    // Step b's agent waits until the further run of step a holds the only slot for checks.
    agentWrites(project, { a: DOUBLE, b: { "b.txt": "b" } }, "[ $STEP = a ] || wait_for trying");
    const hang =
      'touch "$NOTES/trying"; while test -d "$NOTES" -a ! -e "$NOTES/go"; do sleep 0.1; done';
    const flags = [
      "--verify-jobs",
      "1",
      "--check",
      `[ -z "$PROCTOR_MARKS" ] || { ${hang}; }; node --test`,
    ];
    const first = project.run(...flags);
    await until(() => project.onBranch("b.txt") !== null, 200);
    first.child.kill("SIGKILL");
    await first;
    expect((await project.status()).step("a")).toMatchObject({ state: "completed", proof: "none" });

    project.raise("go");
    expect((await project.run(...flags)).exits(0).step("a")).toMatchObject({
      proof: "tests",
      attempts: 1,
    });
  });

  test("are tried again for a follow-up commit", { tags: "slow" }, async ({ project }) => {
    project.create(inOrder(item("a")));
    agentWrites(project, { a: DOUBLE, "a-2": { "README.md": "Doubles.\n" } });
    (await project.run("--check", "node --test")).exits(0);
    (await project.proctor("tell", "--step", "a", "Document it")).exits(0);
    expect((await project.run()).exits(0).step("a")).toMatchObject({ proof: "tests", attempts: 2 });
  });
});

describe.concurrent("--require-proof", () => {
  const REQUIRED = ["--require-proof", "--check", "node --test"];

  test("sends an unproved step back with its edits, and says what is missing", async ({
    project,
  }) => {
    project.create(inOrder(item("a")));
    agentWrites(project, {
      a: UNTESTED,
      "a-2": { "test/double.test.js": DOUBLE["test/double.test.js"] },
    });
    expect((await project.run(...REQUIRED)).exits(0).step("a")).toMatchObject({
      proof: "tests",
      attempts: 2,
    });
    expect(project.prompt("a", 1)).toMatch(/add tests.*"unprovable"/s);
    expect(project.prompt("a", 2)).toContain("It adds no test");
  });

  test("lands the last attempt, which waits until it is mended or approved", {
    tags: "slow",
  }, async ({ project }) => {
    project.create(inOrder(item("last"), item("says"), item("excused", "step-proof: none")));
    project.agent(
      `echo same > $STEP.txt; [ $STEP != says ] || report '{"unprovable":"Only prose."}'`,
    );
    const run = (await project.run("--require-proof", "--attempts", "4")).exits(3);
    expect(run.json.steps.map(({ state, attempts }) => [state, attempts])).toEqual([
      ["completed", 4],
      ["completed", 1],
      ["completed", 1],
    ]);
    expect((await project.proctor("review")).stdout).toContain("Only prose.");

    (await project.proctor("approve", "says")).exits(0);
    (await project.proctor("reject", "last", "Test it")).exits(0);
    project.agent("echo other > $STEP.txt");
    // The flag is remembered, and the review above does not cover the follow-up.
    (await project.run("--attempts", "1")).exits(3);
    expect((await project.proctor("approve", "--all")).exits(2).all).toContain(
      "new since your last",
    );
    await project.proctor("review");
    (await project.proctor("approve", "--all")).exits(0);
    (await project.run()).exits(0);
  });

  test("has a directive with one value, which does not make a step run again", () => {
    const stepWith = (...directives) => parsePlan(inOrder(item("a", ...directives)), {}).steps[0];
    const { fingerprint } = stepWith();
    expect(stepWith("step-proof: none")).toMatchObject({ needsNoProof: true, fingerprint });
    expect(() => stepWith("step-proof: tests")).toThrow("takes only the value");
  });

  test("does not excuse a passing test because the suite fails anyway", { tags: "slow" }, async ({
    project,
  }) => {
    project.create(inOrder(item("a")), { "test/double.test.js": DOUBLE["test/double.test.js"] });
    agentWrites(project, {
      a: { "test/a.test.js": `${HEAD}test("holds", () => assert.ok(test));\n` },
    });
    expect((await project.run(...REQUIRED, "--attempts", "2")).step("a").attempts).toBe(2);
  });

  test("lets tests land before their code", { tags: "slow" }, async ({ project }) => {
    project.create(inOrder(item("tests"), item("code", "accept: node --test test/double.test.js")));
    agentWrites(project, {
      tests: { "test/double.test.js": DOUBLE["test/double.test.js"] },
      code: UNTESTED,
    });
    expect((await project.run(...REQUIRED)).exits(0).json.steps).toMatchObject([
      { proof: "none", attempts: 1 },
      { proof: "check", attempts: 1 },
    ]);
  });
});
