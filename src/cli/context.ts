import { type CommandContext, withCommandContext } from "../context/command-context.ts";
import { runOpenedAt } from "../context/opened-worktree.ts";
import { UserError } from "../errors.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export function inRepository<T>(
  plan: string | undefined,
  command: (context: CommandContext) => Promise<T> | T,
): Promise<T> {
  return withCommandContext(process.cwd(), process.env, (context) => command({ ...context, plan }));
}

/** As `inRepository`, for a command about a run. It also works in a worktree from `proctor open`. */
export function inRunsRepository<T>(
  plan: string | undefined,
  command: (context: CommandContext) => Promise<T> | T,
): Promise<T> {
  const run = runOpenedAt(process.cwd(), process.env);
  if (!run) return inRepository(plan, command);
  return withCommandContext(run.root, process.env, (context) =>
    command({ ...context, plan: plan ?? run.planPath }),
  );
}

/** A run started in a worktree from `proctor open` would be a second one, with every step to do. */
export function refuseInOpenedWorktree(): void {
  const run = runOpenedAt(process.cwd(), process.env);
  if (run)
    throw new UserError(
      `This folder was opened for one step of ${run.planPath}; use \`proctor submit\` here, and \`proctor run\` in ${run.root}.`,
    );
}
