import { describe, expect, test } from "vitest";
import { DIALECT_NAMES } from "../../src/plan/dialects/names.ts";
import { describeCheck } from "../../src/plan/plan.ts";
import { SAMPLES, sample } from "./samples.ts";
import { errors, first, ids, read, titles, waits } from "./support.ts";

const checksOf = (step) => step.checks.map(describeCheck);
const stories = (...userStories) => JSON.stringify({ userStories }, null, 1);
const task = (block, words = "Do it") =>
  `1. ${words}\n   \`\`\`ralph-task\n   ${JSON.stringify(block)}\n   \`\`\`\n`;
const BY_TITLE = ["parse-the-menu", "print-the-menu", "ship-the-menu"];
const BY_TASK = ["task-1", "task-2", "task-3"];

test("every dialect has a sample, but for the trackers, which formats.test.ts covers", () => {
  const covered = [...SAMPLES.map(({ dialect }) => dialect), "backlog", "beads"];
  expect(covered.sort()).toEqual([...DIALECT_NAMES].sort());
});

test.each([
  ["native", BY_TITLE, "in order", ["true"]],
  ["radioactive-ralph", ["parse", "print", "ship"], "side by side", ["true"]],
  ["spec-kit", ["T001", "T002", "T002a"], "side by side", ["true"]],
  ["kiro", ["1", "2.1", "2.2"], "side by side", ["true"]],
  ["openspec", ["1.1", "1.1.1", "ship-the-menu"], "in order", ["true"]],
  ["superpowers", BY_TASK, "in order", ["true"]],
  ["ralphex", ["task-1", "iteration-2", "task-3"], "in order", ["true"]],
  ["ralph-checklist", BY_TITLE, "in order", []],
  ["claude-plan", ["step-1", "step-2", "step-3"], "in order", ["true"]],
  ["prd-json", ["US-1", "US-2", "US-3"], "in order", []],
  ["taskmaster", ["1", "2", "3"], "in order", []],
  ["ralphy-yaml", BY_TITLE, "side by side", ["true"]],
  ["cursor", ["parse", "print", "ship"], "in order", ["true"]],
  ["gsd", BY_TASK, "in order", ["true"]],
  ["prd", ["US-1", "US-2", "US-3"], "in order", ["true"]],
  ["sections", ["fase-1", "fase-2", "fase-3"], "in order", ["true"]],
  ["lists", BY_TITLE, "in order", []],
])(
  "%s keeps its steps, order, done marks, bodies and checks",
  (dialect, [parse, print, ship], order, checks) => {
    const plan = read(sample(dialect));
    expect(plan.dialect).toBe(dialect);
    expect(waits(sample(dialect))).toEqual({
      [parse]: [],
      [print]: [parse],
      [ship]: [order === "in order" ? print : parse],
    });
    expect(plan.steps.map(({ title, done }) => [/(\w+) the menu/.exec(title)?.[1], done])).toEqual([
      ["Parse", true],
      ["Print", false],
      ["Ship", false],
    ]);
    expect(plan.steps.map(({ text }) => text.includes("One dish a line."))).toEqual([
      false,
      true,
      false,
    ]);
    expect(plan.steps.map(checksOf)).toEqual([[], checks, []]);
    expect(plan.checks).toEqual(dialect === "ralphex" ? ["test -f plan.md"] : []);
    expect(read(sample(dialect), { dialect }).steps).toEqual(plan.steps);
  },
);

describe("doubt", () => {
  test.each([
    ["## Phase 1\n\n1. a\n2. b\n", "claude-plan", "native"],
    ["- [ ] T001 a `accept: x`\n  - [ ] T002 b\n", "spec-kit", "native"],
    ["## Step 1\n\n- a `accept: x`\n- b\n", "native", "claude-plan"],
  ])("%j is read as %s, and the warning names %s", (text, dialect, other) => {
    expect(read(text)).toMatchObject({
      dialect,
      warnings: [expect.stringContaining(`--dialect ${other}`)],
    });
    expect(read(text, { dialect: other })).toMatchObject({ dialect: other, warnings: [] });
  });

  test.each([
    "- [ ] a\n- [ ] b\n",
    "- [ ] T001 a\n- b\n",
    "## Step 1\n\n- a `accept: x`\n- b [approval]\n",
  ])("%j is in none", (text) => expect(read(text).warnings).toEqual([]));

  test("it is told with the errors that it may have caused", () => {
    expect(errors("- [ ] T001 a\n- b `accept: x`\n")).toEqual([
      expect.stringMatching(/^plan\.md:2: .*outside every step/),
      expect.stringContaining("--dialect native"),
    ]);
  });
});

