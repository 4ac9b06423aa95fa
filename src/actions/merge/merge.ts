// `proctor merge`: brings a completed run into the branch that is checked out. The commit is made
// and verified away from the checkout, and the branch is then fast-forwarded to it.
import { withRemembered } from "../../config/remembered.ts";
import { type Flags, loadSettings } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { intendedRun, latestRun } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { readCheckout } from "../../git/checkout.ts";
import { userCommitter } from "../../git/commits.ts";
import type { Commit } from "../../git/objects.ts";
import { hasWork, type Ref, readBranches, shortName, upstreamOf } from "../../git/placement.ts";
import { commitsBetween, configValue, type Repository } from "../../git/repository.ts";
import { statusOf } from "../../queries/status.ts";
import { checkId, finalChecks } from "../../rules/checks.ts";
import type { Refusal, Sweep } from "../../rules/facts.ts";
import { changedSomething, type RunState } from "../../rules/state.ts";
import type { Resolution } from "../../rules/verification.ts";
import type { Journal } from "../../store/journal.ts";
import { Secrets } from "../../text/secrets.ts";
import { refusalFor } from "../../verify/checks.ts";
import { WorkspaceCache } from "../../workspace/cache.ts";
import { combine, failuresOn, type MergeTools, withMergeReceipt } from "./combine.ts";
import { fastForward, recoverKilledMerge, type Target } from "./fast-forward.ts";
import { mergeMessage, squashMessage } from "./message.ts";
import { requireCompleted, requireNoEditsInTheWay, targetIn } from "./preconditions.ts";

interface MergeRequest {
  squash: boolean;
  flags: Flags;
  /** The environment of the checks, if it is not this process's own. */
  env?: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Called with the run and the branch that are to be merged. It may throw to refuse them. */
  onChosen?(state: RunState, into: string): void;
  /** Called before the checks run, unless the tree has passed them already. */
  onVerifying?(checks: number, into: string): void;
  /** Called if a merge that was killed had left the checkout half changed. */
  onRecovered?(): void;
}

export type MergeResult = { plan: string; branch: string; into: string } & (
  | Merged
  | { outcome: "already-merged" | "empty" }
  | {
      /** The merged tree has a conflict or fails a check, so nothing has changed. */
      outcome: "refused";
      refusals: Refusal[];
      /** The run's branch was pushed or has people's commits, so mending must not rewrite it. */
      isShared: boolean;
    }
);

interface Merged {
  outcome: "merged";
  how: "fast-forward" | "merge" | "squash";
  commit: string;
  /** How many checks the tree passed. */
  checks: number;
  resolved: Resolution[];
  /** Set if the branch's fetched upstream has commits that the verified tree lacks. */
  behind?: { upstream: string; commits: number };
}

export async function merge(context: CommandContext, request: MergeRequest): Promise<MergeResult> {
  const { store, repository } = context;
  const isOpen = (journal: Journal) => !statusOf(context, journal).merged;
  const isCompleted = (journal: Journal) => journal.status().state === "completed";
  const isLatest = (journal: Journal) => journal.state.id === latestRun(context).state.id;
  const journal = intendedRun(context, (run) => isCompleted(run) && isOpen(run), isOpen, isLatest);
  requirePerson(store, journal);
  const checkout = await readCheckout(repository);
  if (await recoverKilledMerge(context, checkout.folder)) request.onRecovered?.();

  const { state } = journal;
  requireCompleted(context, state, statusOf(context, journal));
  const target = targetIn(await readCheckout(repository), state);
  const names = { plan: state.planPath, branch: state.branch, into: shortName(target.ref) };
  request.onChosen?.(state, names.into);
  if (hasWork(repository.git, state, target.head)) return { ...names, outcome: "already-merged" };
  // If the work was merged on the remote, a second merge here would only make the two diverge.
  const upstream = fetchedUpstream(repository, target);
  if (upstream && hasWork(repository.git, state, upstream.commit))
    return { ...names, outcome: "already-merged", into: shortName(upstream.name) };
  if (state.tip === state.base) return { ...names, outcome: "empty" };

  const { settings } = withRemembered(loadSettings(repository.root, request.flags), state.options);
  const { env = process.env } = request;
  const workspaces = new WorkspaceCache({ ...context, settings, env });
  try {
    const workspace = workspaces.forSetup(state.options?.setup);
    const { seq } = journal;
    const tools = { repository, workspace, signal: request.signal };
    const result = await verifiedMerge(tools, state, target, request);
    if (Array.isArray(result)) {
      const refusals = new Secrets(process.env).mask(result, ["reason", "detail"]);
      return { ...names, outcome: "refused", refusals, isShared: await isShared(context, state) };
    }
    request.signal.throwIfAborted();
    const behind = upstream && (await behindUpstream(repository, upstream, result.commit));
    await deliver(context, journal, seq, target, result.commit);
    return { ...names, ...result, ...(behind && { behind }) };
  } finally {
    await workspaces.close();
  }
}

function fetchedUpstream({ git }: Repository, { ref }: Target): Ref | undefined {
  const branches = readBranches(git);
  const local = branches.find(({ name }) => name === ref);
  const upstream = local && upstreamOf(local, branches);
  return upstream?.name.startsWith("refs/remotes/") ? upstream : undefined;
}

