// What must hold of the run and of the checkout before a merge. Each refusal says what to do.
import type { CommandContext } from "../../context/command-context.ts";
import { carryOnCommand, resumptionOf, runFlagFor } from "../../context/suggested-commands.ts";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { type Checkout, editsInTheWay } from "../../git/checkout.ts";
import type { Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import type { RunState } from "../../rules/state.ts";
import type { RunStatus } from "../../rules/status.ts";
import { few, oneLine, sentence } from "../../text/clip.ts";
import { quote } from "../../text/shell.ts";
import type { Target } from "./fast-forward.ts";

export function requireCompleted(
  context: CommandContext,
  state: RunState,
  status: RunStatus,
): void {
  const { planPath, branch, tip } = state;
  const flag = runFlagFor(context, planPath);
  if (status.state === "running")
    throw new UserError(
      `${planPath} is still running; follow it with \`proctor watch${flag}\`, and merge once it has completed.`,
    );
  if (status.state !== "completed") {
    const why = status.reason ? ` ${sentence(oneLine(status.reason, 500))}` : "";
    throw new UserError(
      `The run of ${planPath} has not completed, so nothing was merged.${why} See \`proctor status${flag}\` for what to do next.`,
    );
  }
  const actual = new Branch(context.repository, branch).read();
  if (actual !== tip && !(status.merged && !actual))
    throw new UserError(
      `${branch} has commits that proctor has not verified; have them checked with \`${carryOnCommand(resumptionOf(state))}\`, and merge again.`,
    );
}

/** The checked-out branch, if the run can be merged into it. */
export function targetIn({ folder, ref, head, operation }: Checkout, state: RunState): Target {
  if (operation)
    throw new UserError(
      `A \`git ${operation}\` is in progress here; finish it with \`git ${operation} --continue\` or drop it with \`git ${operation} --abort\`, and merge again.`,
    );
  const usual = /^refs\/heads\/(.+)/.exec(state.baseBranch ?? "")?.[1];
  const advice = `switch to the branch that should get the work, as with \`git switch ${usual ? quote(usual) : "BRANCH"}\`, and merge again`;
  if (!ref)
    throw new UserError(`HEAD is detached, so there is no branch to merge into; ${advice}.`);
  if (ref === `refs/heads/${state.branch}`)
    throw new UserError(`The run's own branch ${state.branch} is checked out; ${advice}.`);
  if (!head) throw new UserError(`The branch that is checked out has no commit yet; ${advice}.`);
  return { folder, ref, head };
}

/** Throws if going from the commit `head` to `tree` would overwrite something uncommitted. */
export async function requireNoEditsInTheWay(
  repository: Repository,
  head: string,
  tree: string,
): Promise<void> {
  const files = await editsInTheWay(repository, await changesBetween(repository, head, tree));
  if (files.length > 0)
    throw new UserError(
      `Uncommitted changes to ${few(files, 20).join(", ")} are in the way, so nothing was merged; commit, stash or move them, and merge again.`,
    );
}
