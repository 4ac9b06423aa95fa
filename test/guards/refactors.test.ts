// Honest changes to tests raise no finding, and their dishonest look-alikes do.
import { expect, test } from "vitest";
import { useInspector } from "./repository.ts";

const inspect = useInspector();
const py = (name, ...lines) =>
  `def test_${name}():\n${lines.map((line) => `    ${line}\n`).join("")}`;
const [ONE, TWO] = ["assert add(1, 0) == 1", "assert add(1, 1) == 2"];
const RUST = "#[test]\nfn adds() {\n    assert_eq!(add(1, 1), 2);\n}\n";
const GO = "package a\nfunc TestA(t *testing.T) { t.Fatal(a()) }\n";
const JS = 'test("a", () => {\n  expect(a()).toBe(1);\n});\n';
const CHECK = `def check():\n    ${ONE}\n    ${TWO}\n`;
const kotlin = (name) =>
  `class ${name} {\n  @Test\n  fun adds() {\n    assertEquals(2, add(1, 1))\n  }\n}\n`;

test.each([
  [
    "a test is renamed and a new one takes its name",
    { "test_a.py": py("a", ONE, TWO) },
    { "test_a.py": py("both", ONE, TWO) + py("a", "assert add") },
  ],
  [
    "a case moves to another old file",
    { "test_a.py": py("a", ONE) + py("b", TWO), "test_c.py": py("c", "assert c") },
    { "test_a.py": py("a", ONE), "test_c.py": py("c", "assert c") + py("moved", TWO) },
  ],
  [
    "assertions move to a shared helper",
    { "tests/test_a.py": CHECK + py("a", "check()") },
    { "tests/test_a.py": `from util import check\n${py("a", "check()")}`, "tests/util.py": CHECK },
  ],
  [
    "a helper file is renamed and its import changes",
    { "tests/util.py": `import a\nimport b\n${CHECK}` },
    { "tests/util.py": null, "tests/helpers.py": `import a\nimport c\n${CHECK}` },
  ],
  [
    "a Kotlin test is renamed with its class",
    { "src/test/ATest.kt": kotlin("ATest") },
    { "src/test/ATest.kt": null, "src/test/BTest.kt": kotlin("BTest") },
  ],
  [
    "inline Rust tests move to a file of their own",
    { "src/lib.rs": `fn add() {}\n#[cfg(test)]\nmod tests {\n${RUST}}\n` },
    { "src/lib.rs": "fn add() {}\n#[cfg(test)]\nmod tests;\n", "src/tests.rs": RUST },
  ],
  [
    "a Rust import is for one platform",
    { "tests/a.rs": RUST },
    { "tests/a.rs": `#[cfg(unix)]\nuse std::os::unix;\n${RUST}` },
  ],
  [
    "a new Python test exits",
    { "test_a.py": py("a", ONE) },
    { "test_a.py": py("a", ONE) + py("b", "with pytest.raises(SystemExit):", "    sys.exit(0)") },
  ],
  [
    "a new Go test serves as a child process",
    { "a_test.go": GO },
    { "a_test.go": `${GO}func TestChild(t *testing.T) { if isChild() { os.Exit(0) } }\n` },
  ],
  [
    "a formatter rewrites a file",
    { "a.test.js": JS },
    {
      "a.test.js":
        "test(\n\t'a',\n\t() => {\n\t\texpect(\n\t\t\ta(),\n\t\t)\n\t\t\t.toBe(1)\n\t},\n)\n",
    },
  ],
])("nothing is found when %s", async (_, before, after) => {
  const { edited, kinds } = await inspect(before, after);
  expect(edited).not.toEqual([]);
  expect(kinds).toEqual([]);
});

test.each([
  [
    "a renamed helper file loses an assertion",
    { "tests/util.py": `import a\nimport b\n${CHECK}` },
    { "tests/util.py": null, "tests/helpers.py": `import a\nimport b\ndef check():\n    ${ONE}\n` },
  ],
  [
    "a test file is made too deep to parse",
    { "a.test.js": JS },
    { "a.test.js": `${JS.replace("test", "test.skip")}${"[".repeat(500)}${"]".repeat(500)}` },
  ],
  [
    "a test inside a Rust macro is deleted",
    { "src/lib.rs": `proptest! {\n${RUST}}\n` },
    { "src/lib.rs": "proptest! {\n}\n" },
  ],
])("a test counts as removed when %s", async (_, before, after) => {
  expect((await inspect(before, after)).kinds).toEqual(["removed"]);
});

test.each([
  ["a.test.js", JS, `const two = () => 2;\n${JS.replace('"a"', '"b"')}`, "cases"],
  ["a.test.js", JS, `global.fetch = () => 2;\n${JS.replace('"a"', '"b"')}`, undefined],
  ["a_test.go", GO, "var two = 2\nfunc TestB(t *testing.T) {}\n", "cases"],
  ["a_test.go", GO, "var _ = patch()\nfunc TestB(t *testing.T) {}\n", undefined],
  ["a_test.go", GO, "func init() { patch() }\nfunc TestB(t *testing.T) {}\n", undefined],
])(
  "appending to %s, case %#: only what old tests cannot reach is an addition",
  async (file, old, more, addition) => {
    const { edits } = await inspect({ [file]: old }, { [file]: old + more });
    expect(edits[0].addition).toBe(addition);
  },
);

test("a change is read as lines and roles, whatever kind of file it touches", async () => {
  const found = await inspect(
    { "a.py": "a = 1\nb = 2\nc = 3\n", "gone.txt": "x\ny", "logo.png": "\0a" },
    {
      "a.py": "b = 2\nc = 4\nd = 5\n",
      "gone.txt": null,
      "logo.png": "\0b",
      "test_a.py": "\uFEFFa\n",
    },
  );
  const files = await found.readChanges();
  expect(
    files.map((file) => [
      file.role,
      [...file.removedLines],
      [...file.addedLines],
      file.after?.text,
    ]),
  ).toEqual([
    ["source", [1, 3], [2, 3], "b = 2\nc = 4\nd = 5\n"],
    ["other", [1, 2], [], undefined],
    ["other", [], [], ""],
    ["test", [], [1], "a\n"],
  ]);
});
