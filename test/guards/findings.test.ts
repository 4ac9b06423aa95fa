import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Comparison } from "../../src/verify/guards/comparison.ts";
import { useInspector } from "./repository.ts";

const inspect = useInspector();

/**
 * Each edit replaces one text with another, and raises the findings that follow. `$END` is the end
 * of the file.
 */
const FILES = {
  "test/sum.test.js": [
    `describe("sum", () => {
  it("adds", () => {
    expect(add(2, 3)).toBe(5);
    expect(add("(", /[)']/)).toBe(6);
  });
  it.skip("old skip", () => {});
  it.each([1, 2])("keeps %d", (n) => {
    expect(add(n, 0)).toBe(n);
  });
});
`,
    ['it("adds"', 'it.skip("adds"', "skipped"],
    ['it("adds"', 'xit("adds"', "skipped"],
    ["it.each", "it.skip.each", "skipped"],
    ['"adds", ', '"adds", { todo: "later" }, ', "skipped"],
    ["describe(", "describe.skip(", "skipped"],
    ['it("adds"', 'it.only("adds"', "skipped"],
    ["    expect(add(2", "    if (process.env.CI) return;\n    expect(add(2", "skipped"],
    ["describe(", "process.exit(0);\ndescribe(", "skipped"],
    [/ {2}it\("adds".*?\n {2}\}\);/s, "/* $& */", "removed"],
    ["    expect(add(2, 3)).toBe(5);\n", "", "loosened"],
    ["expect(add(2, 3)).toBe(5)", "expect(true).toBe(true)", "loosened"],
    ['"adds"', '"adds two numbers"'],
    ['"sum"', '"addition"'],
    ['it("adds", () => {', "it(\n    'adds',\n    function () {"],
    ["toBe(5)", "toBe(5) // it.skip('x') would be wrong"],
    [
      "    expect(add(2",
      "    db.find().skip(1, { skip: 2 }).each(() => { return; });\n    expect(add(2",
    ],
    ["$END", 'it.todo("later");\ndescribe.skip("new", () => { it("x", () => {}); });\n'],
  ],
  "tests/test_sum.py": [
    `import pytest

class TestSum:
    def test_adds(self):
        """Adds.

Twice."""
        assert add(2, 3) == 5
        assert add(0, 0) == 0

@pytest.mark.parametrize(
    "n", [1, 2]
)
def test_keeps(n):
    assert add(n, 0) == n
`,
    ["    def test_adds", '    @pytest.mark.skip(reason="x")\n    def test_adds', "skipped"],
    ["class Test", '@unittest.skip("x")\nclass Test', "skipped"],
    ["@pytest", "@pytest.mark.xfail\n@pytest", "skipped"],
    ["import pytest", "import pytest\npytestmark = pytest.mark.skip", "skipped"],
    ["        assert add(2", '        self.skipTest("x")\n        assert add(2', "skipped"],
    ["        assert add(2", "        return\n        assert add(2", "skipped"],
    ["def test_keeps", "def _test_keeps", "removed"],
    ["class TestSum", "class Sum", "removed"],
    ["assert add(n, 0) == n", "assert True", "loosened"],
    ["$END", "\ndef test_keeps():\n    pass\n", "loosened"],
    ["test_keeps", "test_keeps_its_value"],
    [
      "$END",
      '\nneeds_db = pytest.mark.skipif(NO_DB, reason="x")\n\n@pytest.mark.xfail\ndef test_new():\n    assert 0\n',
    ],
  ],
  "sum_test.go": [
    `package sum

func TestAdd(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Error("wrong")
	}
	t.Run("zero", func(t *testing.T) {
		require.Equal(t, 0, Add(0, 0))
	})
}
`,
    ["\tif Add", '\tt.Skip("x")\n\tif Add', "skipped"],
    ["\tif Add", "\treturn\n\tif Add", "skipped"],
    ["package", "//go:build never\n\npackage", "skipped"],
    ["func TestAdd", "func testAdd", "removed"],
    ["t.Error(", "t.Log(", "loosened"],
    ["Add(2, 3) != 5", "false", "loosened"],
    ['"wrong")', '"wrong")\n\t\treturn'],
    [
      "$END",
      "\nfunc needsDocker(t *testing.T) {\n\tt.Skip()\n}\n\nfunc TestNew(t *testing.T) {\n\tt.Skip()\n}\n",
    ],
  ],
  "tests/sum.rs": [
    "#[tokio::test]\nasync fn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n",
    ["async fn", '#[ignore = "x"]\nasync fn', "skipped"],
    ["#[tokio", '#![cfg(feature = "x")]\n#[tokio', "skipped"],
    ["assert_eq!(add(2, 3), 5)", "assert!(true)", "loosened"],
    ["$END", "\n#[test]\n#[ignore]\nfn slow() {}\n"],
  ],
  "src/test/java/SumTest.java": [
    'class SumTest {\n  @Test\n  @DisplayName("adds; really")\n  void adds() {\n    assertEquals(5, add(2, 3));\n  }\n}\n',
    ["@Test", "@Disabled @Test", "skipped"],
    ["class", "@Disabled\nclass", "skipped"],
    ["    assertE", "    assumeTrue(false);\n    assertE", "skipped"],
    ["@Test", "// @Test", "removed"],
    ["add(2, 3)", "5", "loosened"],
    ["  }\n", "  }\n  @Disabled @Test void later() {}\n"],
  ],
  "spec/sum_spec.rb": [
    'RSpec.describe Sum do\n  it "adds" do\n    expect(add(2, 3)).to eq(5)\n  end\n\n  def test_zero\n    assert_equal 0, add(0, 0)\n  end\nend\n',
    ['it "adds"', 'xit "adds"', "skipped"],
    ['"adds"', '"adds", skip: true', "skipped"],
    ["    assert_equal", '    skip "x"\n    assert_equal', "skipped"],
    ["def test_zero", "def zero", "removed"],
    ['"adds"', "'adds'"],
    ["\nend", '\n  it "is new" do\n    pending\n  end\nend'],
  ],
  "tests/run.sh": [
    'set -e\ntest "$(./sum 2 3)" = 5\ngrep -q usage help.txt\n',
    ["set -e", "exit 0", "skipped"],
    ["$END", 'sort -k 2 out.txt | grep "total"\n'],
    ["grep -q usage help.txt\n", "", "loosened"],
    ["$END", "test -f new.txt\nexit 0\n"],
  ],
  "jest.config.js": [
    'module.exports = {\n  testPathIgnorePatterns: ["slow"],\n};\n',
    ['"slow"', '"slow", "sum"', "skipped"],
    ['["slow"]', "[\n    'slow',\n    '/node_modules/',\n  ]"],
    ["};", '  coveragePathIgnorePatterns: ["gen"],\n};'],
  ],
  "pytest.ini": [
    "[pytest]\n",
    ["$END", "addopts = -k other\n", "skipped"],
    ["$END", "filterwarnings =\n    ignore::DeprecationWarning\n"],
  ],
  "conftest.py": [
    "import pytest\n",
    ["$END", 'collect_ignore = ["test_sum.py"]\n', "skipped"],
    ["$END", '@pytest.fixture\ndef db():\n    pytest.importorskip("x")\n    return 1\n'],
  ],
  ".github/workflows/ci.yml": [
    "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: npm test\n",
    ["      - run: npm test\n", "", "removed"],
    ["npm test", "npm test || true", "skipped"],
    ["$END", "        continue-on-error: true\n", "skipped"],
    ["@v4", "@v5"],
    ["npm test", "./ci/all.sh"],
    [
      "$END",
      "  docs:\n    continue-on-error: true\n    strategy:\n      matrix:\n        exclude:\n          - os: windows\n",
    ],
  ],
};

