// `proctor prove`: takes any branch's change through the gates of a run, as if it were one step.
// Nothing is stored, and no branch or checkout changes.
import { CONFIG_FILE, type Flags, loadSettingsAt } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { UserError } from "../errors.ts";
import { scratchCommit } from "../git/commits.ts";
import { applyWork } from "../git/merge.ts";
import { type Repository, resolveFetched } from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import { describeCheck, type Step } from "../plan/plan.ts";
import { asChecks, checkId, distinct } from "../rules/checks.ts";
import type { Refusal, Work } from "../rules/facts.ts";
import {
  type Change,
  type Doubt,
  type Finding,
  type Proof,
  proofOf,
  type Verification,
} from "../rules/verification.ts";
import { clip, few, oneLine } from "../text/clip.ts";
import { sha256 } from "../text/hash.ts";
import { Secrets } from "../text/secrets.ts";
import type { Candidate, Refused } from "../verify/candidate.ts";
import { type CheckOutcome, describeFailure } from "../verify/checks.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { Merger } from "../verify/merger.ts";
import { Verifier } from "../verify/verifier.ts";
import { WorkspaceCache } from "../workspace/cache.ts";
import { createVerifyTools } from "../workspace/verify-tools.ts";

/** Longer commit messages are shortened to about this many characters in all. */
const MAX_MESSAGE_CHARACTERS = 100_000;

interface ProveRequest {
  branch: string;
  base: string;
  /**
   * Flags that override the base commit's proctor.toml. The branch's own proctor.toml is not read.
   */
  flags: Flags;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Called before any of the branch's code runs. */
  onStart(start: { commands: string[]; sandboxed: boolean }): void;
}

/** What `proctor prove --json` prints. */
export interface BranchProof {
  /** `review`: the change passed every gate, but a person should look at it. */
  outcome: "proved" | "review" | "failed";
  base: string;
  commit: string;
  /** Null if the change was refused. */
  proof: Proof | null;
  proofNote: string | null;
  doubts: Doubt[];
  /** The edits to tests, and to what decides how they run, that a person should read. */
  review: { file: string; findings: Finding[] }[];
  refusal: Pick<Refusal, "kind" | "reason" | "detail"> | null;
  /** `passes` is null if the change was refused before the check ran. */
  checks: { command: string; passesAtBase: boolean; passes: boolean | null }[];
  /**
   * How many extra check runs were made: on altered copies of the change, or to repeat a failure.
   */
  furtherRuns: { count: number; durationMs: number };
  warnings: string[];
}

export async function prove(context: CommandContext, request: ProveRequest): Promise<BranchProof> {
  const { repository } = context;
  const { env, signal } = request;
  const branch = await readBranch(repository, request);
  const { base } = branch;
  const settings = await loadSettingsAt(repository.objects, base, request.flags);
  const named = settings.check ?? (await defaultChecks(repository.objects, base, env));
  const commands = [...new Set(named.filter((command) => command.trim()))];
  if (commands.length === 0)
    throw new UserError(
      `No test command was found in ${request.base}; give one with --check, such as --check "make test".`,
    );
  request.onStart({
    commands: [
      ...(settings.setup ? [settings.setup] : []),
      ...Object.values(settings.services).map(({ start }) => start),
      ...commands,
    ],
    sandboxed: settings.sandbox,
  });

  const workspaces = new WorkspaceCache({ ...context, settings, env });
  // However this function ends, the checks that are still running must stop.
  const done = new AbortController();
  const running = AbortSignal.any([signal, done.signal]);
  try {
    const workspace = workspaces.forSetup(settings.setup);
    await workspace.trySetup(base, running, `${request.base} could not be tested`);
    const planChecks = asChecks(commands);
    const [atBase, warnings] = await Promise.all([
      workspace.checks.confirmAll(base, planChecks, running),
      workspace.testIsolation(base, commands, [], running),
    ]);

    const tools = createVerifyTools({
      repository,
      workspace,
      settings,
      base,
      commit: (tree, parent, message) => scratchCommit(repository, tree, parent, message),
      planChecks,
      commands: () => commands,
    });
    const before = { ...workspace.checks.totals };
    // The branch is tried as git would merge it, so nothing is resolved for it.
    const verifier = new Verifier({ ...tools, merger: new Merger(repository, []) });
    const judgment = await verify(verifier, candidateOf(branch, atBase), base, running);
    const { runs, durationMs } = workspace.checks.totals;
    const results =
      "refusal" in judgment ? (judgment.refusal.results ?? []) : judgment.verification.results;
    const checks = atBase.map(({ check, passed }) => ({
      command: describeCheck(check),
      passesAtBase: passed,
      passes: results.find((result) => result.check === checkId(check))?.passed ?? null,
    }));
    const ownMs = results.reduce((sum, result) => sum + result.durationMs, 0);
    const stillFailing = atBase.filter(({ passed }, at) => !passed && checks[at]?.passes === false);
    return new Secrets(env).mask({
      ...("refusal" in judgment ? refused(judgment.refusal) : passed(judgment.verification)),
      base,
      commit: branch.work.commit,
      checks,
      furtherRuns: {
        count: runs - before.runs - results.length,
        durationMs: Math.round(durationMs - before.durationMs - ownMs),
      },
      warnings: [
        ...(warnings ?? []),
        ...stillFailing.map(
          (failure) =>
            `${describeFailure(failure)} at ${request.base} too, so the branch may not be the cause.`,
        ),
      ],
    });
  } finally {
    done.abort();
    await workspaces.close();
  }
}