async function behindUpstream({ git }: Repository, upstream: Ref, commit: string) {
  const commits = Number(
    await git.text(["rev-list", "--count", upstream.commit, `^${commit}`, "--"]),
  );
  return commits > 0 ? { upstream: shortName(upstream.name), commits } : undefined;
}

/** Makes the commit that the branch will move to, or says why its tree cannot be accepted. */
async function verifiedMerge(
  tools: MergeTools,
  state: RunState,
  { ref, head }: Target,
  { squash, onVerifying }: MergeRequest,
): Promise<Merged | Refusal[]> {
  const { repository } = tools;
  const into = shortName(ref);
  const { work, tree, resolved, conflict } = await combine(tools, state.tip, head, into);
  if (conflict) return [conflict];
  await requireNoEditsInTheWay(repository, head, tree);

  const how = squash ? "squash" : mergeKind(repository, work.base === head);
  const commit = how === "fast-forward" ? state.tip : await commitOf(how);
  const checks = finalChecks(state).length;
  if (checks > 0 && !(await hasPassed(repository, state, tree))) {
    onVerifying?.(checks, into);
    const failures = await failuresOn(tools, state, commit);
    if (failures.length > 0)
      return failures.map((failure) => refusalFor(failure, ` once merged with ${into}`));
  }
  return { outcome: "merged", how, commit, checks, resolved };

  async function commitOf(kind: "merge" | "squash"): Promise<string> {
    const commits = await commitsOf(repository, head, state.tip);
    const user = `${configValue(repository, "user.name")} <${configValue(repository, "user.email")}>`;
    const [account, secondParent] =
      kind === "squash"
        ? [squashMessage(state, commits, user)]
        : [mergeMessage(state, into, commits), state.tip];
    const message = withMergeReceipt(account, state, state.tip, finalChecks(state));
    return (await userCommitter(repository))(tree, head, message, undefined, secondParent);
  }
}

/** Follows git's `merge.ff`, by which a team asks for merge commits or forbids them. */
function mergeKind(repository: Repository, canFastForward: boolean): "fast-forward" | "merge" {
  const setting = configValue(repository, "merge.ff") ?? "";
  if (canFastForward) return /^(false|no|off|0)$/i.test(setting) ? "merge" : "fast-forward";
  if (setting !== "only") return "merge";
  throw new UserError(
    "Your branch has moved, and git's merge.ff allows only a fast-forward; use `proctor sync` first, or `proctor merge --squash`.",
  );
}

/** The commits that a merge brings, oldest first, less those that are merges themselves. */
async function commitsOf(
  { git, objects }: Repository,
  head: string,
  tip: string,
): Promise<Commit[]> {
  const range = ["--no-merges", "--reverse", "--topo-order", tip, `^${head}`, "--"];
  const ids = (await git.text(["rev-list", ...range])).split("\n").filter(Boolean);
  return Promise.all(ids.map((id) => objects.commit(id)));
}

/** Whether the final sweep, or a merge that was cut short, saw `tree` pass every lasting check. */
async function hasPassed({ objects }: Repository, state: RunState, tree: string): Promise<boolean> {
  const { swept, merging } = state;
  const passes: (Sweep | null)[] = [swept, merging && { ...merging, tip: merging.commit }];
  for (const pass of passes) {
    if (!pass || !(await objects.info(pass.tip))) continue;
    const passed = new Set(pass.checks);
    const isComplete = finalChecks(state).every((check) => passed.has(checkId(check)));
    if (isComplete && (await objects.commit(pass.tip)).tree === tree) return true;
  }
  return false;
}

/** Moves the user's branch to `commit`, unless it or the run changed while the checks ran. */
async function deliver(
  context: CommandContext,
  journal: Journal,
  seq: number,
  target: Target,
  commit: string,
): Promise<void> {
  const { repository } = context;
  const now = targetIn(await readCheckout(repository), journal.state);
  if (now.ref !== target.ref || now.head !== target.head)
    throw new UserError(
      `${shortName(target.ref)} was moved or left while the merge was being verified, so nothing was merged; merge again.`,
    );
  await requireNoEditsInTheWay(repository, target.head, commit);
  journal.write((state) => {
    if (journal.seq !== seq || context.store.isReplaced(state))
      throw new UserError(
        "The run changed while the merge was being verified, so nothing was merged; see `proctor status`.",
      );
    const checks = finalChecks(state).map(checkId);
    return [{ type: "run.merging", into: target.ref, tip: state.tip, commit, checks }];
  });
  await fastForward(context, target, commit, `proctor merge ${journal.state.branch}`);
}

async function isShared({ repository }: CommandContext, state: RunState): Promise<boolean> {
  const isPushed = readBranches(repository.git).some(
    ({ name }) => name.startsWith("refs/remotes/") && name.endsWith(`/${state.branch}`),
  );
  const own = new Set(state.landings.filter(changedSomething).map(({ commit }) => commit));
  const commits = await commitsBetween(repository, state.base, state.tip);
  return isPushed || commits.some((commit) => !own.has(commit));
}