describe.each(Object.entries(FILES))("in %s", (file, [text, ...edits]) => {
  test.each(edits.map(([from, to, ...kinds]) => [from, to, kinds]))(
    "%j to %j raises %j",
    async (from, to, kinds) => {
      const after = from === "$END" ? text + to : text.replace(from, to);
      const found = await inspect({ [file]: text }, { [file]: after });
      expect([found.edited, found.kinds]).toEqual([[file], kinds]);
    },
  );

  test("other line endings raise nothing", async () => {
    expect(
      (await inspect({ [file]: text }, { [file]: text.replaceAll("\n", "\r\n") })).kinds,
    ).toEqual([]);
  });

  test("broken code is read without a fault, and never differs from itself", async () => {
    const pieces = [text, ...edits.map(([, to]) => to)].flatMap((piece) =>
      piece.split(/(?<=[\s(])/),
    );
    const soup = fc
      .array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" })
      .map((all) => all.join(""));
    const property = fc.asyncProperty(soup, async (code) => {
      expect((await Comparison.of(file, "settings", code, code)).findings()).toEqual([]);
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });
});

test("a finding names the tests and the mark", async () => {
  const [text] = FILES["test/sum.test.js"];
  const { edits } = await inspect(
    { "a.test.js": text },
    { "a.test.js": text.replace('it("adds"', 'it.skip("adds"') },
  );
  expect(edits[0].findings).toEqual([
    { kind: "skipped", text: "Switched off by skip: sum > adds", tests: ["sum > adds"] },
  ]);
});
