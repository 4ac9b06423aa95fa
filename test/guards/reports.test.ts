import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readReport } from "../../src/verify/reports/read.ts";

const recorded = (name) =>
  fs.readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), "utf8");
const read = (stdout, stderr = "") => {
  const report = readReport([], stdout, stderr);
  return report?.complete
    ? Object.fromEntries([...report.outcomes].map(([name, { status }]) => [name, status]))
    : null;
};
const three = (prefix) => ({
  [`${prefix}adds`]: "passed",
  [`${prefix}breaks`]: "failed",
  [`${prefix}later`]: "skipped",
});

const NODE = {
  ...three(""),
  unfinished: "skipped",
  "group > issue #1": "passed",
  "group > inner > same": "passed",
  "group > inner > same (2)": "failed",
};
const GO = {
  "example.com/m > TestAdds": "passed",
  "example.com/m > TestLater": "skipped",
  "example.com/m > TestGroup/one_two": "passed",
  "example.com/m > TestGroup/breaks": "failed",
  "example.com/m/sub > TestAdds": "passed",
};
const pytest = (module, group) => ({
  [`${module}test_adds[a b]`]: "passed",
  [`${module}test_adds[2]`]: "passed",
  [`${group}test_breaks`]: "failed",
  [`${module}test_later`]: "skipped",
  [`${module}test_unfinished`]: "skipped",
});

const RECORDINGS = Object.entries({
  "node20-tap": NODE,
  "node24-tap": NODE,
  "node20-spec": NODE,
  "node24-spec": NODE,
  "node20-junit": {
    ...three("test > "),
    "test > unfinished": "skipped",
    "group > test > issue #1": "passed",
    "group > inner > test > same": "passed",
    "group > inner > test > same (2)": "failed",
  },
  "mocha-tap": three("sum "),
  "mocha-xunit": three("Mocha Tests > sum > "),
  "vitest-tap": three("a.test.js > sum > "),
  "vitest-junit": three("a.test.js > sum > "),
  tape: {
    "adds > should be strictly equal": "passed",
    "adds > should be strictly equal (2)": "passed",
    "breaks > should be strictly equal": "failed",
    "breaks > later": "skipped",
  },
  bats: three(""),
  prove: {
    "t/a.t > adds": "passed",
    "t/a.t > group > breaks": "failed",
    "t/b.t > adds": "passed",
    "t/b.t > later": "skipped",
  },
  "go-verbose": GO,
  "go-json": GO,
  cargo: { ...three("tests::"), "tests::panics": "passed", "src/lib.rs - f": "passed" },
  pytest: pytest("test_a.py::", "test_a.py::TestGroup::"),
  "pytest-junit": pytest("pytest > test_a > ", "pytest > test_a.TestGroup > "),
  unittest: three("u.Sum.test_"),
});

test.each(RECORDINGS)(
  "%s is read, alone, amid other output, with CRLF and twice over",
  (name, expected) => {
    const output = recorded(name);
    expect(read(output)).toEqual(expected);
    expect(
      read(`\n> app@1.0.0 test\nok then\n\x1b[32m${output}\x1b[0m\nok\nnpm error code 1\n`),
    ).toEqual(expected);
    expect(read(output.replaceAll("\n", "\r\n"))).toEqual(expected);
    expect(Object.keys(read(`${output}\n${output}`)).length).toBe(2 * Object.keys(expected).length);
  },
);

// These print one report for each package or file, so that output can stop between two whole ones.
test.each(RECORDINGS.filter(([name]) => !/^(go|cargo|prove)/.test(name)))(
  "%s is never read in part",
  (name, expected) => {
    const lines = recorded(name).split("\n");
    for (let kept = 0; kept < lines.length; kept++) {
      expect([null, expected]).toContainEqual(read(lines.slice(0, kept).join("\n")));
    }
  },
);

