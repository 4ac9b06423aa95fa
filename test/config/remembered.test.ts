import os from "node:os";
import { expect, test } from "vitest";
import { withRemembered } from "../../src/config/remembered.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { quote } from "../../src/text/shell.ts";

const STRICT = {
  sandbox: true,
  check: ["make test", "echo 'it''s'"],
  finalCheck: ["make e2e"],
  reviewer: "critic",
};
const resume = (flags, last) => withRemembered(loadSettings(os.devNull, flags), last).settings;

test("only the flags that make a run stricter are kept, from start to start", () => {
  const first = resume({ ...STRICT, jobs: 9 }, null);
  expect(first.flags).toEqual(STRICT);
  expect(resume({}, resume({}, first))).toMatchObject({ ...STRICT, jobs: 4 });
});

test("a flag that is given again replaces the old one, and --no-NAME forgets it", () => {
  const next = resume({ check: ["true"], sandbox: false, reviewer: false }, { flags: STRICT });
  expect(next).toMatchObject({ check: ["true"], sandbox: false, reviewer: undefined });
  expect(next.flags).toEqual({ check: ["true"], finalCheck: ["make e2e"] });
  expect(resume({ check: false }, { flags: STRICT }).check).toEqual([]);
});

test("a run of store 0.1.0 keeps the flags in its command line", () => {
  const words = [
    "proctor",
    "run",
    "my plan.md",
    "--sandbox",
    "--agent-cmd",
    "agent --check x",
    "--reviewer=critic",
  ];
  const checks = [
    "--check",
    STRICT.check[0],
    `--check=${STRICT.check[1]}`,
    "--final-check",
    "make e2e",
  ];
  expect(resume({}, { command: [...words, ...checks].map(quote).join(" ") }).flags).toEqual(STRICT);
  expect(resume({}, { command: "proctor run plan.md --sandbox --no-sandbox" }).sandbox).toBe(false);
});
