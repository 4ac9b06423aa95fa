import { describe, expect, test } from "vitest";
import { errors, first, ids, read, titles, waits } from "./support.ts";

describe("order", () => {
  test("groups and ordered lists wait, and unordered lists run side by side", () => {
    expect(waits("## One\n- a\n- b\n## Empty\n## Two\n1. c\n2. d\n")).toEqual({
      a: [],
      b: [],
      c: ["a", "b"],
      d: ["c"],
    });
  });

  test("several lists run one after another, with or without headings", () => {
    expect(waits("- a\n- b\n\nThen:\n\n- c\n- d\n1. e\n")).toMatchObject({
      c: ["a", "b"],
      d: ["a", "b"],
      e: ["c", "d"],
    });
  });

  test("a comment between items does not split their list", () => {
    expect(waits("- a\n<!--\n- gone\n-->\n- b\n")).toEqual({ a: [], b: [] });
  });

  test("step-after adds to the layout's order, forwards too and in any case", () => {
    expect(waits("1. a\n- b `step-after: C, d`\n- c\n- d\n").b).toEqual(["a", "c", "d"]);
  });
});

describe("narrative", () => {
  test("goes to its group as written, and groups name their parents", () => {
    const plan = read(
      "Intro\n\n# Top\n\n- *aside*\n\n## A\n\n> - quoted\n\n```md\n- [ ] sample `accept: x`\n```\n\n- a\n\n## B\n- b\n",
    );
    expect(plan.groups).toEqual([
      { title: "", parent: null, narrative: "Intro" },
      { title: "Top", parent: 0, narrative: "- *aside*" },
      { title: "A", parent: 1, narrative: "> - quoted\n\n```md\n- [ ] sample `accept: x`\n```" },
      { title: "B", parent: 1, narrative: "" },
    ]);
    expect(plan.steps.map((step) => [step.id, step.group])).toEqual([
      ["a", 2],
      ["b", 3],
    ]);
  });

  test("front matter and comments reach no agent, and lines keep their numbers", () => {
    const plan = read(
      "---\ntags:\n  - one\n---\nSee <!-- secret\nsecret --> this\n\n- a <!-- `accept: secret` -->\n<!-- secret -->\n  `accept: grep '<!-- x -->' f`\n",
    );
    expect(JSON.stringify(plan)).not.toMatch(/secret|tags/);
    expect(plan.steps).toMatchObject([
      { title: "a", line: 8, checks: [{ command: "grep '<!-- x -->' f" }] },
    ]);
  });

  test("may name a directive", () => {
    expect(read("Each step has an `accept:`.\n\n- a\n").warnings).toEqual([]);
  });

  test("a plan between two horizontal rules is not front matter", () => {
    expect(ids("---\n# Plan\n- a\n\n---\n- b\n")).toEqual(["a", "b"]);
  });
});

describe("a step", () => {
  test("owns everything nested in it", () => {
    const text =
      "1. Parse\n   - [x] detail `accept: a`\n\n   > note [Approval]\n\n   ```\n   `accept: no`\n   ```";
    expect(read(`${text}\n`).steps).toMatchObject([
      { title: "Parse", text, done: false, needsApproval: true, checks: [{ command: "a" }] },
    ]);
  });

  test.each([
    ["[x] Parse", "Parse", true],
    ["[X]\tParse", "Parse", true],
    ["[ ] Parse", "Parse", false],
    ["[~] Parse", "Parse", false],
    ["[2024-05-01] Parse", "[2024-05-01] Parse", false],
    ["[x](https://example.com) Parse", "x Parse", false],
    ["`[x]` Parse", "[x] Parse", false],
    ["[P]: parse", "[P]: parse", false],
    [
      "Add **the**\n  [parser](a.md) for `a *b*` and Vec<T> &amp; co",
      "Add the parser for a *b* and Vec<T> & co",
      false,
    ],
    ["**[approval]** Ship (`accept: a`, `accept: b`).", "Ship.", false],
    ["Ship — `accept: a`", "Ship", false],
    ['--help $(id); "q" Größe 日本語', '--help $(id); "q" Größe 日本語', false],
    ["\u001b[31mRed&#27;[0m", "Red", false],
  ])("%j has the title %j", (item, title, done) => {
    expect(first(`- ${item}\n`)).toMatchObject({ title, done });
  });

  test("has a title of one bounded line", () => {
    expect(titles(`- ${"😀".repeat(5000)}`)).toEqual([`${"😀".repeat(99)}…`]);
  });
});

