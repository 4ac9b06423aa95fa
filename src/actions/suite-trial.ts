// Runs the project's tests in a worktree outside any run, for `doctor` and `init`.
import type { Settings } from "../config/settings.ts";
import { withCommandContext } from "../context/command-context.ts";
import type { Repository } from "../git/repository.ts";
import { asChecks } from "../rules/checks.ts";
import { clipOutput } from "../text/check-output.ts";
import { describeFailure } from "../verify/checks.ts";
import { WorkspaceCache } from "../workspace/cache.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MAX_SHOWN_OUTPUT = 600;

export interface SuiteTrial {
  /** Each check that failed, with the gist of its output. */
  failures: string[];
  /** The ignored files with which a failing check passes, and how to give them to worktrees. */
  advice: string[];
}

export function withScratchWorkspace<T>(
  repository: Repository,
  settings: Settings,
  signal: AbortSignal,
  work: (workspace: Workspace, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withCommandContext(repository.root, process.env, async (context) => {
    const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });
    const over = new AbortController();
    try {
      return await work(
        workspaces.forSetup(settings.setup),
        AbortSignal.any([signal, over.signal]),
      );
    } finally {
      over.abort();
      await workspaces.close();
    }
  });
}

export async function trySuite(
  { checks, missingFiles }: Workspace,
  commit: string,
  suite: string[],
  signal: AbortSignal,
): Promise<SuiteTrial> {
  const failed = [];
  // One at a time, so that no check fails for a clash with another and has to be run again.
  for (const check of asChecks(suite)) {
    const outcome = await checks.expectFailure(commit, check, signal);
    if (!outcome.passed) failed.push(outcome);
  }
  return {
    failures: failed.map((failure) =>
      `${describeFailure(failure)} in a worktree.\n${clipOutput(failure.output, MAX_SHOWN_OUTPUT)}`.trim(),
    ),
    advice: (await missingFiles?.explain(failed, signal)) ?? [],
  };
}
