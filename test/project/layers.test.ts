import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { test } from "../support/project.ts";

const SCRIPT = fileURLToPath(new URL("../../scripts/check-layers.mjs", import.meta.url));

test("the check of import direction passes downward imports, and names every other kind", ({
  project,
}) => {
  const check = () => spawnSync(process.execPath, [SCRIPT, project.repo], { encoding: "utf8" });
  expect(check()).toMatchObject({ status: 1, stdout: expect.stringContaining("no source files") });

  project.write({ "cli/a.ts": 'import "./b.ts";\nimport { x } from "../plan/x.ts";' });
  expect(check().status).toBe(0);

  project.write({
    "plan/up.ts": 'import type {\n  X,\n} from "../rules/x.ts";',
    "git/deep/sideways.ts": 'export * from "../../store/x.ts";',
    "rules/late.ts": 'await import("../cli/a.ts");',
    "stranger/a.ts": "",
  });
  const { status, stdout } = check();
  expect(status).toBe(1);
  expect(stdout.trim().split("\n").sort()).toEqual([
    "git/deep/sideways.ts: git may not import from store",
    "plan/up.ts: plan may not import from rules",
    "rules/late.ts: rules may not import from cli",
    "stranger/a.ts: stranger has no layer in check-layers.mjs",
  ]);
});
