import { expect, test } from "vitest";
import { planJson } from "../../src/views/plan/json.ts";
import { planText } from "../../src/views/plan/text.ts";
import { read } from "./support.ts";

const PLAN = read(`- An aside

## Build

1. Parse \`accept: npm test\`
2. [x] Name it
3. Print \`accept-once: make\` \`step-agent: codex\`

## Ship

- Tag [approval] \`step-after: docs, print\`
- Docs \`accept-file: ./a.md\`
- Notes\u001b[2J \`accept: echo hi\` \`step-edits: test/**\`
`);

test("the text says what runs when, and what is unchecked", () => {
  expect(planText(PLAN, "plan.md")).toMatchInlineSnapshot(`
    "plan.md: 6 steps, 5 to run (native dialect)

    First, one after another (Build):
      Parse  [parse]
          check: npm test
      Print  [print]
          check once: make
          agent: codex

    Then, side by side (Ship):
      Docs  [docs]
          check: file exists: a.md
      Notes  [notes]
          check: echo hi
          may edit: test/**

    Then (Ship):
      Tag  [tag]
          no check, so it needs tests
          needs approval
          after: docs, print

    Already done:
      Name it  [name-it]

    Tests needed for 1 step (tag): with no check, a step is unproved unless its agent's tests prove it.
    Add \`accept: COMMAND\` to give a step a check, or \`step-proof: none\` if it needs no proof.
    Approval needed for 1 step (tag).

    warning: plan.md:1: read as native, this plan has 6 steps; read as ralph-checklist, it has 1 step. If that is what you mean, add --dialect ralph-checklist
    warning: plan.md:1: this list is before the first heading, so it is narrative, not steps
    "
  `);
});

test("the JSON lists each step's direct dependencies and checks, in file order", () => {
  const { dialect, steps, warnings } = JSON.parse([...planJson(PLAN)].join(""));
  expect([dialect, warnings]).toEqual(["native", PLAN.warnings]);
  expect(steps).toMatchObject([
    { id: "parse", title: "Parse", line: 5, done: false, after: [], checks: ["npm test"] },
    { id: "name-it", done: true, after: ["parse"], checks: [], needsTests: false },
    { id: "print", after: ["name-it"], checks: ["make"] },
    { id: "tag", after: ["print", "docs"], needsApproval: true, needsTests: true },
    { id: "docs", after: ["print"], checks: ["file exists: a.md"] },
    { id: "notes", after: ["print"] },
  ]);
});

test("a step that is excused from proof needs no tests", () => {
  const steps = PLAN.steps.map((step) => ({ ...step, needsNoProof: step.id === "tag" }));
  const plan = { ...PLAN, steps };
  expect(planText(plan, "plan.md")).toContain("Every step to run has a check, or needs no proof.");
  expect([...planJson(plan)].join("")).not.toContain('"needsTests":true');
});

test("JSON that would run to gigabytes is refused before any is written", () => {
  const wide = {
    ...PLAN,
    barriers: [Array(10_000).fill("a")],
    steps: Array(10_000).fill({ barrier: 0 }),
  };
  expect(() => planJson(wide).next()).toThrow(/leave out --json/);
});
