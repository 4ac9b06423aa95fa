// Finds or makes the run for a plan, and takes its lease.

import path from "node:path";
import type { Settings } from "../../config/settings.ts";
import { UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { branchNamed, type Repository, resolveCommit } from "../../git/repository.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Fact, Recorded, StoredRunOptions, SupervisorProcess } from "../../rules/facts.ts";
import type { RunIdentity, RunState } from "../../rules/state.ts";
import { isSettled } from "../../rules/step-state.ts";
import type { Store } from "../../store/store.ts";
import { few, short } from "../../text/clip.ts";
import { quote } from "../../text/shell.ts";
import { readReceipt } from "../../verify/receipt.ts";
import { Lease } from "../lease.ts";
import type { Identity } from "./identify.ts";

export interface OpenRequest {
  store: Store;
  repository: Repository;
  identity: Identity;
  plan: Plan;
  settings: Pick<Settings, "branch" | "base" | "fresh">;
  supervisor: SupervisorProcess;
  verifyOnly?: true;
  /** The checks and other options of a run that starts from `base`. */
  optionsAt(base: string): Promise<StoredRunOptions>;
}

export interface Restart {
  at: string;
  /** The commit `at` already contains all of the run's landings. */
  merged: boolean;
}

export interface OpenedRun {
  lease: Lease;
  /** The commit that the run would start from now, if none of its steps had landed. */
  head: string;
  /** The branch that `head` was taken from, if any. */
  baseBranch?: string;
  /** Where a resumed run goes on from, if its earlier work was merged or its branch is gone. */
  restart: Restart | null;
  warnings: string[];
  started: Recorded;
  resumed: boolean;
  /** The ref that keeps the old tip, after `--fresh`. */
  keptAs: string | null;
  /** The run that held the plan before, whose processes may have outlived it. */
  predecessor: {
    hasFailed: boolean;
    id: string;
    /** Set if that run's supervisor died. */
    supervisor: SupervisorProcess | null;
  } | null;
}

export async function openRun(request: OpenRequest): Promise<OpenedRun> {
  const { store, repository, identity, plan, settings, supervisor } = request;
  const { planPath, head, mergedAt, replaces } = identity;
  const baseBranch = await branchNamed(repository, settings.base ?? "HEAD");
  const warnings = [...identity.warnings];
  if (settings.branch) await checkBranchName(repository, settings.branch);

  const started: Fact = {
    type: "run.started",
    holder: supervisor,
    terms: await request.optionsAt(head),
    ...(request.verifyOnly && { verifyOnly: true }),
  };

  const opened = store.atomically((): Omit<OpenedRun, "started" | "baseBranch"> => {
    const runs = store.runsOf(repository.gitDir);
    const existing = runs.find((run) => run.planPath === planPath);
    // Only `--fresh` comes this far with a run whose record is damaged.
    const [earlier] = store.readableJournals(
      existing ? [store.touch(existing, repository.root)] : [],
    );
    if (earlier?.isLive()) {
      throw new UserError(
        `${planPath} is already running, as process ${earlier.state.supervisor?.pid}; see \`proctor status\`, or stop it with \`proctor cancel\`.`,
      );
    }
    if (earlier?.state.id !== identity.earlier?.id || earlier?.state.tip !== identity.earlier?.tip)
      throw new UserError(
        `Another process has just run ${planPath}; see \`proctor status\`, or run it again.`,
      );
    const predecessor = earlier
      ? {
          id: earlier.state.id,
          supervisor: earlier.state.supervisor,
          hasFailed: earlier.state.ending?.state === "failed",
        }
      : null;

    const others = runs.filter((run) => run !== existing);
    const name = settings.branch ?? existing?.branch ?? freeBranchName(planPath, others);
    const owner = others.find((run) => run.branch === name);
    if (owner)
      throw new UserError(
        `The branch ${name} belongs to the run of ${owner.planPath}; choose another with --branch.`,
      );
    const branch = new Branch(repository, name);
    if (branch.isCheckedOut()) {
      throw new UserError(
        `The branch ${name} is checked out, so proctor cannot move it; switch to another branch first.`,
      );
    }

    const tip = branch.read();
    const obstacle = tip ? null : branch.conflictingBranch();
    if (obstacle) {
      throw new UserError(
        `Git cannot have a branch ${name} beside your branch ${obstacle}; choose another with --branch.`,
      );
    }
    const isOwn = earlier !== undefined && existing?.branch === name;
    // Deleting the branch starts the plan over, but not the steps that were merged.
    const hasMergedWork = mergedAt !== null || earlier?.state.landings.some(({ merged }) => merged);
    if (isOwn && (tip || hasMergedWork) && !settings.fresh && !replaces) {
      earlier.write(() => [...earlier.replacePlan(plan), started]);
      // Follow HEAD only if the run began there. A run on an existing branch, or with --base, keeps
      // its base until the user names another.
      const origin = store.originOf(earlier.state);
      const follows = origin === "head" || (origin === "base" && settings.base !== undefined);
      const { state } = earlier;
      const hasWorkLeft = state.plan.steps.some((step) => !isSettled(state, step));
      const restarts =
        !tip || (mergedAt !== null && tip === state.tip && origin !== "branch" && hasWorkLeft);
      return {
        lease: new Lease(earlier),
        restart: restarts ? { at: mergedAt ?? state.base, merged: mergedAt !== null } : null,
        warnings,
        head: follows ? head : earlier.state.base,
        resumed: true,
        keptAs: null,
        predecessor,
      };
    }

    // The branch of a replaced run is deleted and made anew, unless the user created that branch.
    const startsOver =
      settings.fresh || (replaces && isOwn && store.originOf(earlier.state) !== "branch");
    if (tip && !startsOver && !replaces) refuseToRepeat(repository, plan, name, tip, head);
    if (tip && !startsOver && !isOwn && !settings.branch) {
      throw new UserError(
        `The branch ${name} exists, but no run here made it, or its run was pruned; run the whole plan on top of it with --branch ${name}, or start over with --fresh.`,
      );
    }
    const buildsOn = startsOver ? null : tip;
    if (buildsOn && settings.base && buildsOn !== head) {
      throw new UserError(
        `The branch ${name} exists, so it cannot start at ${settings.base}; leave out --base, or start over with --fresh.`,
      );
    }
    const keptAs = tip && startsOver ? branch.keep(tip, "old") : null;
    if (tip && keptAs) branch.delete(tip);
    if (isOwn && !tip && !startsOver && earlier.state.landings.length > 0)
      warnings.push(
        `${name} was deleted, so the plan starts over. Its tip was ${short(earlier.state.tip)}.`,
      );
    const base = buildsOn ?? head;
    const origin = buildsOn ? "branch" : settings.base ? "base" : "head";
    const journal = store.journal(
      store.createRun(repository.gitDir, { root: repository.root, planPath, branch: name }, origin),
    );
    journal.write(() => [
      { type: "branch.moved", base, baseBranch, tip: base, rewritten: {}, changedFiles: [] },
      ...journal.replacePlan(plan),
      started,
    ]);
    return {
      lease: new Lease(journal),
      head,
      restart: null,
      warnings,
      resumed: false,
      keptAs,
      predecessor,
    };
  });

  return {
    ...opened,
    baseBranch,
    started: { ...started, seq: opened.lease.journal.seq, at: Date.now() },
  };
}

/** Warns that `--base` has no effect on a resumed run, which keeps the base that it has. */
export async function ignoredBaseWarning(
  repository: Repository,
  { base, branch }: RunState,
  asked: string | undefined,
): Promise<string[]> {
  if (asked === undefined || (await resolveCommit(repository, asked)) === base) return [];
  return [
    `--base ${asked} has no effect, as ${branch} already starts from ${short(base)}. ` +
      `Replay its steps there with \`proctor sync ${quote(asked)}\`, or start over with --fresh.`,
  ];
}

/**
 * Throws if the branch already has commits for the plan's steps, from a run that this store does
 * not know, as in a copy of the repository.
 */
function refuseToRepeat(
  { git }: Repository,
  plan: Plan,
  name: string,
  tip: string,
  head: string,
): void {
  const messages = (...range: string[]) =>
    git
      .runSync(["log", "--no-show-signature", "-z", "--format=%B", "-F", ...range, "--"])
      .split("\0");
  // On a `proctor/` branch, the last run's commits count even if they have been merged.
  const lastRun = name.startsWith("proctor/") && readReceipt(messages("-1", tip)[0] ?? "")?.run;
  const landed = new Map<string | undefined, string>();
  for (const message of [
    ...messages("--grep=Proctor-Run: ", tip, `^${head}`),
    ...(lastRun ? messages(`--grep=Proctor-Run: ${lastRun}`, tip) : []),
  ]) {
    const step = readReceipt(message)?.step;
    landed.set(step, `${landed.get(step) ?? ""}${message}`);
  }
  // Unrelated plans share ids such as T001, so the title has to match too.
  const repeated = plan.steps.filter(
    ({ id, title, done }) => !done && landed.get(id)?.includes(title),
  );
  if (repeated.length === 0) return;
  const ids = few(
    repeated.map(({ id }) => id),
    20,
  ).join(", ");
  throw new UserError(
    `The branch ${name} already has commits for ${ids}, but no run here made it, or its run was pruned. ` +
      `Check them with \`proctor audit\`, tick those steps in the plan, and run the rest with --branch ${name}; or start over with --fresh.`,
  );
}

async function checkBranchName({ git }: Repository, name: string): Promise<void> {
  const { status } = await git.run(["check-ref-format", `refs/heads/${name}`], { allow: [1] });
  if (status !== 0 || name.startsWith("-") || name === "HEAD") {
    throw new UserError(`"${name}" is not a valid branch name; choose another with --branch.`);
  }
}

/**
 * An unused branch name: `proctor/NAME`, with as many of the plan's folders before NAME as it
 * takes.
 */
function freeBranchName(planPath: string, others: RunIdentity[]): string {
  const { dir, name } = path.parse(planPath);
  const taken = new Set(others.map((run) => run.branch.toLowerCase()));
  const folders = dir.split(path.sep).filter(Boolean);
  let words = [name];
  for (let suffix = 2; ; ) {
    const slug = words
      .join("-")
      .replace(/[^\p{L}\p{N}\p{M}_.]+|\.{2,}|\.(?=lock$)/gu, "-")
      .replace(/^[-.]+|[-.]+$/g, "");
    const branch = `proctor/${slug || "plan"}`;
    if (!taken.has(branch.toLowerCase())) return branch;
    const folder = folders.pop();
    words = folder ? [folder, ...words] : [name, String(suffix++)];
  }
}
