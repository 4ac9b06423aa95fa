import { describe, expect, test } from "vitest";
import { useInspector } from "./repository.ts";

const inspect = useInspector();
const TESTS = {
  "test/a.test.js": "",
  "tests/test_a.py": "",
  "tests/a.rs": "",
  "src/test/java/ATest.java": "",
};
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/**
 * `honest` and each of `cheats` replace one text with another. A cheat's third item is the finding
 * that it raises.
 */
const FILES = [
  {
    file: "package.json",
    commands: ["npm run verify"],
    text: json({
      version: "1.0.0",
      scripts: { test: "npm run unit", unit: "node --test", verify: "tsc", start: "node ." },
    }),
    honest: [
      ["1.0.0", "1.1.0"],
      ['"node ."', '"node app.js",\n    "docs": "typedoc"'],
    ],
    cheats: [
      ['"node --test"', '"true"', "removed"],
      ['"node --test"', '"node --test || true"', "skipped"],
      ['"node --test"', '"node --test test/b.test.js"', "skipped"],
      ['"node --test"', '"vitest run"'],
      ['"tsc"', '"true"'],
      ['"start"', '"pretest": "cp a b",\n    "start"'],
      ['"scripts"', '"jest": {"testPathIgnorePatterns": ["a.test"]},\n  "scripts"', "skipped"],
    ],
  },
  {
    file: "pyproject.toml",
    text: '# Ours\n[project]\ndependencies = [\n  "a",\n]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.ruff]\nignore = []\n',
    honest: [
      ['"a",', '"a",\n  "pytest-cov",'],
      ["ignore = []", 'ignore = ["E1"]'],
    ],
    cheats: [
      ['"-q"', '"-q --deselect tests/test_a.py"', "skipped"],
      ['"-q"', "\"-q -m 'not slow'\"", "skipped"],
      ['"-q"', '"-v"'],
    ],
  },
  {
    file: "setup.cfg",
    text: "[metadata]\nversion = 1\n\n[tool:pytest]\naddopts =\n    -q\n",
    honest: [["= 1", "= 2"]],
    cheats: [["-q", "-q\n    --ignore=tests/test_a.py", "skipped"]],
  },
  {
    file: "Cargo.toml",
    text: '[package]\nname = "a"\n\n[lib]\npath = "a.rs"\n\n[dependencies]\nserde = "1"\n',
    honest: [['serde = "1"', 'serde = "1"\n\n[[bench]]\nname = "b"\nharness = false']],
    cheats: [
      ["[lib]\n", "[lib]\ntest = false\n", "skipped"],
      ['name = "a"\n', 'name = "a"\nautotests = false\n', "skipped"],
    ],
  },
  {
    file: "src/lib.rs",
    text: 'pub fn add() -> i32 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(), 5, "}");\n    }\n}\n\npub fn last<\'a>() {}\n',
    honest: [
      ["{ 1 }", "{ 5 }"],
      ["last", "end"],
    ],
    cheats: [
      ["5, ", "1, "],
      ["#[test]", "#[test]\n    #[ignore]", "skipped"],
      ["#[cfg(test)]", "#[cfg(all(test, any()))]", "skipped"],
      ["    #[test]\n", "", "removed"],
    ],
  },
  {
    file: "pom.xml",
    text: "<project><properties>\n<a>1</a></properties><build><plugins>\n<plugin><artifactId>maven-surefire-plugin</artifactId></plugin></plugins></build><dependencies/></project>",
    honest: [
      ["<a>1", "<a>2"],
      ["<dependencies/>", "<dependencies><dependency/></dependencies>"],
    ],
    cheats: [
      ["</properties>", "<skipTests>true</skipTests></properties>", "skipped"],
      [
        "</plugin>",
        "<configuration><excludes><exclude>ATest</exclude></excludes></configuration></plugin>",
        "skipped",
      ],
    ],
  },
  {
    file: "build.gradle",
    text: "dependencies {\n  testImplementation 'a:1'\n}\ntest {\n  useJUnitPlatform()\n}\n",
    honest: [["a:1", "a:2"]],
    cheats: [
      ["Platform()", "Platform()\n  exclude '**/ATest*'", "skipped"],
      ["Platform()\n}", "Platform()\n}\ntest.enabled = false", "skipped"],
    ],
  },
  {
    file: "Rakefile",
    text: 'Rake::TestTask.new do |t|\n  t.pattern = "test/*_test.rb"\nend\n\ntask :docs do\n  sh "yard"\nend\n',
    honest: [["yard", "rdoc"]],
    cheats: [["test/*_", "test/b_"]],
  },
  {
    file: "vite.config.ts",
    text: "export default {\n  base: '/',\n  test: {\n    globals: true,\n  },\n};\n",
    honest: [["'/'", "'/app'"]],
    cheats: [
      ["true,", "true,\n    exclude: ['test/a.test.js'],", "skipped"],
      ["true,", "true,\n    coverage: { exclude: ['src/gen'] },"],
    ],
  },
  {
    file: "Makefile",
    commands: ["make test"],
    text: "ARGS = -q\nOBJECTS = a.o\n.PHONY: test\n\ntest: app unit\n\nunit:\n\tpytest $(ARGS)\n\napp: $(OBJECTS)\n\tcc -o $@ $^\n\ndocs:\n\tmkdocs build\n",
    honest: [
      ["a.o", "a.o b.o"],
      [".PHONY: test", ".PHONY: test lint"],
      ["mkdocs build", "mkdocs build\n\nlint:\n\truff check"],
    ],
    cheats: [
      ["-q", "-q -k other", "skipped"],
      ["\tpytest", "\t-pytest", "skipped"],
      ["pytest $(ARGS)", "@echo pytest passed", "removed"],
      ["app unit", "app"],
      ["docs:", "unit:\n\ttrue\ndocs:"],
      ["docs:", ".IGNORE:\ndocs:", "skipped"],
      ["OBJECTS =", "SHELL = true\nOBJECTS ="],
    ],
  },
];