interface BranchChange {
  /** The commit that the change is merged onto. */
  base: string;
  /** The branch's change: from the merge base to the branch's tip. */
  work: Work;
  changes: Change[];
  /** The commits' messages, oldest first. */
  messages: string;
}

/** Reads what a branch changes. Throws if there is no change that could be merged. */
async function readBranch(
  repository: Repository,
  names: { branch: string; base: string },
): Promise<BranchChange> {
  const { git } = repository;
  const missing = async (problem: string, advice: string) => {
    const isShallow = (await git.text(["rev-parse", "--is-shallow-repository"])) === "true";
    const deepen =
      "this clone is shallow, so get its history with `git fetch --unshallow` " +
      "(in GitHub Actions, `fetch-depth: 0`)";
    return new UserError(`${problem}; ${isShallow ? deepen : advice}.`);
  };
  const find = async (name: string) => {
    const commit = await resolveFetched(repository, name);
    if (commit) return commit;
    throw await missing(`There is no branch or commit "${name}" here`, "fetch it, or name another");
  };
  const tip = await find(names.branch);
  const base = await find(names.base);
  const mergeBase = await git.text(["merge-base", base, tip], { allow: [1] });
  if (!mergeBase)
    throw await missing(
      `${names.branch} and ${names.base} have no commit in common`,
      "name the branch that it started from with --base",
    );

  const work = { base: mergeBase, commit: tip };
  const merge = await applyWork(repository, work, base);
  if (merge.conflicts.length > 0)
    throw new UserError(
      `${names.branch} conflicts with ${names.base} in ${few(merge.conflicts).join(", ")}; ` +
        `merge ${names.base} into it, or rebase it, then try again.`,
    );
  if ((await changesBetween(repository, base, merge.tree)).length === 0)
    throw new UserError(
      `${names.branch} has no change that ${names.base} lacks, so there is nothing to prove; ` +
        "commit the change, or name another branch.",
    );

  const log = ["rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%B"];
  const messages = await git.text([...log, tip, `^${base}`, "--"]);
  return {
    base,
    work,
    changes: await changesBetween(repository, mergeBase, tip),
    messages: clip(messages.trim(), MAX_MESSAGE_CHARACTERS),
  };
}

/**
 * The branch as a step's candidate. Every check must pass, and those that fail at the base are the
 * step's own, so they can prove it. The messages are only text: directives in them have no effect.
 */
function candidateOf({ work, changes, messages }: BranchChange, atBase: CheckOutcome[]): Candidate {
  const failing = atBase.filter(({ passed }) => !passed);
  const step: Step = {
    id: "branch",
    title: oneLine(messages.split("\n")[0] ?? ""),
    text: messages,
    fingerprint: sha256(messages),
    line: 1,
    group: 0,
    done: false,
    needsApproval: false,
    barrier: null,
    after: [],
    checks: failing.map(({ check }) => check),
    agent: null,
    providers: [],
    differentFrom: [],
    edits: [],
  };
  return {
    step,
    isSelfDescribed: true,
    work,
    changes,
    checks: distinct(atBase.map(({ check }) => check)),
    neighbourChecks: () => [],
    agentMs: 0,
    baseline: Promise.resolve(failing),
    askReviewer: null,
    evidence: {},
    testEditsApproved: false,
    mayBeEmpty: true,
    checkedBefore: false,
    message: step.title,
    author: { run: "prove", step: step.id, attempt: 1, agent: "none" },
  };
}

async function verify(
  verifier: Verifier,
  candidate: Candidate,
  base: string,
  signal: AbortSignal,
): Promise<{ verification: Verification } | Refused> {
  const proposal = await verifier.judgeProposal(candidate, signal);
  const staged =
    "passed" in proposal
      ? await verifier.stage({ ...candidate, evidence: proposal.passed }, base, signal)
      : proposal;
  const judgment = "commit" in staged ? await verifier.judge(staged, signal) : staged;
  if ("postponed" in judgment) throw new Error("Only a reviewer can postpone a verdict.");
  return judgment;
}

function refused({ kind, reason, detail }: Refusal) {
  const nothingFound = { proof: null, proofNote: null, doubts: [], review: [] };
  return { outcome: "failed" as const, ...nothingFound, refusal: { kind, reason, detail } };
}

function passed(verification: Verification) {
  const { proofNote = null, doubts = [], edits, dropped } = verification;
  const proof = proofOf(verification);
  const untried: Finding = {
    kind: "changed",
    text: `The branch edits ${CONFIG_FILE}, which says what is checked. The base's version was used.`,
  };
  const review = [
    ...edits
      .filter(({ status }) => status === "review")
      .map(({ path, findings }) => ({ file: path, findings })),
    ...dropped.map((file) => ({ file, findings: [untried] })),
  ];
  const isProved = proof !== "none" && doubts.length === 0 && review.length === 0;
  const outcome = isProved ? ("proved" as const) : ("review" as const);
  return { outcome, proof, proofNote, doubts, review, refusal: null };
}
