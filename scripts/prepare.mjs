// Run by npm before it packs or installs this folder, which in a new clone has no build tools yet.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

/** The outer command's flags reach the inner one through the environment. */
const HERE = [
  "--global=false",
  "--location=project",
  "--prefix=.",
  "--install-links=false",
  "--dry-run=false",
];
/** Temporal's SDK would double the time, and the build does not read it. */
const BUNDLED = [
  "--include-workspace-root",
  "--workspace=packages/a2a-transport",
  "--workspace=packages/negotiation",
];

const { npm_config_global: isGlobal, npm_config_install_links: copiesLinks } = process.env;
if (isGlobal === "true" && copiesLinks !== "true" && /\/tmp\/git-clone[^/]*$/.test(process.cwd())) {
  console.error(
    "To install proctor globally from git, add --install-links; npm would link to a temporary folder.",
  );
  process.exit(1);
}

if (!existsSync("node_modules/esbuild")) {
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev", ...HERE, ...BUNDLED], {
    stdio: ["ignore", 2, 2],
  });
  rmSync("node_modules/.package-lock.json"); // So that bootstrap.mjs does not take this for a whole install.
}
await import("./build.mjs");