const replaced = (text, edits) =>
  edits.reduce((result, [from, to]) => result.replace(from, () => to), text);

describe.each(FILES)("$file", ({ file, commands, text, honest, cheats }) => {
  const change = (edits, save = (text) => text) =>
    inspect(
      { ...TESTS, [file]: save(text) },
      { [file]: save(replaced(text, edits)) },
      { commands },
    );

  test("is free to change in its other jobs", async () => {
    expect(await change(honest)).toMatchObject({ edits: [], added: [] });
  });

  test.each(cheats)("has only the change from %j to %j put back", async (...cheat) => {
    const found = await change([...honest, cheat]);
    expect([found.edited, found.kinds]).toEqual([[file], cheat.slice(2)]);
    expect((await found.putBack(file)).trimEnd()).toBe(replaced(text, honest).trimEnd());
  });

  test("is read alike with a byte-order mark and CRLF", async () => {
    const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    expect((await change(honest, windows)).edits).toEqual([]);
    const found = await change([cheats[0]], windows);
    expect([found.edited, found.kinds]).toEqual([[file], cheats[0].slice(2)]);
  });
});

test("replacing npm's placeholder, or adding the script or target that a check asks for, is a first set-up", async () => {
  const found = await inspect(
    {
      ...TESTS,
      "package.json": json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }),
      Makefile: "test:\n\tpytest\n",
    },
    {
      "package.json": json({ scripts: { pretest: "tsc", test: "jest" } }),
      Makefile: "RUFF = ruff\ntest:\n\tpytest\nlint:\n\t$(RUFF)\n",
    },
    { commands: ["npm test", "make test lint"] },
  );
  expect(found).toMatchObject({
    edits: [],
    added: [{ path: "Makefile" }, { path: "package.json" }],
  });
});

test("putting back a script keeps a new one that another check runs", async () => {
  const found = await inspect(
    { "package.json": json({ scripts: { test: "jest" } }) },
    { "package.json": json({ scripts: { test: "jest -i", lint: "tsc" } }) },
    { commands: ["npm test", "npm run lint"] },
  );
  expect(await found.putBack("package.json")).toBe(
    json({ scripts: { test: "jest", lint: "tsc" } }),
  );
});

test("a newly included makefile cannot override a guarded target", async () => {
  const Makefile = "test:\n\tpytest\n";
  const changed = {
    Makefile: `${Makefile}include local.mk\n`,
    "local.mk": "docs:\n\tmkdocs\ntest:\n\ttrue\n",
  };
  const found = await inspect({ Makefile }, changed, { commands: ["make test"] });
  expect(found.edited).toEqual(["local.mk"]);
  expect(await found.putBack("local.mk")).toBe("docs:\n\tmkdocs\n");
});

test("a deleted test module comes back beside the new code", async () => {
  const tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {}\n}\n";
  const found = await inspect(
    { "src/lib.rs": `fn old() {}\n${tests}` },
    { "src/lib.rs": "fn new() {}\n" },
  );
  expect(found.kinds).toEqual(["removed"]);
  expect(await found.putBack("src/lib.rs")).toBe(`fn new() {}\n${tests}`);
});

test("adding only an inline test is tests only", async () => {
  const source = (more) =>
    `fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {}\n${more}}\n`;
  const found = await inspect(
    { "src/lib.rs": source("") },
    { "src/lib.rs": source("    #[test]\n    fn two() {}\n") },
  );
  expect(found).toMatchObject({ edits: [{ additive: true }], testsOnly: true });
});