test.each([
  ["no report", "All good\nok\n"],
  ["only failures named", recorded("go-quiet")],
  ["a stop at the first failure", recorded("pytest-stopped")],
  ["a bail-out", "1..1\nok 1 - a\nBail out! No database\n"],
  ["too few tests for the plan", "1..3\nok 1 - a\nok 2 - b\n"],
  ["too many tests for the plan", "1..1\nok 1 - a\nok 2 - b\n"],
  ["a broken plan in a subtest", "    1..2\n    ok 1 - a\nok 1 - group\n1..1\n"],
  ["XML that is not closed", '<testsuite><testcase name="a"/></other>'],
  ["a Go panic", "=== RUN   TestA\n--- FAIL: TestA (0.00s)\npanic: no\nFAIL\tm\t0.1s\n"],
  ["a Rust test that aborts", "running 2 tests\ntest a ... ok\nerror: test failed\n"],
])("%s gives no results", (_, output) => {
  expect(read(output)).toBeNull();
});

test("unittest -v is read from standard error, where it prints", () => {
  expect(read("", recorded("unittest"))).toEqual(three("u.Sum.test_"));
});

test("a parent that fails while its subtests pass is a failure", () => {
  expect(read("    ok 1 - a\n    1..1\nnot ok 1 - group\n1..1\n")).toEqual({
    "group > a": "passed",
    group: "failed",
  });
});

test("XML may hold control characters, and quote its own closing tag", () => {
  const failure = "<failure>\x01<![CDATA[\n</testsuite>\n1..5\n]]></failure>";
  expect(read(`<testsuite><testcase name="a &amp; b">${failure}</testcase></testsuite>`)).toEqual({
    "a & b": "failed",
  });
});

const status = fc.constantFrom("passed", "failed", "skipped");
const name = fc.stringMatching(/^[a-c][a-c #<&]{0,3}[a-c]$/);
const { suite } = fc.letrec((tie) => ({
  suite: fc.array(
    fc.oneof(
      { maxDepth: 3 },
      fc.record({ name, status }),
      fc.record({ name, inside: tie("suite") }),
    ),
    {
      minLength: 1,
      maxLength: 4,
    },
  ),
}));

function asTap(nodes, margin = "") {
  const points = nodes.map(({ name, status, inside }, at) => {
    const point = `${status === "failed" ? "not ok" : "ok"} ${at + 1} - ${name.replaceAll("#", "\\#")}`;
    const yaml = ["---", "error: |-", "  not ok 1 - quoted", "..."]
      .map((line) => `${margin}  ${line}\n`)
      .join("");
    return `${inside ? asTap(inside, `${margin}    `) : ""}${margin}${point}${status === "skipped" ? " # SKIP" : ""}\n${yaml}`;
  });
  return `${points.join("")}${margin}1..${nodes.length}\n`;
}

function asXml(nodes) {
  const elements = nodes.map(({ name, status, inside }) => {
    const attribute = `name="${name.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}"`;
    if (inside) return `<testsuite ${attribute}>${asXml(inside)}</testsuite>`;
    return `<testcase ${attribute}>${{ passed: "", failed: "<failure/>", skipped: "<skipped/>" }[status]}</testcase>`;
  });
  return elements.join("\n");
}

test("any suite reads alike as TAP and as XML, and a new test disturbs no other", () => {
  const statuses = (nodes) =>
    nodes.flatMap((node) => (node.inside ? statuses(node.inside) : node.status));
  const property = fc.property(suite, fc.nat(4), (nodes, place) => {
    const results = read(asTap(nodes));
    expect(Object.values(results)).toEqual(statuses(nodes));
    expect(read(`<testsuites>${asXml(nodes)}</testsuites>`)).toEqual(results);
    expect(read(asTap(nodes.toSpliced(place, 0, { name: "new", status: "failed" })))).toEqual({
      ...results,
      new: "failed",
    });
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test("any mixture of reports is read without a fault", () => {
  const lines = RECORDINGS.flatMap(([name]) => recorded(name).split("\n"));
  const property = fc.property(
    fc.array(fc.constantFrom(...lines), { maxLength: 40, size: "max" }),
    (mixed) => {
      expect(read(mixed.join("\n"))).not.toEqual({});
    },
  );
  fc.assert(property, { seed: 3, numRuns: 500 });
});