describe("Markdown", () => {
  test("a directive belongs to the innermost step that holds it", () => {
    const { steps } = read(
      "- [ ] 1.1 a `accept: x`\n  - [ ] b [approval]\n    - `accept: y`\n  - `accept: z`\n",
    );
    expect(steps.map((step) => [checksOf(step), step.needsApproval])).toEqual([
      [["x", "z"], false],
      [["y"], true],
    ]);
  });

  test.each([
    "- [ ] 1. a\n- [ ] 2. b [approval]\n- [ ] 2.1 c\n",
    "# Plan\n- a `accept: x`\n## Task 1\n- [ ] b\n",
    "## Task 1\n- [ ] b `acept: x`\n",
  ])("no mark in %j is lost in silence", (text) =>
    expect(errors(text)[0]).toMatch(/^plan\.md:2: /),
  );

  test("a fence in an item ends at its closing line, however the code is indented", () => {
    expect(ids("- [ ] T001 a\n  ```md\n- [ ] T009 sample\n```\n- [ ] T002 b\n")).toEqual([
      "T001",
      "T002",
    ]);
  });

  test("a box that CommonMark takes for text gets a warning", () => {
    expect(read("- [ ] T001 a\n        - [ ] T002 b\n").warnings).toEqual([
      expect.stringMatching(/:2: this box/),
    ]);
  });

  test("a section with no work is background for the steps around it", () => {
    expect(read(sample("claude-plan")).groups[1].narrative).toBe(
      "## Context\n\nKeep prices in cents.",
    );
  });

  test("a repeated task number gives two steps", () => {
    expect(ids("- [ ] T001 a\n- [ ] T001 b\n")).toEqual(["T001", "t001-b"]);
  });

  test("Spec Kit's parallel tasks keep to their phase, and wait for the ranges that they name", () => {
    const text =
      "## Phase 1\n- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n- [ ] T004 [P] depends on T001-T003\n";
    expect(waits(`${text}## Phase 2\n- [ ] T005 [P] e\n`)).toMatchObject({
      T003: [],
      T004: ["T001", "T002", "T003"],
      T005: ["T001", "T002", "T003", "T004"],
    });
  });

  test.each([
    ["Run: `a`\nExpected: No errors", ["a"]],
    ["**Run:** `a`\n\n**Expected:** 3 passed, 0 failed", ["a"]],
    ["Run:\n```sh\na\n```\nExpected: PASS", ["a"]],
    ["Run: `a`\nExpected: PASS\n\nRun: `b`\nExpected: TypeError", []],
    ["Run: `grep a b`\nExpected: No matches", []],
    ["Run: `git commit`", []],
    ["Run: the tests\nExpected: PASS", []],
  ])("Superpowers' %j gives the checks %j", (lines, commands) => {
    const { checks } = first(`## Task 1\n\n**Step 1**\n\n${lines}\n`);
    expect(checks).toEqual(commands.map((command) => ({ kind: "command", command, once: true })));
  });

  test("prose among ralphex's validation commands is not run", () => {
    const plan = read(
      "## Validation Commands\n- make a\n- Lint: `b`\n- Look at `c`\n## Task 1\n- [ ] d\n",
    );
    expect(plan).toMatchObject({
      checks: ["make a", "b"],
      warnings: [expect.stringMatching(/:4: .*not run/)],
    });
  });
});

