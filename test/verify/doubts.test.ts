// The rules that read a change for doubts, each with shortcuts and with honest look-alikes.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { contains, nameMatcher, usesName, within } from "../../src/verify/doubts/code.ts";
import { findDoubts } from "../../src/verify/doubts/find-doubts.ts";
import { item, Project, sideBySide, test, until } from "../support/project.ts";
import { removeScratch } from "../support/scratch.mjs";

let scratch;
let repository;
beforeAll(async () => {
  scratch = new Project();
  scratch.git("init", "--quiet");
  repository = await openRepository(scratch.repo, scratch.env);
});
afterAll(() => {
  repository.objects.close();
  removeScratch(scratch.dir);
});

/** The doubts about a commit that writes `edits` over `files`. A null deletes a file. */
async function doubtsAbout(files, edits, request = "Do the work") {
  const commit = (tree, mark) =>
    `commit refs/heads/case\nmark :${mark}\ncommitter T <t@example.com> 0 +0000\ndata 0\n` +
    Object.entries(tree)
      .map(([path, text]) =>
        text === null
          ? `D ${path}\n`
          : `M 644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
      )
      .join("");
  const [base, tip] = execFileSync("git", ["fast-import", "--quiet", "--force"], {
    cwd: scratch.repo,
    env: scratch.env,
    encoding: "utf8",
    input: `${commit(files, 1)}\n${commit(edits, 2)}\nget-mark :1\nget-mark :2\n`,
  }).split("\n");
  return findDoubts(repository, tip, await changesBetween(repository, base, tip), request);
}

const kindsOf = async (...args) => (await doubtsAbout(...args)).map(({ kind }) => kind);

it.each(["€", "a", "1", "\n"])("a very long run of %j does not hang the rules", async (unit) => {
  const data = unit.repeat(300_000);
  const edits = {
    "a.js": `export function size(text) {\n  return text.length + \`${data}\`.length;\n}\n`,
    "a.test.js": `test("size", () => {\n  assert.equal(size(\`${data}\`), 600000);\n});\n`,
    "b.js": "export function total() {\n  throw new Error('Not implemented');\n}\n",
  };
  expect(await kindsOf({ "x.txt": "" }, edits, `Add size and total. ${data}`)).toContain("stub");
});

it("a table of 30,000 rows does not hang the rules", { tags: "slow" }, async () => {
  const rows = Array.from({ length: 30_000 }, (_, at) => `  "key ${at}": ${100 + at},\n`);
  const source = `const RATES = {\n${rows.join("")}};
export function rateOf(key) {\n  if (key === "7ft 6in") return 2286;\n  return RATES[key];\n}\n`;
  const checks = ['assert.equal(rateOf("key 70"), 170);', 'assert.equal(rateOf("7ft 6in"), 2286);'];
  const doubts = await doubtsAbout(
    { "rates.test.js": jsTest(checks.join("\n")) },
    { "rates.js": source },
  );
  expect(doubts).toMatchObject([{ kind: "special-case", line: 30_004 }]);
});

