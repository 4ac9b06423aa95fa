import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { which } from "../../process/which.ts";
import { digest } from "../../text/hash.ts";
import { quote } from "../../text/shell.ts";
import type { WorktreePaths } from "../provisioner.ts";
import { contains, type SandboxAccess } from "../sandbox/policy.ts";
import { dropBytecode, ownBuildFolders } from "./build-folders.ts";
import type { Checkouts } from "./checkouts.ts";
import { globalInstallWrapper, INSTALLERS } from "./global-installs.ts";
import { type CheckoutLink, linksIn } from "./links.ts";
import { pythonWrapper, sitecustomize } from "./python.ts";
import { activeEnvironment, overlayVariables, writeOverlay } from "./python-overlay.ts";
import { redirectedVariables } from "./variables.ts";

/**
 * Programs that checks often start with their own PYTHONPATH. Each gets a wrapper, which puts
 * proctor's `sitecustomize` back on that path.
 */
const PYTHON_PROGRAMS = [
  "python",
  "python3",
  "pytest",
  "py.test",
  "coverage",
  "django-admin",
  "poetry",
  "pipenv",
];

/** Gives each worktree the user's environment, with the worktree in the place of their checkout. */
export class Environments {
  readonly #checkouts: Checkouts;
  readonly #worktrees: string;
  readonly #hasPython: boolean;
  /** The installers that could install this project globally. */
  readonly #installers: string[];
  readonly #crates: string[];
  readonly #links = new Map<string, CheckoutLink[]>();

  /** `worktrees` is the folder that holds all of proctor's worktrees. */
  constructor(checkouts: Checkouts, worktrees: string) {
    this.#checkouts = checkouts;
    this.#worktrees = worktrees;
    this.#hasPython = [...checkouts.files].some((file) =>
      /(\.py|(^|\/)pyproject\.toml)$/.test(file),
    );
    const names = new Set([...checkouts.files].map((file) => path.basename(file)));
    this.#installers = Object.entries(INSTALLERS).flatMap(([name, { manifest }]) =>
      names.has(manifest) ? name : [],
    );
    this.#crates = [...checkouts.folders]
      .filter((folder) => folder.endsWith("/.cargo"))
      .map(path.dirname);
  }

  /**
   * The variables for a process in `paths`, and the folders that a sandbox has to open for them.
   */
  async of(
    paths: WorktreePaths,
    inherited: NodeJS.ProcessEnv,
  ): Promise<{ env: NodeJS.ProcessEnv; needs: SandboxAccess }> {
    const worktree = paths.path;
    const files = path.join(paths.scratch, "environment");
    const builds = path.join(paths.scratch, "builds");

    const env = { ...inherited, ...redirectedVariables(inherited, this.#checkouts, worktree) };
    const built = ownBuildFolders({ env, worktree, crates: this.#crates, folder: builds });
    const hasBuilds = Object.keys(built).length > 0;
    if (hasBuilds) mkdirSync(builds, { recursive: true });
    if (built.PYTHONPYCACHEPREFIX) await dropBytecode(builds, worktree);
    Object.assign(env, built);

    this.#coverLinks(env, "NODE_PATH", files, (file, target) =>
      symlinkSync(path.join(worktree, target), file),
    );
    // Write a script, not a link. If a step deleted the program, the shell would skip a dangling
    // link and find the checkout's copy.
    this.#coverLinks(env, "PATH", files, (file, target) =>
      writeScript(file, `exec ${quote(path.join(worktree, target))} "$@"`),
    );
    const overlays = [
      ...this.#divertGlobalInstalls(env, paths, files),
      ...this.#overlayPython(env, paths),
    ];
    if (this.#hasPython) this.#correctPython(env, worktree, files);
    return { env, needs: { read: [files], write: [...(hasBuilds ? [builds] : []), ...overlays] } };
  }

  /** Gives the worktree its own folder for `npm link` and the like. Returns that folder. */
  #divertGlobalInstalls(
    env: NodeJS.ProcessEnv,
    { scratch }: WorktreePaths,
    files: string,
  ): string[] {
    const installers = this.#installers.filter((name) => which(name, env));
    if (installers.length === 0) return [];
    const prefix = writeOnce(path.join(scratch, "global"), (folder) =>
      mkdirSync(path.join(folder, "lib")),
    );
    const wrappers = writeOnce(path.join(files, "installers"), (folder) => {
      for (const name of installers)
        writeScript(path.join(folder, name), globalInstallWrapper(name, folder, prefix));
    });
    env.PATH = [wrappers, path.join(prefix, "bin"), env.PATH].join(path.delimiter);
    return [prefix];
  }

  /** Puts the worktree's own Python environment before the user's, if any. Returns its folder. */
  #overlayPython(env: NodeJS.ProcessEnv, { path: worktree, scratch }: WorktreePaths): string[] {
    const environment = activeEnvironment(env);
    if (!environment || contains(worktree, environment)) return [];
    const overlay = writeOnce(path.join(scratch, "venv"), (folder) =>
      writeOverlay(folder, environment),
    );
    Object.assign(env, overlayVariables(env, overlay, environment));
    return [overlay];
  }

  /**
   * For each folder in the search path `name` that has links into the checkout, inserts a folder
   * before it in which the same names lead into the worktree.
   */
  #coverLinks(
    env: NodeJS.ProcessEnv,
    name: string,
    files: string,
    write: (file: string, target: string) => void,
  ) {
    const entries = env[name]?.split(path.delimiter).flatMap((entry) => {
      if (!path.isAbsolute(entry) || contains(this.#worktrees, entry)) return [entry];
      const links = this.#links.get(entry) ?? linksIn(entry, this.#checkouts);
      this.#links.set(entry, links);
      if (links.length === 0) return [entry];
      const cover = writeOnce(path.join(files, `${name}-${digest(entry)}`), (folder) => {
        for (const link of links) {
          mkdirSync(path.dirname(path.join(folder, link.name)), { recursive: true });
          write(path.join(folder, link.name), link.target);
        }
      });
      return [cover, entry];
    });
    if (entries) env[name] = entries.join(path.delimiter);
  }

  #correctPython(env: NodeJS.ProcessEnv, worktree: string, files: string): void {
    const hook = writeOnce(path.join(files, "python"), (folder) => {
      writeFileSync(
        path.join(folder, "sitecustomize.py"),
        sitecustomize(this.#checkouts, worktree, this.#worktrees),
      );
    });
    env.PYTHONPATH = [hook, env.PYTHONPATH].filter(Boolean).join(path.delimiter);

    const programs = PYTHON_PROGRAMS.filter((name) => which(name, env));
    const wrappers = writeOnce(path.join(files, "python-programs"), (folder) => {
      for (const name of programs)
        writeScript(path.join(folder, name), pythonWrapper(name, folder, hook));
    });
    env.PATH = [wrappers, env.PATH].filter(Boolean).join(path.delimiter);
  }
}

/**
 * Creates and fills `folder` unless it exists. The answer is not cached, since recreating a
 * worktree deletes these folders.
 */
function writeOnce(folder: string, fill: (folder: string) => void): string {
  if (!existsSync(folder)) {
    mkdirSync(folder, { recursive: true });
    fill(folder);
  }
  return folder;
}

function writeScript(file: string, text: string): void {
  writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}
