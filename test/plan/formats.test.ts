import { describe, expect, test } from "vitest";
import { describeCheck } from "../../src/plan/plan.ts";
import { tick } from "../../src/plan/tick.ts";
import { backlogTask, issues } from "./samples.ts";
import { first, ids, read, titles, waits } from "./support.ts";

const skipped = (text) => read(text).steps.map((step) => step.calledOff);

describe("numbered headings", () => {
  test.each([
    ["Fase 1 - a", "Fase 2 - b"],
    ["Этап 1. a", "Этап 2. b"],
    ["阶段一：a", "阶段二：b"],
    ["第1步 a", "第2步 b"],
    ["1단계: a", "2단계: b"],
    ["1. Aşama: a", "2. Aşama: b"],
    ["Giai đoạn 1: a", "Giai đoạn 2: b"],
    ["المرحلة ١: a", "المرحلة ٢: b"],
    ["चरण १: a", "चरण २: b"],
    ["🚀 **Teil A: a**", "🚀 **Teil B: b**"],
    ["Vaihe I: a", "Vaihe II: b"],
    ["1. a", "2. b"],
  ])("%s starts a series of steps", (one, two) => {
    const plan = read(
      `# T\n\n## X\n\n- x\n\n## Y\n\n### ${one}\n\n- p\n- q\n\n### ${two}\n\n- r\n`,
    );
    expect([plan.dialect, plan.steps.map(({ line }) => line)]).toEqual(["sections", [9, 14]]);
    expect(plan.warnings.join()).toContain("--dialect native");
  });

  test("options, risks and a document's chapters are not the series", () => {
    const text =
      "## 1. Overview\n\n### Option 1\n\n### Option 2\n\n## 2. Changes\n\n### 1. Parse\n\n### 2. Print\n\n## 3. Risks\n\n### 1. Cost\n\n### 2. Time\n";
    expect(titles(text).map((title) => title.split(" ").at(-1))).toEqual(["Parse", "Print"]);
  });

  test("headings with a checkbox are the steps, and tick fills their boxes", () => {
    const text =
      "## Fase 1\n\n### [x] 1.1 Parse\n\n- a\n\n### [ ] 1.2 Print\n\n## Fase 2\n\n### [～] 2.1 Ship\n";
    expect(read(text).steps).toMatchObject([
      { id: "step-1.1", done: true },
      { id: "step-1.2", done: false },
      { id: "step-2.1", done: false },
    ]);
    expect(tick(text, "plan.md", ["step-1.2", "step-2.1"]).text).toBe(
      text.replace("[ ]", "[x]").replace("Ship", "Ship (done)"),
    );
  });

  test.each([
    ["阶段一：解析", "阶段二：打印"],
    ["**Phase 1: Parse**", "**Phase 2: Print**"],
  ])("the line %s serves as a heading in a file that has none", (one, two) => {
    const text = `- Aside\n\n${one}\n- a\n- b\n\n${two}\n- c\n`;
    const { steps, warnings } = read(text);
    expect(steps.map(({ line }) => line)).toEqual([3, 7]);
    expect(warnings.join()).toContain("--dialect native");
    const ticked = tick(text, "plan.md", [steps[0].id]).text;
    expect(read(ticked).steps.map(({ done }) => done)).toEqual([true, false]);
  });

  test("sentences about phases are not headings", () => {
    expect(titles("Phase 1 is over.\n\nPhase 2 is next.\n\n- Parse\n")).toEqual(["Parse"]);
  });

  test("boxes that are all acceptance criteria belong to the heading over them", () => {
    const phase = (n, box) => `## Fase ${n}\n\n**Critérios de aceite:**\n- [${box}] Funciona\n\n`;
    expect(read(phase(1, "x") + phase(2, " ")).steps).toMatchObject([
      { id: "fase-1", done: true },
      { id: "fase-2", done: false, criteria: ["Funciona"] },
    ]);
  });
});

test("background, risks and lists of files are narrative", () => {
  const text =
    "## Background\n\n- Old\n\n## Do\n\n- Parse\n\n## Touched\n\n- `src/a.ts`\n\n## Risks\n\n- Cost\n";
  expect(titles(text)).toEqual(["Parse"]);
  expect(read(text).groups[0].narrative).toMatch(/Old.*src\/a\.ts.*Cost/s);
  expect(read(text, { dialect: "native" }).steps).toHaveLength(4);
});

test("the lists in the subsections of a narrative section are narrative too", () => {
  const text = "## Steps\n\n1. Parse\n\n## Verification plan\n\n### By hand\n\n1. Open it\n";
  expect(titles(text)).toEqual(["Parse"]);
});

test("a document that matches no dialect is in doubt, and a plain list is not", () => {
  const text = ["A", "B", "C", "D"].map((name) => `## ${name}\n\n- ${name}\n`).join("\n");
  expect(read(text).warnings.join()).toMatch(/matches no dialect.*draft --from/);
  expect(read("1. Parse\n2. Print\n").otherReadings).toBeUndefined();
});

