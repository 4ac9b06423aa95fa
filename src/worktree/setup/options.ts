import type { Git } from "../../git/git.ts";
import type { Objects } from "../../git/objects.ts";
import type { ProcessResult, ProcessSpec } from "../../process/run.ts";
import type { WorktreePaths } from "../provisioner.ts";

export interface SetupOptions {
  /** The user's checkout, which is only ever read. */
  root: string;
  /** Its common git folder. */
  gitDir: string;
  git: Git;
  objects: Objects;
  /** Kept between runs, and shared between processes. */
  cacheDir: string;
  /** `--setup`. Null installs from the lockfiles, and "" installs nothing. */
  setup: string | null;
  /** Globs of further tracked files that set-up depends on. */
  setupInputs: string[];
  /** Ignored files, folders or globs to copy from `root`. */
  copy: string[];
  /** For one command, or one fetch of a submodule. */
  timeoutMs: number;
  env: NodeJS.ProcessEnv;
  /** The one way to run an installer, a package's script or `--setup`. */
  run(spec: Omit<ProcessSpec, "owner">, site: WorktreePaths): Promise<ProcessResult>;
  onInstall(command: string): void;
}
