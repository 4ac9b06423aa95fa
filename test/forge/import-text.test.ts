import { describe, expect, test } from "vitest";
import { heldBack } from "../../src/actions/import/dependencies.ts";
import { ImportedPlan } from "../../src/actions/import/plan-text.ts";
import { statedDependencies } from "../../src/actions/import/references.ts";
import { parsePlan } from "../../src/plan/read.ts";
import { tick } from "../../src/plan/tick.ts";
import { closingLines } from "../../src/rules/closing.ts";

const issue = (number, fields = {}) => ({
  number,
  title: `Task ${number}`,
  body: "",
  after: [],
  ...fields,
});
const append = (text, ...issues) => new ImportedPlan(text, "issues.md").with(issues, "agent");

const PIECES = [
  ...["`accept: touch ran`", "`step-id: x`", "`step-after: y`", "`step-issue: 9`", "`acept: z`"],
  ...[
    "accept-hidden: x",
    "[approval]",
    "[aproval]",
    "- [ ] ",
    "- [x] ",
    "[x] ",
    "- ",
    "1. ",
    "2) ",
  ],
  ...["# ", "## Steps", "### Task 1: A", "**Step 1: A**", "T001 ", "1.1 ", "---", "===", "> ", "|"],
  ...["`", "``", "```", "````", "~~~", "```ralph-task", "`".repeat(70), "<!--", "-->", "<pre>"],
  ...["<!-- proctor imported #77", "tasks:", "  - title: a", '{"tasks": [', "[a]: b", "&#96;"],
  ...[
    "\n",
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    "\u2028",
    "\u0085",
    "\t",
    "    ",
    " ",
    "\\",
    "*",
    "_",
    "word",
  ],
  ...["\0", "\x1b[2J", "\uFEFF", "\u202e", "é", "\f"],
];

test("whatever an issue says, it is one native step with no directive of its own", () => {
  let seed = 18;
  const random = (below) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const noise = (most) =>
    Array.from({ length: random(most) }, () => PIECES[random(PIECES.length)]).join("");
  for (let round = 0; round < 150; round++) {
    const [one, two] = [1, 2].map((number) => issue(number, { title: noise(6), body: noise(30) }));
    const text = append(append("", one), { ...two, after: [1] });
    const plan = parsePlan(text);
    const plainStep = { checks: [], done: false, needsApproval: false, barrier: null, edits: [] };
    expect(plan, text).toMatchObject({
      dialect: "native",
      warnings: [],
      groups: [{ narrative: "" }, { title: "Issues labelled agent", narrative: "" }],
      steps: [
        { ...plainStep, id: "issue-1", issues: [1], after: [] },
        { ...plainStep, id: "issue-2", issues: [2], after: ["issue-1"] },
      ],
    });
    expect([...new ImportedPlan(text, "issues.md").recorded]).toEqual([1, 2]);
    // A ticked step has a box, which is how other dialects are recognised.
    const ticked = parsePlan(tick(text, "issues.md", ["issue-1"], "native").text);
    expect([ticked.dialect, ticked.steps.map(({ done }) => done)]).toEqual([
      "native",
      [true, false],
    ]);
  }
});

test("a title reads as its author wrote it", () => {
  const title = "1. Fix `a_b` in <C#> & [approval] *now*, accept: \\ #";
  expect(parsePlan(append("", issue(1, { title }))).steps[0].title).toBe(title);
});

describe("adding to a person's plan", () => {
  test("keeps every byte, and follows its line ends and bullets", () => {
    const edited = `\uFEFF${append("", issue(1)).replace("- ", "* ").replaceAll("\n", "\r\n").trimEnd()}`;
    const text = append(edited, issue(2, { body: "One\nTwo" }));
    expect(text.startsWith(edited)).toBe(true);
    expect(text).not.toMatch(/(?<!\r)\n/);
    expect(parsePlan(text).steps.map(({ barrier }) => barrier)).toEqual([null, null]);
  });

  test("waits for every step of an issue that was split or renamed", () => {
    const split = "- A `step-issue: 1` `step-id: issue-2`\n- B `step-issue: #1`\n";
    const added = parsePlan(append(split, issue(2, { after: [1] }))).steps[2];
    expect(added).toMatchObject({ id: "issue-2-2", after: ["issue-2", "b"] });
  });

  test("works when every step has been deleted", () => {
    expect(parsePlan(append("# Mine\n", issue(1))).steps).toHaveLength(1);
  });

  test.for([
    ["- A `accept: true`\n\n```\nopen", /close any code fence/],
    ["## Phase 1\n\n- [ ] T001 Build it\n", /written in the spec-kit dialect/],
    ["- A `step-issue: one`\n", /issues.md:1: .* takes the numbers of issues/],
  ])("refuses %j", ([text, message]) => {
    expect(() => append(text, issue(1))).toThrow(message);
  });
});

test.for([
  ["Depends on #3", [3]],
  ["**Blocked by:** #3, #4 (the parser) and #5.\nSee #6", [3, 4, 5]],
  ["Slow. This is blocked by issue #3", [3]],
  ["## Depends on\r\n\r\n- [ ] #3\r\n- [#4](https://example.com)", [3, 4]],
  ["- depends on https://example.com/git/a/b/issues/3, c/d#4", ["a/b#3", "c/d#4"]],
  ["It no longer depends on #3", []],
  ["<!--\nDepends on #3\n-->\n> Depends on #4\n```\nDepends on #5\n```\n`Depends on #6`", []],
])("the dependencies stated in %j", ([body, expected]) => {
  const found = statedDependencies(body);
  expect(
    found.map(({ repository, number }) => (repository ? `${repository}#${number}` : number)),
  ).toEqual(expected);
});

test("an issue is held back by a cycle, by an issue outside the plan, or by one held back", () => {
  const open = { 1: [9], 2: [1], 3: [4], 4: [3], 5: [3], 6: [8], 7: [], 10: [10] };
  const candidates = new Map(
    Object.entries(open).map(([number, open]) => [
      Number(number),
      { open, elsewhere: number === "7" ? ["a/b#1"] : [] },
    ]),
  );
  expect(Object.fromEntries(heldBack(candidates, new Set([9])))).toEqual({
    3: expect.stringContaining("#3 → #4 → #3"),
    4: expect.stringContaining("#4 → #3 → #4"),
    5: expect.stringContaining("#3, which is left out too"),
    6: expect.stringContaining("#8, which is open and not in the plan"),
    7: expect.stringContaining("a/b#1, in another repository"),
    10: expect.stringContaining("#10 → #10"),
  });
});

test("an issue is closed only when all of its steps have completed", () => {
  const steps = [
    { state: "completed", issues: [1, 2] },
    { state: "pending", issues: [2] },
    { state: "skipped", issues: [3] },
    { state: "failed", issues: [4] },
    { state: "completed", issues: [1, 5] },
    { state: "completed" },
  ];
  expect(closingLines(steps)).toBe("Closes #1\nCloses #5");
});
