import type { Git } from "../../git/git.ts";
import type { Objects } from "../../git/objects.ts";
import type { SparseCheckout } from "../../git/sparse.ts";
import type { ProcessResult, ProcessSpec } from "../../process/run.ts";
import type { WorktreePaths } from "../provisioner.ts";

export interface SetupOptions {
  /** The user's checkout, which is only ever read. */
  root: string;
  /** The repository's common git folder. */
  gitDir: string;
  git: Git;
  objects: Objects;
  sparse?: SparseCheckout | null;
  /**
   * The folder of cached installs and submodules. It is kept between runs, and shared between
   * processes.
   */
  cacheDir: string;
  /** A folder for this provisioner alone, which lasts as long as its worktrees. */
  originalsDir: string;
  /** The `--setup` command. Null installs from the lockfiles, and "" installs nothing. */
  setup: string | null;
  /** Globs of further tracked files that set-up depends on. */
  setupInputs: string[];
  /** Ignored files, folders or globs to copy from `root`. */
  copy: string[];
  /** The time limit for one command, or one fetch of a submodule. */
  timeoutMs: number;
  env: NodeJS.ProcessEnv;
  /** Runs an installer, a package's script or `--setup`, in the sandbox if there is one. */
  run(spec: Omit<ProcessSpec, "owner">, worktree: WorktreePaths): Promise<ProcessResult>;
  onInstall(command: string): void;
}
