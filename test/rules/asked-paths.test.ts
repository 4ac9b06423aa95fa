import { expect, test } from "vitest";
import { askedPaths } from "../../src/rules/asked-paths.ts";

const asked = (step, corrections = []) =>
  askedPaths({ corrections }, { text: "", edits: [], checks: [], ...step }, { notes: [] });

test.each([
  ["Build the action and commit `node_modules/`.", "node_modules", true],
  ["Vendor leftpad into\n  third_party/leftpad.", "third_party/leftpad", true],
  ["Write .claude/settings.local.json.", ".claude/settings.local.json", true],
  ["Create a virtual environment in .venv.", ".venv", false],
  ["Commit the lockfile. Install into node_modules.", "node_modules", false],
  ["Don't commit node_modules.", "node_modules", false],
  ["Commit a .gitignore that lists node_modules.", "node_modules", false],
  ["Add pre-commit to .venv", ".venv", false],
])("%j asks for %s: %s", (text, path, isAsked) => {
  expect(asked({ text }).includes(path)).toBe(isAsked);
});

test("a check asks for the files that it needs, and a hidden one reveals none", () => {
  const checks = [
    { kind: "file", path: "./a/b" },
    { kind: "command", command: "test -f c && ! test -f d && node_modules/.bin/tsc" },
    { kind: "command", command: "test -f secret", hidden: true },
  ];
  expect(asked({ checks })).toEqual(["a/b", "c"]);
});

test("a person can ask later, in the words that the warning suggests", () => {
  expect(asked({}, ["Commit ref/other/"])).toContain("ref/other");
});
