// The build's cache of compiled code is used, and the command works without it.
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { ROOT, test } from "../support/project.ts";

/** Reports each cache that V8 is offered, and whether it took it. */
const SPY = `const vm = require("node:vm");
vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    if (options?.cachedData) console.error(this.cachedDataRejected ? "rejected" : "accepted");
  }
};`;

/** Runs `--help` from a copy of the files that it needs, once `alter` has had its cache. */
async function helpWith(project, alter) {
  const dist = path.join(project.dir, "dist");
  for (const name of ["proctor.cjs", "main.cjs", "compiled"])
    fs.cpSync(path.join(ROOT, "dist", name), path.join(dist, name), { recursive: true });
  const [folder] = fs.readdirSync(path.join(dist, "compiled"));
  alter(path.join(dist, "compiled", folder, "main.cjs"));
  project.write({ "spy.cjs": SPY });
  project.command = [process.execPath, "--require=./spy.cjs", path.join(dist, "proctor.cjs")];
  return (await project.proctor("--help")).exits(0);
}

test.for([
  ["as it was built", () => {}, "accepted\n"],
  ["cut short", (file) => fs.truncateSync(file, 1000), "rejected\n"],
  ["missing", (file) => fs.rmSync(file), ""],
])("the command works with its cache %s", async ([, alter, said], { project }) => {
  const { stdout, stderr } = await helpWith(project, alter);
  expect(stdout).toContain("Usage: proctor");
  expect(stderr).toBe(said);
});
