import { describe, expect, test } from "vitest";
import { first, ids } from "./support.ts";

describe("a derived id", () => {
  test.each([
    ["Add the `parser`.", /^add-the-parser$/],
    ["Größe ändern", /^grosse-andern$/],
    ["--help", /^help$/],
    ["Port it to C++", /^port-it-to-c-[\da-f]{4}$/],
    ["解析器を追加", /^step-[\da-f]{4}$/],
    [
      "Rewrite the configuration loader so that it streams",
      /^rewrite-the-configuration-[\da-f]{4}$/,
    ],
    ["x".repeat(99), /^x{27}-[\da-f]{4}$/],
  ])("for %j is short and typeable", (title, id) => {
    expect(first(`- ${title}`).id).toMatch(id);
  });

  test("does not depend on titles that merely start alike", () => {
    const items = [
      "Port it to C",
      "Port it to C++",
      "Port it to C#",
      "追加",
      "削除",
      `${"word ".repeat(9)}a`,
      `${"word ".repeat(9)}b`,
    ].map((title) => `- ${title}\n`);
    expect(ids(items.join(""))).toEqual(items.flatMap(ids));
  });

  test("tells equal titles apart, and keeps them through edits elsewhere", () => {
    const plan = (extra) =>
      `## A\n- Test\n${extra}## B\n- Test\n- Test \`accept: x\`\n- Test\n- Test\n`;
    const before = ids(plan(""));
    expect(new Set(before).size).toBe(5);
    expect(ids(plan("- Other\n## New\n- Test\n")).toSpliced(1, 2)).toEqual(before);
  });

  test("gives way to a step-id", () => {
    expect(ids("- Test\n- Other `step-id: TEST`\n")).toEqual([
      expect.stringMatching(/^test-/),
      "TEST",
    ]);
  });
});

describe("a fingerprint", () => {
  const STEP = "- [ ] Add the *café* `accept: grep 'a b' f`\n  - [ ] with docs\n";
  const changed = (from, to) =>
    first(STEP.replace(from, to)).fingerprint !== first(STEP).fingerprint;

  test.each([
    [/\[ \]/g, "[x]"],
    [/\[ \] /g, ""],
    ["  - ", "  1. "],
    ["Add the", "Add\n  the"],
    ["*café*", "_cafe\u0301_"],
    ["grep ", "grep   "],
    [/^/, "# Moved\n\n"],
    ["docs", "docs (`step-id: a`) [approval] <!-- note -->\n  - `step-agent: b`, `step-edits: c`"],
  ])("survives %s becoming %j", (from, to) => {
    expect(changed(from, to)).toBe(false);
  });

  test.each([
    ["Add", "Drop"],
    ["docs", "tests"],
    ["accept:", "accept-once:"],
    ["a b", "a  b"],
    ["docs", "docs `accept-file: d`"],
    [/$/, "  ```\n  code\n  ```\n"],
  ])("changes when %s becomes %j", (from, to) => {
    expect(changed(from, to)).toBe(true);
  });
});
