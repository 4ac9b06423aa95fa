// Finds or makes the run for a plan, and takes its lease.
import path from "node:path";
import { UserError } from "../errors.ts";
import { Branch } from "../git/branch.ts";
import { type Repository, resolveCommit } from "../git/repository.ts";
import type { Plan } from "../plan/plan.ts";
import type { Fact, Holder, Recorded, Terms } from "../rules/facts.ts";
import type { Settings } from "../rules/settings.ts";
import type { RunIdentity, RunState } from "../rules/state.ts";
import type { Store } from "../store/store.ts";
import { short } from "../text/clip.ts";
import { quote } from "../text/shell.ts";
import { Lease } from "./lease.ts";

export interface Opening {
  store: Store;
  repository: Repository;
  planPath: string;
  plan: Plan;
  settings: Pick<Settings, "branch" | "base" | "fresh">;
  holder: Holder;
  /** What the work is held to, for a run that starts from `base`. */
  termsAt(base: string): Promise<Terms>;
}

export interface Opened {
  lease: Lease;
  /** Where the run would start now, if nothing of it had landed. */
  head: string;
  started: Recorded;
  resumed: boolean;
  /** The ref that keeps the old tip, after `--fresh`. */
  keptAs: string | null;
  /** The run that held the plan before, whose processes may have outlived it. */
  predecessor: {
    id: string;
    /** Set if its supervisor died. */
    holder: Holder | null;
  } | null;
}

export async function openRun(opening: Opening): Promise<Opened> {
  const { store, repository, planPath, plan, settings, holder } = opening;
  const head = await startingCommit(repository, settings.base);
  if (settings.branch) await checkBranchName(repository, settings.branch);

  const started: Fact = { type: "run.started", holder, terms: await opening.termsAt(head) };

  const opened = store.atomically((): Omit<Opened, "started"> => {
    const runs = store.runsOf(repository.gitDir);
    const existing = runs.find((run) => run.planPath === planPath);
    const earlier = existing && store.journal(store.touch(existing, repository.root));
    if (earlier?.isLive()) {
      throw new UserError(
        `${planPath} is already running, as process ${earlier.state.holder?.pid}; see \`proctor status\`, or stop it with \`proctor cancel\`.`,
      );
    }
    const predecessor = earlier ? { id: earlier.state.id, holder: earlier.state.holder } : null;

    const others = runs.filter((run) => run !== existing);
    const name = settings.branch ?? existing?.branch ?? freeBranchName(planPath, others);
    const rival = others.find((run) => run.branch === name);
    if (rival)
      throw new UserError(`The branch ${name} belongs to the run of ${rival.planPath}; choose another with --branch.`);
    const branch = new Branch(repository, name);
    if (branch.isCheckedOut()) {
      throw new UserError(
        `The branch ${name} is checked out, so proctor cannot move it; switch to another branch first.`,
      );
    }

    const tip = branch.read();
    const obstacle = tip ? null : branch.obstacle();
    if (obstacle) {
      throw new UserError(
        `Git cannot have a branch ${name} beside your branch ${obstacle}; choose another with --branch.`,
      );
    }
    if (earlier && existing.branch === name && tip && !settings.fresh) {
      earlier.write(() => [...earlier.replacePlan(plan), started]);
      // A branch that was there before is its person's, and a base that they chose stands until they name another.
      const origin = store.originOf(existing);
      const follows = origin === "head" || (origin === "base" && settings.base !== undefined);
      return {
        lease: new Lease(earlier),
        head: follows ? head : earlier.state.base,
        resumed: true,
        keptAs: null,
        predecessor,
      };
    }

    if (tip && !settings.fresh && !settings.branch) {
      throw new UserError(
        `The branch ${name} exists, but no run here made it, or its run was pruned; run the whole plan on top of it with --branch ${name}, or start over with --fresh.`,
      );
    }
    const buildsOn = settings.fresh ? null : tip;
    if (buildsOn && settings.base && buildsOn !== head) {
      throw new UserError(
        `The branch ${name} exists, so it cannot start at ${settings.base}; leave out --base, or start over with --fresh.`,
      );
    }
    const keptAs = tip && settings.fresh ? branch.keep(tip, "old") : null;
    if (tip && keptAs) branch.delete(tip);
    const base = buildsOn ?? head;
    const origin = buildsOn ? "branch" : settings.base ? "base" : "head";
    const journal = store.journal(
      store.createRun(repository.gitDir, { root: repository.root, planPath, branch: name }, origin),
    );
    journal.write(() => [
      { type: "branch.moved", base, tip: base, rewritten: {}, changedFiles: [] },
      ...journal.replacePlan(plan),
      started,
    ]);
    return { lease: new Lease(journal), head, resumed: false, keptAs, predecessor };
  });

  return { ...opened, started: { ...started, seq: opened.lease.journal.seq, at: Date.now() } };
}

/** For a resumed run, which keeps the base that it has. */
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

async function startingCommit(repository: Repository, base: string | undefined): Promise<string> {
  const commit = await resolveCommit(repository, base ?? "HEAD");
  if (commit) return commit;
  if (base)
    throw new UserError(`The base "${base}" is not a commit in this repository; give a branch, a tag or a hash.`);
  throw new UserError("This repository has no commit to start from; make one with `git commit` first.");
}

async function checkBranchName({ git }: Repository, name: string): Promise<void> {
  const { status } = await git.run(["check-ref-format", `refs/heads/${name}`], { allow: [1] });
  if (status !== 0 || name.startsWith("-") || name === "HEAD") {
    throw new UserError(`"${name}" is not a valid branch name; choose another with --branch.`);
  }
}

/** `proctor/NAME`, with as many of the plan's folders before NAME as it takes to be unique. */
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
