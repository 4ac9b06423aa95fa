// Builds proctor before npm packs or installs this folder. In a new clone, it first installs the
// build tools.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

/** Flags for the nested `npm ci` that undo those it inherits from the outer npm's environment. */
const LOCAL_INSTALL = [
  "--global=false",
  "--location=project",
  "--prefix=.",
  "--install-links=false",
  "--dry-run=false",
];
/** Only the workspaces that the build reads. Temporal's SDK would double the install time. */
const BUNDLED_WORKSPACES = [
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
  execFileSync(
    "npm",
    ["ci", "--ignore-scripts", "--include=dev", ...LOCAL_INSTALL, ...BUNDLED_WORKSPACES],
    {
      stdio: ["ignore", 2, 2],
    },
  );
  // Without this file, bootstrap.mjs knows that the install is incomplete.
  rmSync("node_modules/.package-lock.json");
}
await import("./build.mjs");
