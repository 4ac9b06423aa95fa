import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../../git/repository.ts";
import { type ProcessResult, type ProcessSpec, runProcess } from "../../process/run.ts";
import { ensurePrivateFolder } from "../../process/user-folder.ts";
import type { Home } from "../../store/home.ts";
import { digest } from "../../text/hash.ts";
import type { WorktreePaths } from "../provisioner.ts";
import { remove } from "../setup/files.ts";
import { withCachesIn } from "./caches.ts";
import { workingMechanism } from "./mechanism.ts";
import { grantedPath, homeOf, realPaths, serviceSockets } from "./paths.ts";
import {
  type AccessRule,
  contains,
  type SandboxAccess,
  type SandboxBackend,
  type StateFolder,
} from "./policy.ts";

interface SandboxOptions {
  repository: Pick<Repository, "root" | "gitDir">;
  home: Home;
  /** The folder of the runs' sockets. */
  sockets: string;
  /** The paths that the `sandbox-write` setting makes writable. */
  write: string[];
  env: NodeJS.ProcessEnv;
}

/**
 * Confines the processes that work on one repository. The constructor throws if this machine has no
 * working sandbox.
 */
export class Sandbox {
  /** Where set-up keeps its installs, apart from those that unconfined runs use. */
  readonly installs: string;
  readonly #options: SandboxOptions;
  readonly #backend: SandboxBackend;
  readonly #folder: string;
  readonly #granted: string[];

  constructor(options: SandboxOptions) {
    const { repository, home, sockets, write, env } = options;
    this.#options = options;
    this.#backend = workingMechanism(env);
    this.#folder = path.join(home.path, "sandbox", digest(repository.gitDir));
    this.installs = path.join(this.#folder, "installs");
    const guarded = [
      repository.root,
      repository.gitDir,
      home.path,
      home.worktrees(),
      ...realPaths([sockets]),
    ];
    this.#granted = write.map((entry) => grantedPath(entry, repository.root, guarded, env));
  }

  /** As `runProcess`, for a process that is to write only to `worktrees` and to what it `needs`. */
  async run(
    spec: ProcessSpec,
    worktrees: WorktreePaths[],
    needs: SandboxAccess = {},
  ): Promise<ProcessResult> {
    const [worktree] = worktrees;
    if (!worktree) throw new Error("A confined process needs a worktree to work in.");
    // Agents and checks have separate caches, or an agent could alter what the checks of its work
    // are built from.
    const cache = ensure(path.join(this.#folder, `${worktree.role}-cache`));
    const writable = [
      cache,
      ...worktrees.map(({ path }) => path),
      ...(needs.write ?? []),
      ...this.#granted,
    ];
    const rules = [
      ...this.#commonRules(),
      ...rulesFor("read", needs.read ?? []),
      ...rulesFor("write", writable),
      ...rulesFor("hidden", needs.hidden ?? []),
    ];
    const state = (needs.state ?? []).flatMap((folder) => this.#stateToGuard(folder));
    const invocation = {
      ...spec,
      args: needs.args ?? spec.args,
      env: withCachesIn(cache, spec.env, this.#granted),
    };

    const temporary = mkdtempSync(path.join(this.#temporaryParent(worktree), "tmp-"));
    try {
      const { program, isWrapper, wrap } = this.#backend;
      const wrapped = wrap(invocation, { rules, state, temporary });
      return await runProcess({ ...spec, ...wrapped, command: program, wrapper: isWrapper });
    } finally {
      await remove(temporary);
    }
  }

  /** Programs make sockets in `TMPDIR`, and macOS limits a socket's whole path to 104 bytes. */
  #temporaryParent({ scratch }: WorktreePaths): string {
    const { sockets } = this.#options;
    const needsShortPath = !this.#backend.mountsTmp;
    return needsShortPath && ensurePrivateFolder(sockets) ? realpathSync(sockets) : scratch;
  }

  #commonRules(): AccessRule[] {
    const { repository, home, sockets, env } = this.#options;
    const services = realPaths(serviceSockets(env));
    // Version managers such as fnm keep the current release among a session's sockets.
    const programs = (env.PATH ?? "")
      .split(path.delimiter)
      .filter(
        (folder) => services.some((hidden) => contains(hidden, folder)) && existsSync(folder),
      );
    const objects = [
      repository.gitDir,
      ...alternatesOf(repository.gitDir),
      path.join(this.installs, "submodules"),
    ];
    return [
      ...rulesFor("read", [homeOf(env), repository.root, ...objects]),
      ...programs.map((path): AccessRule => ({ path, access: "read" })),
      ...rulesFor("hidden", [home.path, ...home.outsideFolders(), sockets, ...services]),
    ];
  }

  /** The state folder to protect, or none if `sandbox-write` makes all of it writable. */
  #stateToGuard(folder: StateFolder): StateFolder[] {
    const path = ensure(folder.path);
    return this.#granted.some((grant) => contains(grant, path)) ? [] : [{ ...folder, path }];
  }
}

function rulesFor(access: AccessRule["access"], files: string[]): AccessRule[] {
  return realPaths(files).map((path) => ({ path, access }));
}

function ensure(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return realpathSync(folder);
}

/** The object stores that a repository borrows from, as after `git clone --reference`. */
function alternatesOf(gitDir: string): string[] {
  const list = path.join(gitDir, "objects/info/alternates");
  const lines = existsSync(list) ? readFileSync(list, "utf8").split("\n").filter(Boolean) : [];
  return lines.map((line) => path.resolve(gitDir, "objects", line));
}
