import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { ROOT } from "./project.ts";

/** Packs the workspace package `name`, and installs its tarball in an empty folder. */
export async function installAlone(name, env = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), `${name}-`));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  const run = async (program, args, cwd = dir) =>
    (await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } })).stdout;
  const write = (file, text) => fs.writeFileSync(path.join(dir, file), text);

  await run(
    "npm",
    ["pack", "--ignore-scripts=false", "--pack-destination", dir],
    path.join(ROOT, "packages", name),
  );
  const [tarball] = fs.readdirSync(dir);
  write("package.json", '{ "type": "module" }');
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`]);
  const installed = path.join(dir, "node_modules/@proctor", name);

  /** Runs a JavaScript block of the installed package's README, by its number from 0. */
  function runBlock(index, ...args) {
    const readme = fs.readFileSync(path.join(installed, "README.md"), "utf8");
    write("example.mjs", [...readme.matchAll(/```js\n(.*?)```/gs)][index][1]);
    return run(process.execPath, ["example.mjs", ...args]);
  }
  const runExample = (...args) => runBlock(0, ...args);
  return {
    dir,
    installed,
    modules: path.join(ROOT, "node_modules"),
    run,
    write,
    runExample,
    runBlock,
  };
}
