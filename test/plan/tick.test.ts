import { expect, test } from "vitest";
import { tick } from "../../src/plan/tick.ts";
import { SAMPLES } from "./samples.ts";
import { ids, read } from "./support.ts";

const tickAll = (text, dialect?) => tick(text, "plan.md", ids(text), dialect);
const identity = ({ dialect, steps }) => [
  dialect,
  steps.map(({ id, title, fingerprint }) => [id, title, fingerprint]),
];

test.each(SAMPLES)(
  "$dialect is ticked a step at a time, however it was saved",
  ({ text: plain }) => {
    const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const [parse, print, ship] = ids(plain);
    const once = tick(plain, "plan.md", [parse, print, "unknown"]);
    expect(once).toMatchObject({ ticked: [print], unmarkable: [] });
    expect(read(once.text).steps.map((step) => step.done)).toEqual([true, true, false]);
    const twice = tickAll(once.text);
    expect(twice.ticked).toEqual([ship]);
    expect(read(twice.text).steps.every((step) => step.done)).toBe(true);
    expect(identity(read(twice.text))).toEqual(identity(read(plain)));
    expect(tickAll(saved(plain)).text).toBe(saved(twice.text));
  },
);

test.each([
  ["1)\t<!-- [ ] --> a `accept: x`  \r2) [-] b", "1)\t<!-- [ ] --> [x] a `accept: x`  \r2) [x] b"],
  [
    "## Task 1\n- [X] a\n  - [ ]* b\n```\n- [ ] c\n```\n",
    "## Task 1\n- [X] a\n  - [x]* b\n```\n- [ ] c\n```\n",
  ],
  [
    "## Step 1: a ##\n\nStep 2 <!-- b -->\n---\n",
    "## Step 1: a (done) ##\n\nStep 2 (done) <!-- b -->\n---\n",
  ],
  ['{"tasks":[{"title":"a","status":"pending"}]}', '{"tasks":[{"title":"a","status":"done"}]}'],
  [
    '{"userStories":[{\n\t"title": "a"\n}]}',
    '{"userStories":[{\n\t"title": "a",\n\t"passes": true\n}]}',
  ],
  ["tasks:\n- title: a # b", "tasks:\n- title: a # b\n  completed: true"],
  [
    "tasks:\n- title: |\n    a\n\n- {title: b}\n",
    "tasks:\n- title: |\n    a\n  completed: true\n\n- {title: b, completed: true}\n",
  ],
  ["tasks:\n- completed:\n  title: a\n", "tasks:\n- completed: true\n  title: a\n"],
  [
    "a: &a {completed: false}\ntasks:\n- <<: *a\n  title: b\n",
    "a: &a {completed: false}\ntasks:\n- <<: *a\n  title: b\n  completed: true\n",
  ],
])("%j becomes %j", (before, after) => expect(tickAll(before).text).toBe(after));

test("a task without boxes has no place for a mark", () => {
  const text = "## Task 1\n**Step 1**\n## Task 2\n- [ ] a\n";
  expect(tickAll(text)).toEqual({
    text: text.replace("[ ]", "[x]"),
    ticked: ["task-2"],
    unmarkable: ["task-1"],
  });
});

test.each([undefined, "native"])(
  "a box that would change the dialect is not added (given %s)",
  (dialect) => {
    expect(tickAll("- a\n- b\n", dialect)).toEqual({
      text: "- a\n- b\n",
      ticked: [],
      unmarkable: ["a", "b"],
    });
  },
);

test("a plan that needs --dialect anyway is ticked in that dialect", () => {
  expect(tick("## Phase 1\n- a\n- b\n", "plan.md", ["a"], "native").text).toBe(
    "## Phase 1\n- [x] a\n- b\n",
  );
});
