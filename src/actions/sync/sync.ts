// `proctor sync`: brings a run onto a base that has moved, by replaying its commits or by a merge.
import { withRemembered } from "../../config/remembered.ts";
import { type Flags, loadSettings } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { intendedRun } from "../../context/select-run.ts";
import { type Resumption, resumptionOf } from "../../context/suggested-commands.ts";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { branchNamed, isAncestor, type Repository, resolveCommit } from "../../git/repository.ts";
import { statusOf } from "../../queries/status.ts";
import type { Refusal } from "../../rules/facts.ts";
import type { RunState } from "../../rules/state.ts";
import { Secrets } from "../../text/secrets.ts";
import { WorkspaceCache } from "../../workspace/cache.ts";
import type { MovedBranch } from "./branch-move.ts";
import { mergeIn } from "./merge-in.ts";
import { type Replay, replayOnto } from "./replay.ts";

interface SyncRequest {
  /** The branch, tag or commit that becomes the run's base. */
  ref: string;
  /** Merge `ref` into the run's branch, so that none of its commits is rewritten or dropped. */
  merge: boolean;
  redo: boolean;
  flags: Flags;
  signal: AbortSignal;
  onReplay?(replay: Replay): void;
}

type SyncResult = { branch: string } & (
  | { outcome: "up-to-date" }
  /** The run has been merged, so there is nothing left to move. */
  | { outcome: "closed" }
  /** A commit or the merge failed on the new base, so the branch is unchanged. */
  | { outcome: "refused"; failures: Refusal[] }
  | ({
      outcome: "moved";
      how: "replay" | "merge";
      onto: string;
      carryOn: Resumption | undefined;
    } & MovedBranch)
);

export async function sync(context: CommandContext, request: SyncRequest): Promise<SyncResult> {
  const { store, repository } = context;
  const { ref, redo, flags, signal, onReplay = () => {} } = request;
  const journal = intendedRun(context, (run) => !statusOf(context, run).merged);
  requirePerson(store, journal);
  const { branch, options } = journal.state;
  const tip = new Branch(repository, branch).read();
  const onto = await resolveCommit(repository, ref);
  if (!onto)
    throw new UserError(
      `"${ref}" is not a commit in this repository; give a branch, a tag or a hash.`,
    );
  if (tip && (await isAncestor(repository, onto, tip))) return { branch, outcome: "up-to-date" };
  const { merged, state } = statusOf(context, journal);
  if (merged && state === "completed" && (!tip || tip === journal.state.tip))
    return { branch, outcome: "closed" };

  const { settings } = withRemembered(loadSettings(repository.root, flags), options);
  const baseBranch = await branchNamed(repository, ref);
  const how = request.merge || (await hasMergedIn(repository, journal.state)) ? "merge" : "replay";
  const { env } = process;
  const workspaces = new WorkspaceCache({ ...context, settings, env });
  try {
    const secrets = new Secrets(env);
    const job = { ...context, journal, workspaces, secrets, onto, baseBranch, redo, signal };
    const moved = how === "merge" ? await mergeIn(job) : await replayOnto(job, onReplay);
    if (!moved || Array.isArray(moved))
      return { branch, outcome: "refused", failures: moved ?? [] };
    const carryOn = journal.state.ending ? undefined : resumptionOf(journal.state);
    return { branch, outcome: "moved", how, onto, carryOn, ...moved };
  } finally {
    await workspaces.close();
  }
}

/** Whether `sync --merge` has been used. A replay would then undo how its conflicts were resolved. */
async function hasMergedIn({ git }: Repository, { base, tip }: RunState): Promise<boolean> {
  const filter = ["--merges", "--first-parent", "-F", "--grep=Proctor-Merged: "];
  const range = ["--ignore-missing", tip, `^${base}`, "--"];
  return (await git.text(["rev-list", "-1", ...filter, ...range])) !== "";
}