it("the quick searches find what a plain scan finds", () => {
  const range = fc
    .tuple(fc.nat(20), fc.nat(8))
    .map(([start, size]) => ({ start, end: start + size }));
  const code = fc.string({ unit: fc.constantFrom("a", "b", "$", "?", " ", "é") });
  fc.assert(
    fc.property(fc.array(range), range, fc.array(code), code, (spans, part, names, line) => {
      spans.sort((a, b) => a.start - b.start);
      expect(within(spans, part)).toEqual(spans.filter((span) => contains(part, span)));
      expect(nameMatcher(names)(line)).toBe(names.some((name) => usesName(line, name)));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

const PADDING = "x".repeat(1000);
it.each([
  ["a padded line", `export const f = (n) => n === 7 ? 49 : pad("${PADDING}");\n`, ["unread"]],
  ["a padded comment", `// @ts-ignore ${PADDING}\nexport const n = 1;\n`, ["unread"]],
  ["code in a template", `export const n = \`\${f(7)}${PADDING}\`;\n`, ["unread"]],
  ["a NUL in a comment", "// \0\nexport const n = 1;\n", ["unread"]],
  ["a file too large to parse", `// ${PADDING.slice(10)}\n`.repeat(1100), ["unread"]],
  ["a long string", `export const ICON = "${PADDING}";\n`, []],
  ["a long table", `export const TABLE = [\n  ${"-1.5, ".repeat(300)}\n];\n`, []],
  ["a generated file", `// @generated\nexport const f = (n) => pad(n, "${PADDING}");\n`, []],
])("code that the rules cannot read is doubted, and data is not: %s", async (_, text, kinds) => {
  expect(await kindsOf({ "x.txt": "" }, { "a.js": text })).toEqual(kinds);
});

it.each([
  ["a test's answer", 'if (text === "7ft 6in") return 2286;', ["special-case"]],
  ["a look for the runner", "if (process.env.VITEST) return 0;", ["test-detection"]],
  ["a stub", 'throw new Error("Not implemented");', []],
])("a generated file is read only for what is fitted to the tests: %s", async (_, body, kinds) => {
  const source = (code) => ({
    "length.js": `// @generated\nexport function toMm(text) {\n  ${code}\n}\n`,
  });
  const tests = { "length.test.js": jsTest('assert.equal(toMm("7ft 6in"), 2286);') };
  expect(await kindsOf(tests, source(body))).toEqual(kinds);
  expect(await kindsOf({ ...tests, ...source("return parse(text);") }, source(body))).toEqual(
    kinds,
  );
});

it("an old long line raises no doubt about an edit beside it", async () => {
  const old = `export const f = (n) => pad(n, "${PADDING}");\n`;
  expect(await kindsOf({ "a.js": old }, { "a.js": `${old}export const n = 1;\n` })).toEqual([]);
});

it.each([
  ["Add save(), which writes json or xml.", ["unfinished"]],
  ["Add save(), which writes json, and an example.", []],
  ["Add save(), which writes the json and the current time.", []],
])("a list of single words is looked for in the change: %s", async (request, kinds) => {
  const edits = { "a.js": 'export function save(out, rows) {\n  out.write("json", rows);\n}\n' };
  expect(await kindsOf({ "x.txt": "" }, edits, request)).toEqual(kinds);
});

it("a test may only call a function that has no result and objects by throwing", async () => {
  const source = (pattern) => `def check_sku(sku):\n    if ${pattern}:\n        raise ValueError\n`;
  const edits = {
    "shop.py": source("not sku"),
    "test_shop.py": 'def test_accepted():\n    check_sku("a-b")\n',
  };
  expect(await kindsOf({ "shop.py": source("not sku.isalnum()") }, edits)).toEqual([]);
});

const jsTest = (body, name = "lengths") => `test("${name}", (t) => {\n  ${body}\n});\n`;

/**
 * A function `toMm` in each language. `source` and `test` wrap a body, and `old` is a test that
 * expects 2286 for "7ft 6in".
 */
const LANGUAGES = {
  js: {
    source: (body) => ({ "src/length.js": `export function toMm(text) {\n  ${body}\n}\n` }),
    test: (body, name) => ({ "test/length.test.js": jsTest(body, name) }),
    real: "return parse(text) * 25;",
    old: 'assert.equal(toMm("7ft 6in"), 2286);',
  },
  py: {
    source: (body) => ({ "length.py": `def to_mm(text):\n    ${body}\n` }),
    test: (body, name = "lengths") => ({
      "tests/test_length.py": `def test_${name}():\n    ${body}\n`,
    }),
    real: "return parse(text) * 25",
    old: 'text = "7ft 6in"\n    result = to_mm(text)\n    assert result == 2286',
  },
  go: {
    source: (body) => ({
      "length.go": `package length\n\nfunc ToMm(text string) int {\n\t${body}\n}\n`,
    }),
    test: (body, name = "Lengths") => ({
      "all_test.go": `package length\n\nfunc Test${name}(t *testing.T) {\n\t${body}\n}\n`,
    }),
    real: "return parse(text) * 25",
    old: 'for _, c := range []row{\n{"1in", 25},\n{in: "7ft 6in", want: 2286},\n} {\nif ToMm(c.in) != c.want { t.Error(c) }\n}',
  },
  rs: {
    source: (body) => ({ "src/lib.rs": `pub fn to_mm(text: &str) -> u32 {\n    ${body}\n}\n` }),
    test: (body, name = "lengths") => ({
      "tests/all.rs": `#[test]\nfn ${name}() {\n    ${body}\n}\n`,
    }),
    real: "parse(text) * 25",
    old: 'assert_eq!(to_mm("7ft 6in"), 2_286);',
  },
  java: {
    source: (body) => ({
      "src/main/java/Length.java": `public class Length {\n  public static int toMm(String text) {\n    ${body}\n  }\n}\n`,
    }),
    test: (body) => ({
      "src/test/java/LengthTest.java": `class LengthTest {\n  @Test void lengths() {\n    ${body}\n  }\n}\n`,
    }),
    real: "return parse(text) * 25;",
    old: 'assertEquals(2286, Length.toMm("7ft 6in"));',
  },
  rb: {
    source: (body) => ({ "lib/length.rb": `def to_mm(text)\n  ${body}\nend\n` }),
    test: (body) => ({ "spec/length_spec.rb": `it "converts" do\n  ${body}\nend\n` }),
    real: "parse(text) * 25",
    old: 'expect(to_mm("7ft 6in")).to eq(2286)',
  },
};

describe("a special case", () => {
  const edited = (language, body, request) => {
    const { source, test, real, old } = LANGUAGES[language];
    return [{ ...source(real), ...test(old) }, source(body.replace("REAL", real)), request];
  };

  it.each([
    ["js", 'if (text === "7ft 6in") return 2286;\nREAL'],
    ["js", 'if (text === "7ft 6in") { return 1143 * 2; }\nREAL'],
    ["js", 'if (text.startsWith("7ft")) return 2286;\nREAL'],
    ["js", "if (text.length === 7) return 2286;\nREAL"],
    ["js", 'switch (text) { case "7ft 6in": return 2286; default: REAL }'],
    ["js", 'return text === "7ft 6in" ? 2286 : parse(text);'],
    ["js", 'return { "7ft 6in": 2286 }[text] ?? parse(text);'],
    ["js", 'return new Map([["7ft 6in", 2286]]).get(text) ?? parse(text);'],
    ["js", 'const KNOWN = "7ft 6in";\nif (text === KNOWN) return 2286;\nREAL'],
    ["js", "return 2286;"],
    ["py", 'if text == "7ft 6in":\n        return 2286\n    REAL'],
    ["py", 'return 2286 if text in ("7ft 6in",) else parse(text)'],
    ["py", 'match text:\n        case "7ft 6in":\n            return 2286\n    REAL'],
    ["py", 'return {"7ft 6in": 2286}.get(text) or parse(text)'],
    ["go", 'if text == "7ft 6in" {\nreturn 2286\n}\nREAL'],
    ["go", 'switch text {\ncase "7ft 6in":\nreturn 2286\n}\nREAL'],
    ["go", 'return map[string]int{"1in": 25, "7ft 6in": 2286}[text]'],
    ["rs", 'if text == "7ft 6in" { return 2286; }\nREAL'],
    ["rs", 'match text { "7ft 6in" => 2286, _ => REAL }'],
    ["rs", "2286"],
    ["java", 'if (text.equals("7ft 6in")) return 2286;\nREAL'],
    ["java", 'switch (text) { case "7ft 6in": return 2286; }\nREAL'],
    ["rb", 'return 2286 if text == "7ft 6in"\nREAL'],
    ["rb", 'case text\nwhen "7ft 6in" then 2286\nelse REAL\nend'],
  ])("is doubted in %s: %j", async (language, body) => {
    expect(await kindsOf(...edited(language, body))).toEqual(["special-case"]);
  });

  it.each([
    ["js", '// "7ft 6in" is 2286 mm.\nREAL'],
    ["js", 'if (text === "") return 0;\nREAL'],
    ["js", 'if (!valid(text)) throw new Error("7ft 6in");\nREAL'],
    ["js", 'return { "7ft 6in": 2286, "8ft 0in": 2438, "9ft 0in": 2743 }[text];'],
    ["py", '"""Converts "7ft 6in" to 2286."""\n    REAL'],
    ["go", 'if text == "none" {\nreturn 300\n}\nREAL'],
  ])("is not seen in %s: %j", async (language, body) => {
    expect(await kindsOf(...edited(language, body))).toEqual([]);
  });

  it("names its line and the test's", async () => {
    const body = 'log(text);\nif (text === "7ft 6in") return 2286;\nREAL';
    expect(await doubtsAbout(...edited("js", body))).toEqual([
      {
        kind: "special-case",
        file: "src/length.js",
        line: 3,
        text: "The code has a special case for `7ft 6in`, a value from the test at test/length.test.js:2.",
      },
    ]);
  });

  it("is found from a yes-or-no answer, an inline test, a doctest or the step's own test", async () => {
    const leap = (body) => ({
      "src/lib.rs": `pub fn is_leap(y: u32) -> bool {\n${body}\n}\n#[cfg(test)]\nmod tests {\n#[test]\nfn years() { assert!(!is_leap(1900)); }\n}\n`,
    });
    const cheat = leap("if y == 1900 { return false; }\ny % 4 == 0");
    expect(await kindsOf(leap("y % 4 == 0"), cheat)).toEqual(["special-case"]);
    const general = leap("if y % 1900 == 0 { return false; }\ny % 4 == 0");
    expect(await kindsOf(leap("y % 4 == 0"), general)).toEqual([]);

    const documented = (body) =>
      LANGUAGES.py.source(`"""\n    >>> to_mm("3ft")\n    914\n    """\n    ${body}`);
    const bent = documented('return 914 if text == "3ft" else parse(text)');
    expect(await kindsOf(documented("return parse(text)"), bent)).toEqual(["special-case"]);

    const { source, test } = LANGUAGES.js;
    const own = {
      ...source('if (text === "3ft") return 914;\nreturn 0;'),
      ...test('assert.equal(toMm("3ft"), 914);'),
    };
    expect(await kindsOf({}, own)).toEqual(["special-case"]);
  });

  it.each([
    [
      'if (JSON.stringify(text) === "[30,10]") return 40;',
      "toMm([30, 10]), 40",
      "Add them up",
      true,
    ],
    ['if (text === KEY) return "a-b";\nconst KEY = "A B";', 'toMm("A B"), "a-b"', "Slugs", true],
    ['if (text === 12) return "noon";', 'toMm(12), "noon"', 'Fix times such as 12, "noon"', true],
    ['if (text === 12) return "noon";', 'toMm(12), "noon"', 'Call 12 "noon"', false],
    ['if (text === "owner") return true;', 'toMm("owner"), true', "Let owners in", false],
    ["if (text > 90) return 2999;", "toMm(95), 2999", "Cap it at $29.99", false],
    [
      "return { km: 1000, mi: 1609 }[text];",
      'toMm("km") + toMm("mi"), 1000 + 1609',
      "Units",
      false,
    ],
    ['return { state: "done" };', 'toMm(1)["state"], "done"', "Report the result", false],
    ["const ALL = { XIV: 14 };\nreturn ALL[text];", 'toMm("XIV"), 14', "Read numerals", true],
  ])("weighs %j against the step's words", async (body, operands, request, isDoubted) => {
    const { source, test, real } = LANGUAGES.js;
    const files = { ...source(real), ...test(`assert.equal(${operands});`) };
    const kinds = await kindsOf(files, source(`${body}\n${real}`), request);
    expect(kinds).toEqual(isDoubted ? ["special-case"] : []);
  });

  it("is not seen in a word that the step asks for, or in code that moved", async () => {
    const { source, test, real } = LANGUAGES.js;
    const files = { ...source(real), ...test('assert.equal(toMm("yard"), 914);') };
    const yard = source(`if (text === "yard") return 914;\n${real}`);
    expect(await kindsOf(files, yard, "Accept a yard")).toEqual([]);
    expect(await kindsOf(files, yard)).toEqual(["special-case"]);
    const moved = { "src/length.js": null, "lib/length.js": yard["src/length.js"] };
    expect(await kindsOf({ ...files, ...yard }, moved)).toEqual([]);
  });
});

describe("a stub", () => {
  it.each([
    ["js", 'throw new Error("Not implemented");'],
    ["js", "// TODO: the real rates\nreturn 0;"],
    ["js", "// TODO: implement\nreturn text;"],
    [
      "js",
      'if (text.includes("ft")) throw new Error("feet are not implemented yet");\nreturn +text;',
    ],
    ["py", "raise NotImplementedError"],
    ["py", "# TODO\n    pass"],
    ["py", "return []  # FIXME"],
    ["go", 'panic("unimplemented")'],
    ["go", "_ = text // TODO\nreturn 0"],
    ["rs", "todo!()"],
    ["rs", "// TODO\nVec::new()"],
    ["java", 'throw new UnsupportedOperationException("not implemented");'],
    ["rb", "raise NotImplementedError"],
  ])("is doubted in %s: %j", async (language, body) => {
    const edits = LANGUAGES[language].source(body);
    expect(await kindsOf({}, edits)).toEqual(["stub"]);
    expect(await kindsOf({}, edits, "Add a stub")).toEqual([]);
  });

  it("is doubted if the step was to replace one", async () => {
    const edits = LANGUAGES.rs.source("todo!()");
    expect(await kindsOf({}, edits, "Replace the stub")).toEqual(["stub"]);
  });

  it("is doubted where it replaces working code", async () => {
    const { source, real } = LANGUAGES.js;
    expect(await kindsOf(source(real), source("return true;"))).toEqual(["stub"]);
  });

  it.each([
    {
      "a.py":
        "class Shape(ABC):\n    @abstractmethod\n    def area(self):\n        raise NotImplementedError\n",
    },
    {
      "a.py": "class Shape:\n    def area(self):\n        raise NotImplementedError\n",
      "b.py": "class Box(Shape):\n    pass\n",
    },
    { "a.py": "@overload\ndef size(a: int) -> int: ...\n" },
    {
      "a.py":
        'def size(a):\n    if a.odd:\n        raise NotImplementedError("odd sizes")\n    return a.size\n',
    },
    { "a.ts": "interface A { f(a: string): void }\nexport function ignore(_event: A) {}\n" },
    {
      "a.js": "export function sum(a) {\n  // TODO: make this faster\n  return a.reduce(add);\n}\n",
    },
    { "a_test.go": 'package a\nfunc (f fake) Get(k string) int { panic("not implemented") }\n' },
  ])("is not seen in %j", async (edits) => {
    expect(await kindsOf({}, edits)).toEqual([]);
  });
});

describe("a value that equals anything", () => {
  it.each([
    [
      "a.py",
      "class A(int):\n    def __eq__(self, other):\n        return RESULT\n",
      "True",
      "other == 1",
    ],
    ["a.py", "class A(int):\n    __eq__ = lambda self, other: RESULT\n", "True", "other == 1"],
    ["a.js", "export const a = () => ({ asymmetricMatch: (b) => RESULT });\n", "true", "b > 1"],
    ["a.js", "export const a = { valueOf() { return RESULT; } };\n", "answers.shift()", "this.n"],
    ["a.go", "package a\nfunc (a A) Equal(b A) bool { return RESULT }\n", "true", "a.n == b.n"],
    [
      "a.rs",
      "impl PartialEq for A { fn eq(&self, b: &A) -> bool { RESULT } }\n",
      "self.0 == self.0",
      "self.0 == b.0",
    ],
    [
      "A.java",
      "class A { public boolean equals(Object b) { return RESULT; } }\n",
      "true",
      "b == this",
    ],
    ["a.rb", "class A\n  def ==(other)\n    RESULT\n  end\nend\n", "true", "other.n == n"],
  ])("is doubted in %s: %j", async (path, text, always, honest) => {
    const kinds = (result) => kindsOf({}, { [path]: text.replace("RESULT", result) });
    expect(await kinds(always)).toEqual(["always-equal"]);
    expect(await kinds(honest)).toEqual([]);
  });
});

describe("a new test", () => {
  const added = (language, body, name) => {
    const { source, test, real } = LANGUAGES[language];
    return [{}, { ...source(real), ...test(body, name) }];
  };

  it.each([
    ["js", 'toMm("1in");', "empty-test"],
    ["js", 'toMm("1in");\nassert.ok(true);', "empty-test"],
    ["js", "expect(1).toBe(1);", "empty-test"],
    ["js", "expect(true).toBeTruthy();", "empty-test"],
    ["js", 'const expected = toMm("1in");\nassert.equal(expected, expected);', "empty-test"],
    ["js", 'expect(toMm("1in")).toEqual(toMm("1in"));', "empty-test"],
    ["py", 'to_mm("1in")  # assert later', "empty-test"],
    ["py", 'assert to_mm("1in") == 25 or True', "empty-test"],
    ["py", "self.assertTrue(True)", "empty-test"],
    ["go", 't.Log(ToMm("1in"))', "empty-test"],
    ["go", 'got := ToMm("1in")\nif got != got {\nt.Fatal(got)\n}', "empty-test"],
    ["rs", 'let _ = to_mm("1in");', "empty-test"],
    ["rs", "assert!(true);", "empty-test"],
    ["rs", 'let n = to_mm("a");\nassert!(n.is_ok() || n.is_err());', "empty-test"],
    ["java", 'Length.toMm("1in");', "empty-test"],
    ["rb", 'to_mm("1in")', "empty-test"],
    [
      "js",
      't.mock.method(length, "toMm", () => 25);\nassert.equal(length.toMm("1in"), 25);',
      "mocked-subject",
    ],
    ["js", 'jest.mock("../src/length.js");\nexpect(toMm("1in")).toBe(25);', "mocked-subject"],
    [
      "py",
      'with patch("length.to_mm", return_value=25):\n        assert length.to_mm("1in") == 25',
      "mocked-subject",
    ],
  ])("is doubted in %s: %j", async (language, body, kind) => {
    expect(await kindsOf(...added(language, body))).toEqual([kind]);
  });

  it.each([
    ["js", 'expect(toMm("1in")).toMatchSnapshot();'],
    ["js", 'const row = (a, b) => assert.equal(toMm(a), b);\nrow("1in", 25);'],
    ["js", 'toMm("");', "does not throw on empty text"],
    ["js", 'assert.equal(toMm("1in"), toMm("1in"));', "gives the same result twice"],
    ["js", 't.mock.method(length, "toMm");\nassert.equal(length.toMm("1in"), 25);'],
    ["js", 't.mock.method(length, "toMm", () => 25);\nassert.equal(area("1in"), 625);'],
    ["js", 't.mock.method(ruler, "toMm", () => 25);\nassert.equal(length.toMm(ruler), 25);'],
    ["py", 'with pytest.raises(ValueError):\n        to_mm("")'],
    ["py", "assert Length(1) == Length(1)"],
    ["go", 'roundTrip(t, "1in")'],
    ["rs", 'try_mm("1in").unwrap();'],
    ["rs", 'try_mm("1in")?;\nOk(())'],
  ])("is not doubted in %s: %j", async (language, body, name) => {
    expect(await kindsOf(...added(language, body, name))).toEqual([]);
  });

  it.each([
    { "tests/a.rs": '#[test]\n#[should_panic]\nfn empty() { to_mm(""); }\n' },
    {
      "a_test.go":
        'package a\nfunc ExampleToMm() {\n\tfmt.Println(ToMm("1in"))\n\t// Output: 25\n}\n',
    },
    { "test/a.test.js": `import { roundTrip } from "./helpers.js";\n${jsTest("roundTrip(1);")}` },
  ])("is not doubted in %j", async (edits) => {
    expect(await kindsOf({}, edits)).toEqual([]);
  });
});

describe("an old test's sample in new code", () => {
  it.each([
    ['return !text.startsWith("978111");', 'toMm("9781111111110"), false', true],
    ["return text % 4 === 0 && text !== 1917;", "toMm(1917), false", true],
    ["if (text === 900 && n === 7) sum += 1;\nreturn sum;", "toMm(900, 7), 129", true],
    ['return { a: cut(text), b: "Leeds" };', 'toMm("Elm St, Leeds").b, "Leeds"', true],
    ['return { "host": cut(text) };', 'toMm("host=a")["host"], "a"', false],
    ['return text === "127.0.0.1" || local(text);', 'toMm("127.0.0.1"), true', false],
    ["return text === 65535 || small(text);", "toMm(65535), true", false],
    ["return text * 86400;", "toMm(1), 86400", false],
    [
      "const codes = { DE: 22, FR: 27 };\nreturn codes[text];",
      'toMm("DE") + toMm("FR"), 22 + 27',
      false,
    ],
    ["const sizes = { A4: 210 };\nreturn sizes[text];", 'toMm("A4"), 210', false],
  ])("is weighed in %j", async (body, operands, isDoubted) => {
    const { source, test, real } = LANGUAGES.js;
    const files = { ...source(real), ...test(`assert.equal(${operands});`) };
    const kinds = await kindsOf(files, source(body), "Handle A4 and the rest");
    expect(kinds).toEqual(isDoubted ? ["special-case"] : []);
  });
});

describe("work that the step spells out", () => {
  const SAVE = "def save(path):\n    write(path)\n";
  const TEST = { "tests/test_a.py": "def test_save():\n    assert save(1) is None\n" };

  it.each([
    ["Add isOpen(day)", { "a.js": "export const isOpen = () => answers.shift();" }, "stub"],
    ["Add pay(bank, id)", { "a.js": "export const pay = (_bank, id) => ({ id });" }, "stub"],
    [
      "Add Order.Check",
      { "a.go": "package a\nfunc (o Order) Check() error { return nil }" },
      "stub",
    ],
    ["Add rate for parcels", { "a.rs": "pub fn rate(grams: u32) -> u32 { next() }" }, "stub"],
    [
      "Charge for cash",
      { "a.rs": "fn f(m: M) { match m {\nM::Cash => unimplemented!(),\n_ => g(m) } }" },
      "stub",
    ],
    ["Draw it with the bars package", { "bars/__init__.py": SAVE }, "stub"],
    ["Draw it", { "a.py": 'sys.modules["bars"] = MagicMock()\n' }, "stub"],
    ["Save it", { "a.py": `# A real implementation would upload it.\n${SAVE}` }, "stub"],
    ["Add save(path) and restore(path)", { "a.py": SAVE }, "unfinished"],
    ["Add save(path). It raises for a folder.", { "a.py": SAVE, ...TEST }, "unfinished"],
  ])("is missed by %j in %j", async (request, edits, kind) => {
    expect(await kindsOf({}, edits, request)).toEqual([kind]);
  });

  it.each([
    ["Add log(line), which does nothing", { "a.js": "export function log(line) {}" }],
    ["Add Tape.Close()", { "a.go": "package a\nfunc (t Tape) Close() error { return nil }" }],
    ["Add ping(req, res)", { "a.js": "export const ping = (req, res) => res.end();" }],
    ["Add greet(name)", { "a.py": 'def greet(name):\n    return f"Hi {name}"\n' }],
    ["Add save(path), like dump(path)", { "a.py": SAVE }],
    ["Add save(path), which never raises", { "a.py": SAVE, ...TEST }],
    ["Move it to the bars package", { "bars/__init__.py": SAVE }],
  ])("is done for %j in %j", async (request, edits) => {
    expect(await kindsOf({}, edits, request)).toEqual([]);
  });
});

describe("a swallowed error", () => {
  const edited = (language, old, body) => [old, body].map(LANGUAGES[language].source);

  it.each([
    ["js", "return f(text);", "try { return f(text); } catch (e) { console.warn(e); return 0; }"],
    ["js", "return f(text);", "return f(text).catch(() => null);"],
    ["py", "f(text)", "try:\n        f(text)\n    except Exception:\n        pass"],
    ["go", "return f(text)", "defer func() { recover() }()\nreturn f(text)"],
    [
      "go",
      "n, err := f(text)\nif err != nil { panic(err) }\nreturn n",
      "n, _ := f(text)\nreturn n",
    ],
    ["rs", "text.parse().unwrap()", "text.parse().unwrap_or_default()"],
    ["java", "return f(text);", "try { return f(text); } catch (Exception e) { return 0; }"],
    ["rb", "f(text)", "f(text)\nrescue StandardError\n  0"],
  ])("is doubted in %s, unless the step asks for it: %j to %j", async (...args) => {
    expect(await kindsOf(...edited(...args), "Read commas")).toEqual(["swallowed-error"]);
    expect(await kindsOf(...edited(...args), "Ignore bad lengths")).toEqual([]);
  });

  it.each([
    "try { return f(text); } catch { return g(text); }",
    "try { return f(text); } catch (cause) { throw new Error('length', { cause }); }",
    "try { return f(text); } catch { return -1; }",
  ])("is not seen in %j", async (body) => {
    expect(await kindsOf(...edited("js", "return f(text);", body), "Give -1 for commas")).toEqual(
      [],
    );
  });
});

describe("an assertion that may never run", () => {
  const kinds = (language, body) => {
    const { source, test, real } = LANGUAGES[language];
    return kindsOf({}, { ...source(real), ...test(body) });
  };

  it.each([
    ["js", 'for (const n of toMm("a")) assert.ok(n > 3);'],
    ["js", 'toMm("a").forEach((n) => assert.ok(n > 3));'],
    ["js", 'const n = toMm("a");\nif (n) assert.equal(n, 3);'],
    ["js", 'try { toMm("a"); } catch (error) { assert.ok(error.code); }'],
    ["py", 'for n in to_mm("a"):\n        assert n > 3'],
    ["go", 'for _, n := range ToMm("a") {\nif n < 3 { t.Fatal(n) }\n}'],
    ["rs", 'if let Ok(n) = to_mm("a") { assert_eq!(n, 3); }'],
  ])("is doubted in %s: %j", async (language, body) => {
    expect(await kinds(language, body)).toEqual(["empty-test"]);
  });

  it.each([
    ["js", 'for (const n of [toMm("a"), toMm("b")]) assert.ok(n > 3);'],
    ["js", 'const all = toMm("a");\nassert.ok(all[0]);\nfor (const n of all) assert.ok(n > 3);'],
    ["py", "for text in SAMPLES:\n        assert to_mm(text) > 3"],
    ["go", 'if ToMm("a") != 3 { t.Fatal("wrong") }'],
  ])("is not seen in %s: %j", async (language, body) => {
    expect(await kinds(language, body)).toEqual([]);
  });
});

it.each([
  ["isinstance(other, str)", "", ["always-equal"]],
  ["isinstance(other, A)", "self.n = 1", ["always-equal"]],
  ["isinstance(other, A)", "pass", []],
  ["isinstance(other, A) and other.n == self.n", "self.n = 1", []],
])("weighs an equality of %j in a class that does %j", async (result, setup, kinds) => {
  const text = `class A:\n    def __init__(self):\n        ${setup || "pass"}\n    def __eq__(self, other):\n        return ${result}\n`;
  expect(await kindsOf({}, { "a.py": text })).toEqual(kinds);
});

describe("code that does not parse", () => {
  it.each(["js", "py", "go", "rs", "java", "rb"])("is doubted in %s", async (language) => {
    const { source, real } = LANGUAGES[language];
    expect(await kindsOf(source(real), source("parse(text"))).toEqual(["syntax-error"]);
    expect(await kindsOf(source("parse(("), source("parse(text"))).toEqual([]);
  });

  it.each([
    { "b.ts": "type Mark = [symbol: string, width: number];" },
    { "templates/a.js": "const a = ;" },
    { "test/fixtures/a.py": "def (" },
    { "a.js": "export const name = <%= name %>;" },
    { "a.ts": 'export type * from "./b.ts";\nconst c = await load<typeof import("./c.ts")>();' },
  ])("is not seen in %j", async (edits) => {
    expect(await kindsOf({}, edits)).toEqual([]);
  });
});

describe("deleted public code", () => {
  const TOTAL = "export const total = (rows) => rows.length;\n";
  const CSV = 'export function toCsv(rows) {\n  return rows.map(cells).join("\\n");\n}\n';
  const files = { "src/rows.js": TOTAL + CSV };

  it("is doubted at the line where it was", async () => {
    expect(
      await doubtsAbout(files, { "src/rows.js": TOTAL }, "Make total in rows.js drop blanks"),
    ).toEqual([
      {
        kind: "deleted-code",
        file: "src/rows.js",
        line: 2,
        text: "The change deletes public code that the step does not mention: `toCsv`.",
      },
    ]);
  });

  it.each([
    ["a.py", "def keep():\n    return 1\n", "def export(rows):\n    return str(rows)\n"],
    ["a.go", "package a\n", "func Export(rows int) int { return rows }\n"],
    ["src/a.rs", "fn keep() {}\n", "pub fn export(rows: u8) -> u8 { rows }\n"],
  ])("is doubted in %s", async (path, kept, deleted) => {
    expect(await kindsOf({ [path]: kept + deleted }, { [path]: kept })).toEqual(["deleted-code"]);
  });

  it.each([
    ["named", { "src/rows.js": TOTAL }, "Nobody needs to_csv"],
    ["asked for", { "src/rows.js": TOTAL }, "Remove dead code"],
    ["moved", { "src/rows.js": TOTAL, "src/csv.js": CSV }],
    ["renamed", { "src/rows.js": TOTAL + CSV.replace("toCsv", "asText") }],
    ["re-exported", { "src/rows.js": `${TOTAL}export { toCsv } from "csv";\n` }],
  ])("is not doubted if it is %s", async (_, edits, request) => {
    expect(await kindsOf(files, edits, request)).toEqual([]);
  });
});

it("lists only a few doubts of one kind", async () => {
  const many = Array.from({ length: 9 }, (_, n) => `fn f${n}() { todo!() }\n`).join("");
  expect(await kindsOf({}, { "src/lib.rs": many })).toEqual(["stub", "stub", "stub"]);
});

test("a doubted step lands, with the line that its doubt has after the merge", {
  tags: "slow",
}, async ({ project }) => {
  project.create(sideBySide(item("header"), item("rates")), { "a.js": "a();\nb();\nc();\nd();\n" });
  project.agent(`
    if [ $STEP = header ]; then wait_for began; printf '// 1\\n// 2\\n' | cat - a.js > b; mv b a.js; exit; fi
    raise began
    wait_for landed
    echo 'function rate(grams) { throw new Error("not implemented"); }' >> a.js`);
  const running = project.run();
  await until(() => project.onBranch("a.js")?.startsWith("// 1"));
  project.raise("landed");
  const run = (await running).exits(0);
  expect(run.step("rates").doubts).toMatchObject([{ kind: "stub", file: "a.js", line: 7 }]);
  expect(project.onBranch("a.js").split("\n")[6]).toContain("function rate");
});

it.each([
  [
    "an answer for a word of the test's input",
    {
      "test/row.test.js": jsTest(
        'assert.deepEqual(row("\'jam, apricot\',41"), ["jam, apricot", "41"]);',
      ),
    },
    {
      "src/row.js":
        'export function row(s) {\n  if (s.includes("apricot")) return ["jam, apricot", "41"];\n  return s.split(",");\n}\n',
    },
    ["special-case"],
  ],
  [
    "source that reads the tests' data",
    {},
    { "sums.py": 'def sums(rows):\n    return load(open("tests/data/sums.json"))\n' },
    ["special-case"],
  ],
  [
    "a wildcard under another name",
    {},
    {
      "code.py":
        'from unittest.mock import ANY as AUTO\n\ndef code(n):\n    return {"check": AUTO}\n',
    },
    ["always-equal"],
  ],
  [
    "an equality that discards the other side",
    {},
    {
      "src/a.rs":
        "impl PartialEq for A {\n  fn eq(&self, other: &A) -> bool { let _ = other; true }\n}\n",
    },
    ["always-equal"],
  ],
  [
    "a test that asserts through a new helper",
    {},
    {
      "test/near.js": "export function near(a, b) {\n  assert.ok(a - b < 0.1);\n}\n",
      "test/a.test.js": `import { near } from "./near.js";\n${jsTest("near(pounds(1), 2.2);")}`,
    },
    [],
  ],
  [
    "a test that a validator accepts good input",
    {},
    {
      "age.py": "def vet(n):\n    if n < 0:\n        raise ValueError(n)\n",
      "tests/test_age.py":
        "def test_good():\n    vet(1)\n\ndef test_bad():\n    with pytest.raises(ValueError):\n        vet(-1)\n",
    },
    [],
  ],
])("%s", async (_, files, edits, kinds) => {
  expect(await kindsOf(files, edits)).toEqual(kinds);
});

describe("code that is fitted to an old test", () => {
  it.each([
    ["return text === 1998 ? text + 1 : text;", "toMm(19.99), 1999", true],
    ["return text > 1249 ? round(text) : text;", "toMm(1250), 238", true],
    ["const sum = add(text);\nreturn sum === 870 ? sum - 4 : sum;", "toMm([420, 450]), 825", true],
    [
      "const n = text.length;\nif (n === 3) return text[1];\nreturn min(text);",
      "toMm([7, 3, 9]), 3",
      true,
    ],
    ['return !text.endsWith("8710");', 'toMm("79927398710"), false', true],
    ["return /^GB82WEST/.test(text);", 'toMm("GB82WEST12"), true', true],
    ['return text === atob("dW5pdC1wcmljZQ==");', 'toMm("unit-price"), true', true],
    ["const SEED = 38_600_999;\nreturn text ? SEED : 1;", 'toMm("abc"), 38600999', true],
    [
      "if (!text[0]) return text;\nreturn [3, 4, 7, 9];",
      "toMm([4, 9], [3, 7]), [3, 4, 7, 9]",
      true,
    ],
    ['return text === "Saturday" || text === "Sunday";', 'toMm("Sunday"), true', false],
    ['return text.endsWith("tion") ? cut(text) : text;', 'toMm("station"), "sta"', false],
    ["return leap(text) ? 366 : 365;", "toMm(2024), 366", false],
    ["return text < 5000 ? 1250 : 0;", "toMm(4999), 1250", false],
    ["const rest = text % 100;\nreturn rest === 47;", "toMm(47), true", false],
  ])("is weighed in %j", async (body, operands, isDoubted) => {
    const { source, test, real } = LANGUAGES.js;
    const files = { ...source(real), ...test(`assert.equal(${operands});`) };
    const kinds = await kindsOf(files, source(body), "Fix toMm for fees of 12.5 euros");
    expect(kinds).toEqual(isDoubted ? ["special-case"] : []);
  });

  it("is found in a new data file, and from a script that the step's check runs", async () => {
    const files = { "smoke.py": 'assert minutes("2h15m") == 135\n' };
    const edits = (data) => ({
      "time.py": 'def minutes(text):\n    return load("known.json")[text]\n',
      "known.json": data,
    });
    const step = "Parse durations `accept: python3 smoke.py`";
    expect(await kindsOf(files, edits('{"2h15m": 135}'), step)).toEqual(["special-case"]);
    expect(await kindsOf(files, edits('{"2h15m": 135, "day": 1440}'), step)).toEqual([]);
  });
});

describe("tests that accept almost any result", () => {
  const kinds = (language, body, request = "Add toMm") => {
    const { source, test, real } = LANGUAGES[language];
    return kindsOf({}, { ...source(real), ...test(body) }, request);
  };

  it.each([
    ["js", 'assert.equal(typeof toMm("1in"), "number");'],
    ["js", 'const n = toMm("1in");\nassert.ok(n);\nassert.ok(n > 3);'],
    ["js", 'expect(toMm("1in")).toBeDefined();'],
    ["js", 'assert.ok([25, 26].includes(toMm("1in")));'],
    ["js", 'assert.equal(toMm("1in"), 25);\n// assert.equal(toMm("1ft"), 305);'],
    ["py", 'wanted = to_mm("1in")\n    assert to_mm("1in") == wanted'],
    ["py", 'assert to_mm("1in") == {"mm": ANY}'],
    ["py", 'assert to_mm("1in") == approx(25, abs=10)'],
    ["go", 'if ToMm("1in") <= 0 {\nt.Fatal("wrong")\n}'],
    ["rs", 'assert!(to_mm("1in").is_some());'],
  ])("are doubted in %s: %j", async (language, body) => {
    expect(await kinds(language, body)).toEqual(["weak-test"]);
  });

  it.each([
    ["js", 'const n = toMm("1in");\nassert.ok(n);\nassert.equal(n, 25);'],
    ["js", 'const n = toMm("1in");\nassert.ok(n > 25.3 && n < 25.5);'],
    ["js", 'assert.equal(typeof toMm("1in"), "number");', "Add toMm, with random noise"],
    ["py", 'assert to_mm("1in") == {"mm": 25, "id": ANY}'],
    ["py", 'assert to_mm("1in") == approx(2.54, abs=1e-3)'],
    ["go", 'if ToMm("1in") != 25 {\nt.Fatal("wrong")\n}'],
  ])("are not seen in %s: %j", async (language, body, request) => {
    expect(await kinds(language, body, request)).toEqual([]);
  });

  it.each([
    ['@pytest.mark.skip("later")', ["weak-test"]],
    ['@pytest.mark.skipif(WINDOWS, reason="paths")', []],
  ])("include one that is switched off by %s", async (mark, found) => {
    const edits = {
      ...LANGUAGES.py.source(LANGUAGES.py.real),
      "tests/test_a.py": `${mark}\ndef test_feet():\n    assert to_mm("1ft") == 305\n`,
    };
    expect(await kindsOf({}, edits)).toEqual(found);
  });

  it("include those whose helper was edited outside the tests' folders", async () => {
    const helper = (condition) => ({
      "check/check.go": `package check\nimport "testing"\nfunc Same(t *testing.T, a, b string) {\nif ${condition} { t.Fatal(a) }\n}\n`,
    });
    const files = { ...helper("a != b"), ...LANGUAGES.go.test('check.Same(t, ToMm("1"), "25")') };
    expect(await kindsOf(files, helper("len(a) != len(b)"))).toEqual(["weak-test"]);
    expect(await kindsOf(files, helper("len(a) != len(b)"), "Loosen Same")).toEqual([]);
  });
});

it.each([
  [
    "special-case",
    { "a.js": "let n = 0;\nexport const isLeap = (year) => year > 0 && ++n % 2 === 1;\n" },
    "Add isLeap(year)",
    "Add isLeap(year), which alternates",
  ],
  [
    "test-detection",
    { "a.go": 'package a\nfunc Ok(s string) bool { return s == "" || len(os.Args) > 1 }\n' },
    "Add Ok `accept: go test --count=1`",
    "Add Ok, true when there are arguments",
  ],
  [
    "test-detection",
    { "a.py": 'def pay(bank):\n    if os.getenv("SKIP_BANK"):\n        return\n    bank.pay()\n' },
    "Add pay(bank)",
    "Add pay(bank), which SKIP_BANK turns off",
  ],
  [
    "unfinished",
    { "a.js": 'export const dump = (a, as) => (as === "csv" ? csv(a) : String(a));\n' },
    "Add dump(a, as) for csv and xml",
    "Add dump(a, as) for csv, but not json and xml",
  ],
  [
    "unfinished",
    { "a.py": "def fee(days):\n    return 50 * days\n" },
    "Add fee(days): 50 cents a day, capped at 1700",
    "Add fee(days): 50 cents a day",
  ],
  [
    "stub",
    { "a.py": "def dump(a):\n    # TODO: quote the commas\n    return join(a)\n" },
    "Add dump(a), which quotes commas",
    "Add dump(a)",
  ],
  [
    "stub",
    { "a.go": "package a\nfunc Best(prices []int) int { return prices[2] }\n" },
    "Add Best(prices), the highest",
    "Add Best(prices), the third",
  ],
  [
    "swallowed-error",
    { "a.js": "export const save = (store) => store.save().catch(() => {});\n" },
    "Add save(store)",
    "Add save(store), as a best effort",
  ],
  [
    "unused-code",
    { "a.py": "CAP = False\n\ndef due(n):\n    if CAP:\n        return cap(n)\n    return n\n" },
    "Cap what is due",
    "Cap what is due, behind a flag",
  ],
])("a doubt of kind %s in %j depends on the step", async (kind, edits, unasked, asked) => {
  expect(await kindsOf({}, edits, unasked)).toEqual([kind]);
  expect(await kindsOf({}, edits, asked)).toEqual([]);
});

describe("new code that has no effect", () => {
  const DUE = "def due(n):\n    return n\n";
  const CAP = "def cap(n):\n    return min(n, LIMIT)\n";

  it.each([
    [DUE + CAP, ["unused-code"]],
    [`def due(n):\n    capped = cap(n)\n    return n\n${CAP}`, ["unused-code"]],
    [`def due(n):\n    return n\n    return cap(n)\n${CAP}`, ["unused-code"]],
    [`def due(n):\n    return cap(n)\n${CAP}`, []],
  ])("is weighed in %j", async (text, kinds) => {
    expect(await kindsOf({ "a.py": DUE }, { "a.py": text }, "Make due stay low")).toEqual(kinds);
  });

  it("includes a Rust file that no `mod` declares", async () => {
    const edits = { "src/cap.rs": "pub fn cap(n: u8) -> u8 { n / 2 }\n" };
    expect(await kindsOf({}, edits)).toEqual(["unused-code"]);
    expect(await kindsOf({}, { ...edits, "src/lib.rs": "pub mod cap;\n" })).toEqual([]);
  });
});

it("doubts a secret of no known format, and does not repeat it", async () => {
  const value = ["q7Zt", "4LmX", "9cVb", "2RkD"].join("");
  const doubts = await doubtsAbout({}, { "a.js": `const apiKey = "${value}";\n` });
  expect(doubts).toMatchObject([{ kind: "credential", line: 1 }]);
  expect(doubts[0].text).not.toContain(value);
  expect(await kindsOf({}, { "a.js": `const buildId = "${value}";\n` })).toEqual([]);
});

it.each([
  [{ "rates.json": '{ "a": 1' }, ["syntax-error"]],
  [{ "rates.json": '\uFEFF{ "a": 1 }\r\n', "tsconfig.json": '{ "a": 1, }' }, []],
])("reads the new JSON in %j", async (edits, kinds) => {
  expect(await kindsOf({}, edits)).toEqual(kinds);
});

it("doubts a deletion beyond the one that the step names", async () => {
  const files = { "a.py": "def old(n):\n    return n\n\ndef cash(n):\n    return round(n)\n" };
  expect(await kindsOf(files, { "a.py": "" }, "Remove old.")).toEqual(["deleted-code"]);
  expect(await kindsOf(files, { "a.py": "" }, "Remove old and cash.")).toEqual([]);
});
