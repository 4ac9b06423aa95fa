// Lets `npm start` and `npm test` work in a fresh clone: installs if the lockfile is newer than the
// install, then builds.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev"], { stdio: "inherit" });
}
await import("./build.mjs");