test("quoted and fenced text is no task of any dialect", () => {
  const inert =
    "<task>\n<name>Other</name>\n</task>\n### US-1: Other\nAcceptance criteria:\n- [ ] x";
  const quoted = inert.replace(/^/gm, "   > ");
  expect(titles(`1. Parse \`accept: true\`\n\n${quoted}\n\n\`\`\`\n${inert}\n\`\`\`\n`)).toEqual([
    "Parse",
  ]);
});

test.each([
  ["npm test -- --run", ["npm test -- --run"]],
  ["`npm run build` exits 0", ["npm run build"]],
  [
    "<automated>go vet ./... &amp;&amp; go test ./...</automated>",
    ["go vet ./... && go test ./..."],
  ],
  ["npx tsc --noEmit 2>&1 | tail -5", ["npx tsc --noEmit"]],
  ['grep -q "is the end" a.txt', ['grep -q "is the end" a.txt']],
  ["npm test passes with no errors", []],
  ["make sure it looks right", []],
  ["`grep -c old a.txt` returns 0", []],
  ["Open the page", []],
  ["npm run dev", []],
  ["cd /srv/app && npm test", []],
  ["npm test || true", []],
])("GSD's <verify>%s</verify> gives the checks %j", (verify, checks) => {
  const step = first(`<task>\n<name>Parse</name>\n<verify>${verify}</verify>\n</task>\n`);
  expect(step.checks.map(describeCheck)).toEqual(checks);
});

test("a GSD checkpoint waits for a person", () => {
  const text =
    '<task type="checkpoint:human-verify">\n<what-built>The page</what-built>\n</task>\n';
  expect(first(text)).toMatchObject({ title: "The page", needsApproval: true });
});

test("a Backlog.md task is one step, which tick sets to Done", () => {
  const text = backlogTask(2, "To Do", "dependencies: [task-1]");
  const { dialect, steps, warnings } = read(text);
  expect([dialect, steps]).toMatchObject(["backlog", [{ id: "task-2", criteria: ["It works"] }]]);
  expect(warnings.join()).toContain("`task-1`, which is not in this plan");
  expect(tick(text, "plan.md", ["task-2"]).text).toBe(text.replace("To Do", "Done"));
});

test("beads' issues keep their states, priorities and dependencies", () => {
  const link = (type, id) => ({ dependencies: [{ depends_on_id: id, type }] });
  const text = issues(
    { id: "epic", issue_type: "epic" },
    { id: "part", ...link("parent-child", "epic") },
    { id: "later", priority: 0, ...link("blocks", "epic") },
    { id: "urgent", priority: 1, ...link("related", "part") },
    { id: "gone", status: "tombstone" },
  );
  expect(ids(text)).toEqual(["epic", "part", "later", "urgent"]);
  expect(waits(text)).toEqual({ urgent: [], part: ["urgent"], epic: ["part"], later: ["epic"] });
  expect(skipped(text).map(Boolean)).toEqual([true, false, false, false]);
  expect(ids(`[${text.replaceAll("\n", ",\n")}]`)).toEqual(ids(text));
  expect(read(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(read(text));
});

test.each([
  ["- [ ] ~~Parse~~", "its title is struck out"],
  ["- [ ] T001 [P] ~~Parse~~ (see T002)", "its title is struck out"],
  ["### ~~Step 1: Parse~~", "its title is struck out"],
  ["### Step 1: Parse (cancelled)", "it is marked `cancelled`"],
  ["### Step 1: Parse\n\n**Status:** Deferred", "it is marked `Deferred`"],
  ["## Won't do\n\n- [ ] Parse", "it is under `Won't do`"],
  [issues({ id: "a", status: "deferred" }), "its status is `deferred`"],
  ['{"tasks": [{"title": "Parse", "status": "cancelled"}]}', "its status is `cancelled`"],
  ["- [ ] ~~Parse~~ Print it", undefined],
  ["- [x] ~~Parse~~", undefined],
  ["- `step-issue: 7` Parse (cancelled) `step-id: issue-7`", undefined],
  ["- `step-issue: 7` \\~\\~Parse\\~\\~ `step-id: issue-7`", undefined],
  ["- `step-issue: 7` ~~Parse~~", undefined],
  ["## Won't do\n\n- `step-issue: 7` Parse", "it is under `Won't do`"],
  ["- [ ] Parse (SKIPPED)", undefined],
  ["- [ ] Add the states (cancelled, paid)", undefined],
  ["- [ ] Add (deferred) loading", undefined],
  ["## Cancelled orders\n\n- [ ] Show cancelled orders", undefined],
])("%j is called off: %s", (text, reason) => {
  expect(skipped(text)).toEqual([reason]);
});

test("a heading with a no-break space, which hides its step, gets a warning", () => {
  const text = "## Fase 1\n\n## Fase 2\n\n##\u00a0Fase 3\n";
  expect(read(text).warnings.join()).toContain("plan.md:5: this line is not a heading");
});
