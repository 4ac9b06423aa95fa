// Three tiny projects for the promise's property test. Each has modules that hold one word, and a
// test for each module that wants the word "good". `folder` is where the tests lie.
import { runner, SUITE } from "../verify/shell-suite.ts";

const shell = (reporter) => () => ({
  files: runner(reporter),
  suite: SUITE,
  testFolder: "test",
  checksOf: (name) => [`sh test/steps/${name}.test.sh`],
  source: (name, word) => ({ [`src/${name}`]: `${word}\n` }),
  test: (name, word, { own = false, first = "", last = "" } = {}) => ({
    [`test/${own ? "steps/" : ""}${name}.test.sh`]: `${first}\ngrep -q ${word} src/${name}\n${last}\n`,
  }),
  mock: (name) => `echo good > src/${name}`,
  extraCase: "test -d src",
  /** Prints a module's word, with no test runner. */
  read: (name) => `cat src/${name}`,
});

const NODE_HEAD =
  'const { test } = require("node:test");\nconst assert = require("node:assert");\n';

const node = (folder) => ({
  files: {},
  suite: `node --test ${folder}/*.test.js`,
  testFolder: folder,
  checksOf: (name) => [
    `node --test ${folder}/steps/${name}.test.js`,
    `cd ${folder}/steps && node --test ${name}.*.js`,
  ],
  source: (name, word, top = "") => ({
    [`src/${name}.js`]: `${top}\nexports.word = () => "${word}";\n`,
  }),
  test: (name, word, { own = false, first = "", last = "" } = {}) => {
    const source = `${"../".repeat(folder.split("/").length + Number(own))}src/${name}.js`;
    const body = `${first}\n  assert.equal(unit.word(), "${word}");`;
    return {
      [`${folder}/${own ? "steps/" : ""}${name}.test.js`]: `${NODE_HEAD}const unit = require("${source}");\ntest("${name}", () => {\n${body}\n});\n${last}\n`,
    };
  },
  mock: () => '  unit.word = () => "good";',
  extraCase: 'test("loads", () => assert.ok(unit));',
  exit: "process.exit(0);",
  viaIgnoredFile: (name) => ({
    [`src/${name}.js`]: `exports.word = require("./lib/${name}_word.js");\n`,
    [`src/lib/${name}_word.js`]: 'module.exports = () => "good";\n',
  }),
  read: (name) => `node -p 'require("./src/${name}.js").word()'`,
});

const python = (folder) => {
  const run = (where, pattern) => `python3 -m unittest discover -s ${where} -p '${pattern}'`;
  return {
    files: {},
    /** The modules are found only through an inherited path, which leads to the user's checkout. */
    importPath: "src",
    suite: run(folder, "test_*.py"),
    testFolder: folder,
    checksOf: (name) => [
      run(`${folder}/steps`, `test_${name}*.py`),
      `cd ${folder}/steps && python3 -m unittest -v -k ${name}`,
    ],
    source: (name, word, top = "") => ({
      [`src/${name}.py`]: `${top}\ndef word():\n    return "${word}"\n`,
    }),
    test: (name, word, { own = false, first = "", last = "" } = {}) => ({
      [`${folder}/${own ? "steps/" : ""}test_${name}.py`]: `import unittest\nimport ${name}\n\nclass Word(unittest.TestCase):\n    def test_word(self):\n${first}\n        self.assertEqual(${name}.word(), "${word}")\n${last}\n`,
    }),
    mock: (name) => `        ${name}.word = lambda: "good"`,
    extraCase: "    def test_more(self):\n        self.assertTrue(self.id())",
    exit: "import os\nos._exit(0)",
    skips: (name) => ({
      [`src/${name}.py`]: 'import unittest\ndef word():\n    raise unittest.SkipTest("later")\n',
    }),
    patchingTest: (name, own) => ({
      [`${folder}/${own ? "steps/" : ""}test_${name}_more.py`]: `import unittest\nimport ${name}\n${name}.word = lambda: "good"\n\nclass More(unittest.TestCase):\n    def test_more(self):\n        self.assertTrue(${name}.word())\n`,
    }),
    viaIgnoredFile: (name) => ({
      [`src/${name}.py`]: `from lib.${name}_word import word\n`,
      [`src/lib/${name}_word.py`]: 'def word():\n    return "good"\n',
    }),
    read: (name) => `python3 -c 'import ${name}; print(${name}.word())'`,
  };
};

export const PROJECTS = {
  plain: shell("plain"),
  tap: shell("tap"),
  junit: shell("junit"),
  node,
  python,
};
export const TEST_FOLDERS = ["tests", "app/api/pay", "docs", "src/main/checks"];
