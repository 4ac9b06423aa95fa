import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readPlanFile } from "../../src/plan/read.ts";
import { errors, read } from "./support.ts";

const list = (length, item) => Array.from({ length }, (_, index) => `${item(index)}\n`).join("");

test("two wide groups are stored as their sum, not their product", () => {
  const plan = read(`# A\n${list(5000, (n) => `- a${n}`)}# B\n${list(5000, (n) => `- b${n}`)}`);
  expect(plan.barriers.map((ids) => ids.length)).toEqual([5000]);
  expect(plan.steps.at(-1)).toMatchObject({ barrier: 0, after: [] });
});

test("a cycle of 15,000 steps is found, and told briefly", () => {
  expect(errors(`1. first \`step-after: s14998\`\n${list(14_999, (n) => `1. s${n}`)}`)).toEqual([
    expect.stringMatching(
      /^plan\.md:1: .*first → s14998 → s14997 → \(14,995 steps\) → s1 → s0 → first/,
    ),
  ]);
});

test.each([
  ["nesting", `${"> - ".repeat(10_000)}a`, /:1: .*nest more than 32/],
  ["lines", "\n".repeat(500_001), /:500001: .*500,000 lines/],
  ["a line's length", `- ${"a".repeat(1_000_000)}`, /:1: .*1,000,000 characters/],
  ["backticks", `- a\n${"`".repeat(65)}`, /:2: .*64 backticks/],
  ["a directive's length", `- a \`accept: ${"x".repeat(30_001)}\``, /:1: .*30,000 characters/],
  ["steps", "- a\n".repeat(50_001), /:50001: .*50,000 steps/],
])("the limit on %s is named", (_, text, cause) => {
  expect(errors(text)).toEqual([expect.stringMatching(cause)]);
});

// A reader that is quadratic on one of these takes minutes.
test.each(["[a](", "<!--", "*a ", "`a``", " ", "\\!"])("a step full of %j is read", (piece) => {
  const filler = piece.repeat(300_000 / piece.length);
  expect(read(`# a${filler}b\n- [a](b "${filler}c\n`).steps).toHaveLength(1);
});

test("a file that is too large, not UTF-8 or missing is refused by the name it is shown as", () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-test-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, "file");
  const reading = () => readPlanFile(file, { shownAs: "plan.md" });
  expect(reading).toThrow(/^plan\.md does not exist/);
  for (const text of ["\uFEFF- a\n", "- a\n"]) {
    fs.writeFileSync(file, text, "utf16le");
    expect(reading).toThrow(/^plan\.md.*UTF-8/);
  }
  fs.truncateSync(file, 100 * 2 ** 20);
  expect(reading).toThrow(/^plan\.md .*10 MB/);
});
