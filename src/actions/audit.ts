// `proctor audit`: runs the checks in each commit's receipt again. It trusts no stored result.

import { type Flags, loadSettings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import type { Commit } from "../git/objects.ts";
import { placementOf } from "../git/placement.ts";
import type { Repository } from "../git/repository.ts";
import { resolveCommit, resolveFetched } from "../git/repository.ts";
import type { Check } from "../plan/plan.ts";
import { asChecks, hiddenChecksIn } from "../rules/checks.ts";
import type { ProofStatus } from "../rules/proof-summary.ts";
import { PERSON } from "../rules/state.ts";
import type { CheckResult } from "../rules/verification.ts";
import { short } from "../text/clip.ts";
import { hiddenChecksOf, recheck } from "../verify/audit.ts";
import { describeFailure, resultOf } from "../verify/checks.ts";
import { readNotedProof } from "../verify/noted-proof.ts";
import { flawInReceipt, type Receipt, readReceipt } from "../verify/receipt.ts";
import { WorkspaceCache } from "../workspace/cache.ts";

export interface AuditedCommit {
  id: string;
  subject: string;
  /** Null if the commit's receipt is missing or damaged. `flaw` then says why. */
  receipt: Receipt | null;
  flaw: string | null;
  /** What the commit's git note says of its proof. An audit does not try proof again. */
  noted: ProofStatus | null;
}

export interface AuditFinding extends AuditedCommit {
  fault: string | null;
  output: string;
  results: CheckResult[];
  /** The receipt's hidden checks whose commands or files this machine does not have. */
  notRun: string[];
}

/** Every commit since `base`, those that came in through a merge too, oldest first. */
async function readCommits(
  repository: Repository,
  { base, tip }: { base: string; tip: string },
): Promise<AuditedCommit[]> {
  const { git, objects } = repository;
  const lines = (
    await git.text(["rev-list", "--reverse", "--topo-order", "--parents", tip, `^${base}`, "--"])
  )
    .split("\n")
    .filter(Boolean);
  const commits = await Promise.all(
    lines.map(async (line) => {
      const [id = "", ...fetchedParents] = line.split(" ");
      const commit = await objects.commit(id);
      // Refuse a shallow clone, or the commits that it lacks would pass without being audited.
      if (fetchedParents.length < commit.parents.length) {
        throw new UserError(
          `This clone is shallow, and lacks the history before ${short(id)}; get it with \`git fetch --unshallow\`.`,
        );
      }
      return commit;
    }),
  );
  const noted = await readNotedProof(repository, base, tip);
  const covered = await coveredByMerges(repository, commits);
  return commits
    .filter(({ id, message }) => !covered.has(id) || readReceipt(message))
    .map(({ id, message }) => {
      const flaw = flawInReceipt(message);
      return {
        id,
        subject: message.split("\n")[0] ?? "",
        receipt: flaw ? null : readReceipt(message),
        flaw,
        noted: noted.get(id) ?? null,
      };
    });
}

/**
 * The commits with which a person finished a step. Their receipt is on the commit that merges them,
 * which has the very same files and is audited in their place.
 */
async function coveredByMerges(repository: Repository, commits: Commit[]): Promise<Set<string>> {
  const covered = new Set<string>();
  for (const { parents, tree, message } of commits) {
    const [before, theirs] = parents;
    if (!before || !theirs || flawInReceipt(message) || readReceipt(message)?.agent !== PERSON)
      continue;
    if ((await repository.objects.commit(theirs)).tree !== tree) continue;
    const ids = await repository.git.text(["rev-list", theirs, `^${before}`, "--"]);
    for (const id of ids.split("\n")) covered.add(id);
  }
  return covered;
}

interface AuditRequest {
  branch?: string;
  base?: string;
  /** Commands that every commit must pass, besides the checks in its receipt. */
  checks: string[];
  flags: Flags;
  signal: AbortSignal;
  /**
   * Called before any check runs. `more` are the checks added to those of the receipts. `setup`, if
   * given, replaces each receipt's set-up command.
   */
  onStart(
    commits: AuditedCommit[],
    options: { more: Check[]; setup: string | undefined; sandboxed: boolean },
  ): void;
  /** Called for each commit, oldest first. */
  onFinding(finding: AuditFinding): void;
}

export async function audit(
  context: CommandContext,
  request: AuditRequest,
): Promise<AuditFinding[]> {
  const { flags, signal, onFinding } = request;
  const settings = loadSettings(context.repository.root, flags);
  const range = await rangeOf(context, request.branch, request.base);
  const commits = await readCommits(context.repository, range);
  const more = asChecks(request.checks.filter((command) => command.trim()));
  const setup = flags.setup === undefined ? undefined : settings.setup;
  request.onStart(commits, { more, setup, sandboxed: settings.sandbox });

  const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });
  const examine = async (commit: AuditedCommit): Promise<AuditFinding> => {
    if (!commit.receipt)
      return {
        ...commit,
        fault: commit.flaw ?? "Its receipt cannot be read.",
        output: "",
        results: [],
        notRun: [],
      };
    const { checks, hiddenFiles } = workspaces.forSetup(setup ?? commit.receipt.setup);
    const canRunHidden = commit.receipt.hidden && (await hiddenFiles.areComplete());
    const known = canRunHidden ? hiddenChecksOfRun(context, commit.receipt.run) : [];
    const { runnable, notRun } = hiddenChecksOf(commit.receipt, known);
    const measured = await recheck(
      { repository: context.repository, checks },
      commit.id,
      commit.receipt,
      [...runnable, ...more],
      signal,
    );
    const failure = measured.find(({ passed }) => !passed);
    return {
      ...commit,
      fault: failure ? `${describeFailure(failure)}.` : null,
      output: failure?.output ?? "",
      results: measured.map(resultOf),
      notRun,
    };
  };

  try {
    const pending = commits.map(examine);
    // Each promise is awaited below. Until then, its rejection must not count as unhandled.
    void Promise.allSettled(pending);
    const findings: AuditFinding[] = [];
    for (const finding of pending) {
      findings.push(await finding);
      onFinding(await finding);
    }
    return findings;
  } finally {
    await workspaces.close();
  }
}

