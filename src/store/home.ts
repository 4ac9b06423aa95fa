import { existsSync, mkdirSync, realpathSync } from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import { messageOf, UserError } from "../errors.ts";
import { sha256 } from "../text/hash.ts";
import { claimRoot, isOwnRoot, isPlainPath, outsideRoots } from "./worktree-roots.ts";

/** The folder that holds everything proctor keeps for one user, and where each thing lies in it. */
export class Home {
  readonly path: string;
  /** Identifies this store in the environment marks of the processes that its runs start. */
  readonly id: string;
  readonly #env: NodeJS.ProcessEnv;
  #worktreeRoot: string | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    const folder = path.resolve(env.PROCTOR_HOME || envPaths("proctor", { suffix: "" }).data);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      this.path = realpathSync(folder);
    } catch (error) {
      throw new UserError(
        `Cannot use ${folder} for proctor's state (${messageOf(error)}); set PROCTOR_HOME to another folder.`,
        { cause: error },
      );
    }
    this.id = sha256(this.path).slice(0, 12);
    this.#env = env;
  }

  get database(): string {
    return path.join(this.path, "proctor.db");
  }

  get backups(): string {
    return path.join(this.path, "backups");
  }

  get installs(): string {
    return path.join(this.path, "installs");
  }

  /** The folder in which `proctor worker` keeps its clones of repositories. */
  get clones(): string {
    return path.join(this.path, "clones");
  }

  get serveToken(): string {
    return path.join(this.path, "serve-token");
  }

  guestToken({ url, principal }: { url: string; principal: string }): string {
    return path.join(this.path, "guest-tokens", sha256(`${url} ${principal}`));
  }

  /** The folder of one plan that was sent to the server. */
  servedPlan(key: string): string {
    return path.join(this.path, "served", key);
  }

  /** Where a run's new worktrees go. That is outside the store if its path would break tools. */
  worktrees(run = ""): string {
    const mayStay = this.#env.PROCTOR_HOME || isPlainPath(this.path);
    this.#worktreeRoot ??=
      (mayStay ? undefined : outsideRoots(this.id, this.#env).find(claimRoot)) ??
      path.join(this.path, "worktrees");
    return path.join(this.#worktreeRoot, run);
  }

  /**
   * Each folder that holds worktrees of `run`, or of any run. An earlier version of proctor, or a
   * start with other variables, may have put them elsewhere than `worktrees` says.
   */
  existingWorktrees(run = ""): string[] {
    return [path.join(this.path, "worktrees"), ...this.outsideFolders()]
      .map((root) => path.join(root, run))
      .filter((folder) => existsSync(folder));
  }

  /** The folders outside the store that belong to it. */
  outsideFolders(): string[] {
    return outsideRoots(this.id, this.#env).filter(isOwnRoot);
  }

  logs(run: string): string {
    return path.join(this.path, "logs", run);
  }

  attemptFile(
    run: string,
    serial: number,
    name: "prompt.md" | "output.log" | "review.log",
  ): string {
    return path.join(this.logs(run), `${serial}.${name}`);
  }

  /**
   * The `owner` with which a run's processes are marked. With `start`, that of just one start or
   * resumption of the run.
   */
  owner(run: string, start?: number | string): string {
    return start === undefined ? `${this.id}/${run}` : `${this.id}/${run}/${start}`;
  }
}