describe("directives", () => {
  test("every one counts, in any case", () => {
    const written =
      "`Accept:  a  b` ``ACCEPT-ONCE:echo `c` `` `accept-file: ./d//e/../f/` `Step-Id: Go.1` `step-agent: codex` `step-edits: ./t/*.{a,b}, u/**`";
    expect(first(`- Do ${written}`)).toMatchObject({
      id: "Go.1",
      title: "Do",
      agent: "codex",
      edits: ["t/*.{a,b}", "u/**"],
      checks: [
        { kind: "command", command: "a  b" },
        { kind: "command", command: "echo `c`", once: true },
        { kind: "file", path: "d/f" },
      ],
    });
  });

  test.each([
    "except: pass",
    "Accept: application/json",
    "accept: */*",
    "Accept: text/html, */*",
    "Accept-Language: de",
    "accept",
    "[approval]",
  ])("`%s` is prose", (code) => {
    expect(first(`- Do \`${code}\``)).toMatchObject({
      title: `Do ${code}`,
      checks: [],
      needsApproval: false,
    });
  });

  test.each(["bin/test", "model/check.sh --all"])("`accept: %s` is a check", (command) => {
    expect(first(`- Do \`accept: ${command}\``).checks).toEqual([{ kind: "command", command }]);
  });
});

describe("errors", () => {
  test.each([
    ...["acept", "accpet", "acccept", "accept_file", "step id", "stepafter"].map((name) => [
      `\`${name}: x\``,
      /one slip away/,
    ]),
    ["[aproval]", /one slip away/],
    ["`accept:`", /is empty/],
    ["`accept: true \u001b]0;; false\u0007`", /control character/],
    ["`step-after: ,`", /is empty/],
    ["`accept: npm test", /backtick/],
    ["`step-after: nobody`", /no step has the id `nobody`/],
    ["`step-after: b`", /cycle.* b → b/],
    ["`step-id: A` ", /already used on line 1/],
    ["`step-id: x` `step-id: y`", /already has the id/],
    ["`step-agent: x` `step-agent: y`", /already has the agent/],
    ...["-x", "..", "a b", "$(x)", "a/b", "x".repeat(65)].map((id) => [
      `\`step-id: ${id}\``,
      /cannot be an id/,
    ]),
    ...["../x", "a/../../x", "/etc/x", "~/x", "..\\x", "C:\\x", ".", ".git/HEAD"].map((path) => [
      `\`accept-file: ${path}\``,
      /inside the repository/,
    ]),
    ["`step-edits: ../**`", /inside the repository/],
  ])("%s is refused at its own line", (mark, cause) => {
    const found = errors(`- a \`step-id: a\`\n- b\n  ${mark}\n`);
    expect(found).toEqual([expect.stringMatching(cause)]);
    expect(found[0]).toMatch(/^plan\.md:3: /);
  });

  test("all come at once, in file order", () => {
    const text =
      "- x [approval]\n# Top `accept: a`\n- y `accept: b`\n## One\n`accept: c`\n- a `step-after: z`\n- `accept: d`\n- b `acept: e`\n";
    expect(errors(text).map((line) => line.split(":")[1])).toEqual([
      "1",
      "2",
      "3",
      "5",
      "6",
      "7",
      "8",
    ]);
  });

  test("a long list of them is cut short", () => {
    const found = errors("- a `acept: x`\n".repeat(80));
    expect([found.length, found.at(-1)]).toEqual([51, "plan.md:51: 30 more errors from here on"]);
  });

  test("a cycle through the layout is blamed on the step-after that points forwards", () => {
    expect(errors("## One\n- a\n  `step-after: c`\n## Two\n1. b\n2. c\n")).toEqual([
      expect.stringMatching(/^plan\.md:3: .*a → c → b → a/),
    ]);
  });

  test.each(["", "# Words\n\nOnly.\n", "(a) Parse\n(b) Print\n"])(
    "%j has no steps, and the expected form is shown",
    (text) => {
      expect(errors(text)).toEqual([
        expect.stringMatching(/^plan\.md:1: the plan has no steps.*1\. Add/),
      ]);
    },
  );

  test("a plan with no steps points at the list that did not count", () => {
    expect(errors("# Plan\n- a\n## Notes\n")[1]).toMatch(/^plan\.md:2: warning: .*subheadings/);
  });

  test("an unclosed comment is not allowed to hide steps", () => {
    expect(errors("- a\n<!-- later\n- b\n")).toEqual([
      expect.stringMatching(/^plan\.md:2: .*never closed/),
    ]);
  });

  test("strict names each step that is still to run and has no check", () => {
    expect(
      errors("- [x] a\n- b\n- c `accept-file: c`\n", { dialect: "native", strict: true }),
    ).toEqual([expect.stringMatching(/^plan\.md:2: `b` has no check/)]);
  });
});

test.each([
  ["- aside\n# One\n- a\n", /:1: .*before the first heading/],
  ["# Top\n- aside\n## One\n- a\n", /:2: .*has subheadings/],
  ["1. a\n  - detail\n", /:2: .*indented too little/],
  ["- a\n-\n", /:2: .*empty/],
  ["- a\n  accept: npm test\n", /:2: .*between backticks/],
  ["- a\n\n      `accept: x`\n", /:3: .*code block/],
  ["- a\n\n```\n- b\n", /:3: .*never closed/],
  ["- a\n-\u00a0b\n", /:2: .*not a list item/],
  ["- a\n\n<details>\n- b\n", /:4: .*HTML/],
  ["Say [approval] to wait.\n\n```\nclosed\n```\n- a\n", /:1: .*outside every step/],
])("%j is read with a warning", (text, warning) => {
  expect(read(text).warnings).toEqual([expect.stringMatching(warning)]);
});
