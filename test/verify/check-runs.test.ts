// How often a run starts its checks, on a small copy of the monorepo bench.
/** @module-tag slow */
import { expect } from "vitest";
import { inOrder, item, sideBySide, test } from "../support/project.ts";

/**
 * Notes each run as `KIND FILE`, then runs the tests. Like Vitest and pytest, it fails if it is given
 * a file that is missing or empty.
 */
const RUNNER = `case $(git log -1 --format=%an) in proctor) kind=variant;; *) kind=plain;; esac
test -z "$PROCTOR_MARKS" || kind=proof
echo "$kind \${1:-suite}" >> "$NOTES/runs"
test -z "$1" || grep -q . "$1" || exit 1
node --test "$@"
`;
const SUITE = "sh test.sh";
const fileOf = (name) => `test/${name}.test.js`;
const withCheck = (name, more = "") => item(name, `accept: ${SUITE} ${fileOf(name)}${more}`);

const HEAD = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';
const sourceOf = (name) => `exports.${name} = (n) => n * 2;\n`;
const testOf = (name) =>
  `${HEAD}const { ${name} } = require("../src/${name}.js");\ntest("${name}", () => assert.equal(${name}(2), 4));\n`;
const PROJECT = {
  "test.sh": RUNNER,
  "src/old.js": sourceOf("old"),
  [fileOf("old")]: testOf("old"),
};
const ADDS_MODULE = `cat > src/$STEP.js <<END\n${sourceOf("$STEP")}END\ncat > ${fileOf("$STEP")} <<END\n${testOf("$STEP")}END`;

function runsIn(project) {
  const counts = {};
  for (const run of project.note("runs").trim().split("\n")) counts[run] = (counts[run] ?? 0) + 1;
  return counts;
}

test("a step with new tests costs two further runs, or three if its own check names them", async ({
  project,
}) => {
  project.create(inOrder(item("a"), withCheck("b"), item("c")), PROJECT);
  project.agent(ADDS_MODULE);

  (await project.run("--check", SUITE, "--require-proof")).exits(0);

  const { "proof suite": onSuite, "proof test/b.test.js": onOwn = 0, ...others } = runsIn(project);
  expect(onSuite + onOwn).toBe(6);
  expect(others).toMatchObject({
    // Before the step, on its commit, and on the final tip.
    "plain test/b.test.js": 3,
    // Without the new test, for the grade.
    "variant test/b.test.js": 1,
    // Without all the new tests, on the final tip.
    "variant suite": 1,
  });
});

test("steps side by side cost no more, though their experiments begin before their turn", async ({
  project,
}) => {
  project.create(sideBySide(withCheck("a"), item("b"), withCheck("c"), item("d")), PROJECT);
  project.agent(ADDS_MODULE);

  (await project.run("--check", SUITE, "--require-proof", "--jobs=4")).exits(0);

  expect(project.note("runs").match(/^proof/gm)).toHaveLength(8);
  expect(runsIn(project)).toMatchObject({
    "variant test/a.test.js": 1,
    "variant test/c.test.js": 1,
    "variant suite": 1,
  });
});

test("a check that reports only new tests is still tried without them if an old test may be silent", async ({
  project,
}) => {
  project.create(inOrder(withCheck("a", "; sh test/silent.test.sh")), {
    ...PROJECT,
    "test/silent.test.sh": "test -f mended\n",
  });
  project.agent(
    `${ADDS_MODULE}\necho 'require("fs").writeFileSync("mended", "");' >> ${fileOf("a")}`,
  );

  const run = (await project.run("--check", SUITE, "--attempts=1")).exits(3);

  expect(run.step("a").reason).toContain("only through the new test/a.test.js");
});