describe("ralph-task", () => {
  test("providers and differentFrom are kept", () => {
    const { steps } = read(
      task({ id: "a" }) + task({ id: "b", providers: ["codex"], differentFrom: ["A"] }),
    );
    expect(steps[1]).toMatchObject({ providers: ["codex"], differentFrom: ["a"] });
  });

  test("a group waits for all of the one before it, though `after` has undone that one's order", () => {
    const text = `# One\n${task({ id: "a" })}${task({ id: "b", after: [] })}# Two\n${task({ id: "c" })}`;
    expect(waits(text)).toEqual({ a: [], b: [], c: ["a", "b"] });
  });

  test.each([
    [task({ binding: { model: "m" } }), /:3: .*cannot honour `binding`/],
    [task({ after: ["b"] }), /:3: no step has the id `b`/],
    [task({ id: "a", differentFrom: ["a"] }), /:1: .*differ from itself/],
    [task({ providers: ["a"] }, "Do it `step-agent: b`"), /:2: .*not among/],
    [task([]), /:2: .*one JSON object/],
    ["- a\n\n```ralph-task\n{}\n```\n", /:3: .*no step of its own/],
  ])("%j is refused", (text, cause) =>
    expect(errors(text)).toEqual([expect.stringMatching(cause)]),
  );
});

describe("JSON and YAML", () => {
  test("a story goes as early as its priority and its dependencies allow", () => {
    const text = stories(
      { id: "a", title: "a", priority: 1, dependsOn: ["c"] },
      { id: "b", title: "b", priority: 2 },
      { id: "c", title: "c", priority: 3 },
      { id: "d", title: "d", priority: 4 },
    );
    expect(waits(text)).toEqual({ b: [], c: ["b"], a: ["c"], d: ["a"] });
  });

  test("tasks in front matter or in a fence do not make a plan YAML", () => {
    const yaml = "tasks:\n  - title: a\n";
    for (const text of [`---\n${yaml}---\n- b\n`, `\`\`\`\n${yaml}\`\`\`\n- b\n`])
      expect(titles(text)).toEqual(["b"]);
  });

  const bomb = (seed) =>
    `a0: &a0 ${seed}\n${[1, 2, 3, 4, 5, 6, 7, 8].map((n) => `a${n}: &a${n} [${`*a${n - 1},`.repeat(9)}]\n`).join("")}`;
  const TASKS = "tasks:\n  - title: a\n";
  test.each([
    [
      "a missing dependency",
      stories({ title: "a", dependsOn: ["b"] }),
      /:6: no step has the id `b`; .*dependsOn/,
    ],
    [
      "a cycle",
      stories({ id: 1, title: "a", dependsOn: [2] }, { id: 2, title: "b", dependsOn: [1] }),
      /:7: .*1 → 2 → 1/,
    ],
    [
      "an id on two stories",
      stories({ id: 1, title: "a" }, { id: 1, title: "b", dependsOn: [1] }),
      /:11: 2 steps/,
    ],
    ["a story without a title", stories({ id: 1 }, { title: "b" }), /:3: .*no `title`/],
    ["broken JSON", '{"tasks": [\n{"title": "a"}\n{}]}', /:3: .*not valid JSON \(comma expected\)/],
    ["other JSON", '{"name": "a"}', /:1: .*no steps/],
    ["deep JSON", `{"tasks":\n${"[".repeat(100_000)}`, /:2: .*nest more than 32/],
    ["broken YAML", `${TASKS}    b: c: d\n`, /:3: .*not valid YAML/],
    ["a repeated key", `${TASKS}    title: b\n`, /:3: .*given twice/],
    ["deep YAML", `${TASKS}b: ${"[".repeat(100_000)}`, /:3: .*nest more than 32/],
    ["an alias of itself", `${TASKS}b: &b [*b]\n`, /:3: .*nest more than 32/],
    ["aliases of many values", TASKS + bomb("a"), /1,000,000 values/],
    ["aliases of long text", TASKS + bomb("a".repeat(10_000)), /larger than 20 MB/],
  ])("%s is refused, with its place", (_, text, cause) =>
    expect(errors(text)).toEqual([expect.stringMatching(cause)]),
  );
});
