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
  const modules = path.join(ROOT, "node_modules");

  /** Rejects, with the compiler's messages, unless `source` compiles against the installed types. */
  function compile(source) {
    write("use.ts", source);
    const types = ["--typeRoots", path.join(modules, "@types"), "--types", "node"];
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
    return run(path.join(modules, ".bin/tsc"), [...flags, "--lib", "es2023", ...types, "use.ts"]);
  }
  return {
    dir,
    installed,
    modules,
    run,
    write,
    compile,
    runExample,
    runBlock,
  };
}