/** A receipt holds no hidden command, so only the store that holds its run can supply one. */
function hiddenChecksOfRun({ store, repository }: CommandContext, id: string): Check[] {
  const run = store.runsOf(repository.gitDir).find((run) => run.id === id);
  return run ? hiddenChecksIn(store.journal(run).state.plan) : [];
}

/**
 * The commits to audit. A branch or base that is not given comes from the run that made the branch.
 * In a clone that knows no run, the branch defaults to HEAD.
 */
async function rangeOf(
  context: CommandContext,
  branch?: string,
  base?: string,
): Promise<{ base: string; tip: string }> {
  const { store, repository, plan } = context;
  const runs = store.runsOf(repository.gitDir);
  const named = runs.find((run) => run.branch === branch);
  const wantsLatest = branch === undefined && (plan !== undefined || runs.length > 0);
  const state = wantsLatest ? latestRun(context).state : named && store.journal(named).state;

  const name = branch ?? state?.branch ?? "HEAD";
  // A merged run's branch may have been deleted.
  const isClosed = state && wantsLatest && placementOf(repository.git, state).mergedInto;
  const tip =
    (await resolveFetched(repository, name)) ??
    (isClosed && (await resolveCommit(repository, state.tip)));
  if (!tip) throw new UserError(`There is no branch "${name}" here; fetch it, or name another.`);
  const from = base ?? state?.base;
  if (!from)
    throw new UserError(
      `No run here made ${name}, so say where it starts with --base, such as --base origin/main.`,
    );
  const start = await resolveFetched(repository, from);
  if (!start)
    throw new UserError(
      `The base "${from}" is not a commit in this repository; fetch it, or name another.`,
    );
  return { base: start, tip };
}
