// Run by npm before it packs or installs this folder. A global install from git gets here with no build tools.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) {
  // The outer command's flags reach this one through the environment.
  const here = ["--global=false", "--location=project", "--prefix=.", "--install-links=false", "--dry-run=false"];
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev", ...here], { stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
