import { oneLine } from "../text/clip.ts";

/**
 * Gives a checkout what a commit does not hold: dependencies, submodules, and the ignored files
 * that the user lists.
 */
export interface Provisioner {
  /**
   * Called each time that a worktree is handed out. Its tracked files are those of `commit`, its
   * `.git` is new, and its only untracked paths are those that the last call returned, which an
   * agent or a check may have altered. Resolves to the untracked paths that set-up makes for this
   * commit, all restored.
   */
  provide(worktree: WorktreePaths, commit: string, signal: AbortSignal): Promise<string[]>;
}

export interface WorktreePaths {
  /** The folder that holds the checked-out files. */
  path: string;
  /** A folder beside the checkout for set-up's own files. It is removed with the worktree. */
  scratch: string;
  /** What runs in the worktree. `hidden` is for hidden checks. No two roles share a worktree. */
  role: "agent" | "check" | "hidden";
  /** `PROCTOR_PORT`, `COMPOSE_PROJECT_NAME` and `[env]`. Set when the worktree is first used. */
  variables?: Record<string, string>;
}

/** Set-up did not work on this commit. */
export class SetupError extends Error {
  /** What the failing command printed, bounded. */
  readonly output: string;

  constructor(message: string, output = "", options?: ErrorOptions) {
    super(message, options);
    this.output = output;
  }

  /** The message, and the end of the output, where the cause shows. */
  get explanation(): string {
    const end = oneLine(this.output.trim().slice(-600), 600);
    return end ? `${this.message} It printed: ${end}` : this.message;
  }
}
