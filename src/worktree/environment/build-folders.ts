// Gives each worktree its own build folders. Tools such as Cargo go by file times, so in a shared
// folder they would reuse another worktree's build.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { parse } from "smol-toml";
import { logIgnored } from "../../debug.ts";
import { codeOf } from "../../errors.ts";
import { parseBounded } from "../../text/data.ts";
import { removeFolder } from "../remove.ts";
import { homeOf, realPaths } from "../sandbox/paths.ts";
import { contains } from "../sandbox/policy.ts";

/**
 * The variables that name a build folder, each with the folder name that a worktree uses instead.
 */
const FOLDERS = {
  CARGO_TARGET_DIR: "target",
  CARGO_BUILD_TARGET_DIR: "target",
  CARGO_BUILD_BUILD_DIR: "cargo-build",
  PYTHONPYCACHEPREFIX: "pycache",
  MYPY_CACHE_DIR: "mypy",
};
/** The keys under `[build]` in Cargo's configuration, and the variables that override them. */
const CARGO_KEYS = {
  "target-dir": "CARGO_BUILD_TARGET_DIR",
  "build-dir": "CARGO_BUILD_BUILD_DIR",
} as const;
const MAX_INCLUDE_DEPTH = 8;

interface BuildFolderRequest {
  env: NodeJS.ProcessEnv;
  worktree: string;
  /** The folders in the worktree that contain a `.cargo` folder. */
  crates: string[];
  /** The folder that holds this worktree's own build folders. */
  folder: string;
}

/** The variables that give a worktree its own copy of each build folder that it would share. */
export function ownBuildFolders({
  env,
  worktree,
  crates,
  folder,
}: BuildFolderRequest): NodeJS.ProcessEnv {
  const isShared = (value: unknown, from: string) =>
    typeof value === "string" && value !== "" && !contains(worktree, path.resolve(from, value));
  const changed: NodeJS.ProcessEnv = {};
  for (const [variable, name] of Object.entries(FOLDERS)) {
    if (isShared(env[variable], worktree)) changed[variable] = path.join(folder, name);
  }
  for (const { file, build } of cargoConfigs(env, worktree, crates)) {
    for (const [key, variable] of Object.entries(CARGO_KEYS)) {
      // `{cargo-cache-home}` is a folder outside the worktree.
      const value = String(build[key] ?? "").replace("{cargo-cache-home}", "/");
      if (isShared(value, path.dirname(path.dirname(file))))
        changed[variable] = path.join(folder, FOLDERS[variable]);
    }
  }
  // Point uv at this worktree's own environment, or `uv run` would install into a shared one.
  if (isShared(env.UV_PROJECT_ENVIRONMENT, worktree)) changed.UV_PROJECT_ENVIRONMENT = ".venv";
  return changed;
}

/**
 * Deletes a worktree's cached Python bytecode. Python reuses bytecode if the source has the same
 * size and the same time in whole seconds, which can be true of two different commits.
 */
export async function dropBytecode(folder: string, worktree: string): Promise<void> {
  const prefix = path.join(folder, FOLDERS.PYTHONPYCACHEPREFIX);
  const own = path.join(prefix, worktree);
  // If the path passes through a link, it could lead anywhere, so remove the whole cache instead.
  if (existsSync(own)) await removeFolder(realPaths([own])[0] === own ? own : prefix);
}

interface CargoConfig {
  file: string;
  build: Record<string, unknown>;
}

function cargoConfigs(env: NodeJS.ProcessEnv, worktree: string, crates: string[]): CargoConfig[] {
  const folders = crates.map((crate) => path.join(worktree, crate));
  for (let folder = worktree; !folders.includes(folder); folder = path.dirname(folder))
    folders.push(folder);
  const home = env.CARGO_HOME || path.join(homeOf(env), ".cargo");
  return [home, ...folders.map((folder) => path.join(folder, ".cargo"))]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      ["config", "config.toml"].flatMap((name) => readCargoConfig(path.join(folder, name), 0)),
    );
}

function readCargoConfig(file: string, depth: number): CargoConfig[] {
  try {
    const { build = {}, include = [] } = parseBounded(
      readFileSync(file, "utf8").replace(/^\uFEFF/, ""),
      parse,
    );
    const included = (depth < MAX_INCLUDE_DEPTH ? [include].flat() : []) as (
      | string
      | { path: string }
    )[];
    const files = included.map((entry) => (typeof entry === "string" ? entry : entry.path));
    return [
      { file, build: build as CargoConfig["build"] },
      ...files.flatMap((name) =>
        readCargoConfig(path.resolve(path.dirname(file), name), depth + 1),
      ),
    ];
  } catch (error) {
    // Cargo will report a file that it cannot parse.
    if (codeOf(error) !== "ENOENT") logIgnored(`reading ${file}`, error);
    return [];
  }
}
