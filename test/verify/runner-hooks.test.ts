import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { installHooks, prepareExperiment } from "../../src/verify/reports/hooks.ts";
import { test } from "../support/project.ts";

test("nothing that a check leaves among the runners' hooks reaches the next", ({ project }) => {
  const folder = path.join(project.dir, "results");
  const script = path.join(folder, "hooks/node.cjs");
  const contents = () => [fs.readdirSync(folder, { recursive: true }), fs.readFileSync(script)];
  const install = () => installHooks(folder, project.env);
  install();
  const clean = contents();
  for (const meddle of [
    () => {},
    ({ records }) => fs.writeFileSync(path.join(records, "1.jsonl"), "{}"),
    () => fs.appendFileSync(script, "process.exit(0);"),
    () => fs.rmSync(folder, { recursive: true }),
    (hooks) => prepareExperiment(hooks, { onlyFiles: ["a"], onlyGoTests: [] }, project.repo),
  ]) {
    meddle(install());
    install();
    expect(contents()).toEqual(clean);
  }
});
