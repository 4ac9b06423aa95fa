import path from "node:path";
import { realPaths } from "./paths.ts";
import { contains } from "./policy.ts";

/** The variables by which tools find their caches, and the folder that each gets. */
const CACHES = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  npm_config_devdir: "node-gyp",
  npm_config_store_dir: "pnpm",
  pnpm_config_store_dir: "pnpm",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  COREPACK_HOME: "corepack",
  DENO_DIR: "deno",
  UV_CACHE_DIR: "uv",
  PIP_CACHE_DIR: "pip",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
};

/**
 * `env` with every cache moved into `folder`, since what is put in the user's own would later run
 * unconfined. A cache that the user has set to one of the `granted` paths stays there.
 */
export function withCachesIn(
  folder: string,
  env: NodeJS.ProcessEnv,
  granted: string[],
): NodeJS.ProcessEnv {
  const moved = { ...env };
  for (const [variable, name] of Object.entries(CACHES)) {
    // npm and pnpm read their variables in either case.
    const chosen = realPaths([env[variable], env[variable.toUpperCase()]]);
    if (chosen.some((cache) => granted.some((grant) => contains(grant, cache)))) continue;
    delete moved[variable.toUpperCase()];
    moved[variable] = path.join(folder, name);
  }
  return moved;
}
