// `proctor open`: gives a step to a person, in a worktree that holds its last attempt.
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import path from "node:path";
import { withoutFleet } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { openedFolderName } from "../../context/opened-worktree.ts";
import { intendedRun, stepNamed } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { scratchCommit } from "../../git/commits.ts";
import { describeCheck, type Step } from "../../plan/plan.ts";
import { asChecks, distinct } from "../../rules/checks.ts";
import type { Checkout, Refusal } from "../../rules/facts.ts";
import { recordOf } from "../../rules/state.ts";
import { lastWork, ownChecks, requireOpenable, worktreeToReuse } from "../../rules/takeover.ts";
import type { Journal } from "../../store/journal.ts";
import { WorkspaceCache } from "../../workspace/cache.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { SetupError } from "../../worktree/provisioner.ts";
import { removeFolder } from "../../worktree/remove.ts";
import { checkoutName } from "../../worktree/worktree.ts";
import { wakeSupervisor } from "../steer.ts";
import { envFileOf, moveFiles, readFiles, writeEnvFile } from "./files.ts";
import { currentTip, inCheckoutOf, lastSettings } from "./run.ts";

interface OpenRequest {
  step: string;
  signal: AbortSignal;
  onInstall(command: string): void;
}

export interface OpenedStep {
  plan: string;
  step: string;
  path: string;
  /** A shell script that sets the worktree's ports and `[env]`. */
  envFile: string;
  /** `updated`: the person's edits, which this call has moved onto the run's new tip. */
  holds: "nothing" | "attempt" | "edits" | "updated";
  /** The files in which the work conflicts with the run's tip, if this call put it there. */
  conflicts: string[];
  /** Why the step's last attempt was refused. */
  refusal: Pick<Refusal, "reason" | "detail"> | null;
  /** What the step's last attempt asked, if it ended with a question. */
  question: string | null;
  /** The checks that the work must pass. A hidden check is only named. */
  checks: string[];
  /** The worktrees that were opened for this step before, and are still there. */
  earlier: string[];
}

type Prepared = { checkout: Checkout } & Pick<OpenedStep, "holds" | "conflicts">;

export function openStep(context: CommandContext, request: OpenRequest): Promise<OpenedStep> {
  const journal = intendedRun(context, (one) => one.step(request.step) !== undefined);
  requirePerson(context.store, journal);
  const step = stepNamed(journal, request.step);
  requireOpenable(journal.state, step, journal.isLive());

  return inCheckoutOf(context, journal, async (context) => {
    const known = worktreeToReuse(recordOf(journal.state, step.id));
    const isNew = !known || !existsSync(known.path);
    const prepared = isNew
      ? await create(context, journal, step, request)
      : await reuse(context, journal, step, known, request.signal);
    try {
      claim(journal, step.id, prepared.checkout, known?.path);
    } catch (error) {
      if (isNew) await removeFolder(path.dirname(prepared.checkout.folder));
      throw error;
    }
    if (journal.isLive()) await wakeSupervisor(journal.state);
    return describe(journal, step, prepared);
  });
}

/** Records that the person has the step, unless an agent or another `open` came first. */
function claim(journal: Journal, id: string, checkout: Checkout, knownPath?: string): void {
  journal.write((state) => {
    requireOpenable(state, stepNamed(journal, id), journal.isLive());
    const { takeover, outcome } = recordOf(state, id);
    if (takeover && takeover.path !== knownPath)
      throw new UserError(`${id} has just been opened in ${takeover.path}; work there.`);
    const isStored = takeover?.path === checkout.path && takeover.base === checkout.base;
    return isStored && !outcome ? [] : [{ type: "step.opened", step: id, checkout }];
  });
}

async function create(
  context: CommandContext,
  journal: Journal,
  step: Step,
  { signal, onInstall }: OpenRequest,
): Promise<Prepared> {
  const { repository, store } = context;
  const { state } = journal;
  const base = currentTip(context, journal);
  const settings = withoutFleet(lastSettings(state));
  const last = lastWork(recordOf(state, step.id));
  const work = last && (await repository.objects.info(last.commit)) ? last : null;

  const run = openedFolderName(state.id);
  mkdirSync(store.home.worktrees(run), { recursive: true });
  const label = step.id.replace(/[^\w-]+/g, "-").slice(0, 40);
  const parent = mkdtempSync(path.join(store.home.worktrees(run), `${label}-`));
  try {
    const { merger, agentPool } = new Workspace({
      ...{ repository, home: store.home, settings, env: process.env, onInstall },
      ...{ run, name: path.basename(parent) },
    });
    const { tree, conflicts } = work
      ? await merger.merge(work, base, signal)
      : { tree: (await repository.objects.commit(base)).tree, conflicts: [] };
    const commit = work ? await scratchCommit(repository, tree, base, "The last attempt") : base;
    const at = path.join(parent, "tree", checkoutName(repository));
    const folder = await agentPool.use({ commit, head: base, signal, at }, async (worktree) => {
      writeEnvFile(at, worktree.paths.variables);
      return worktree.folder;
    });
    const checkout = { path: at, folder, base, tree };
    return { checkout, conflicts, holds: work ? "attempt" : "nothing" };
  } catch (error) {
    await removeFolder(parent);
    if (!(error instanceof SetupError)) throw error;
    throw new UserError(`Set-up failed, so ${step.id} was not opened. ${error.explanation}`, {
      cause: error,
    });
  }
}

/**
 * Leaves the person's files alone, unless their work was refused on a tip that their worktree does
 * not have. They could neither see nor mend that fault without it.
 */
async function reuse(
  context: CommandContext,
  journal: Journal,
  step: Step,
  { path, folder, base, tree }: Checkout,
  signal: AbortSignal,
): Promise<Prepared> {
  const { repository } = context;
  const checkout = { path, folder, base, tree };
  const last = recordOf(journal.state, step.id).attempts.at(-1);
  const wasRefused = last?.byPerson && last.end?.as === "refused" && last.base === base;
  const tip = wasRefused ? currentTip(context, journal) : base;
  if (tip === base) return { checkout, conflicts: [], holds: "edits" };

  const settings = withoutFleet(lastSettings(journal.state));
  const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });
  try {
    const files = await readFiles(repository, journal.state, step, checkout);
    const commit = await scratchCommit(repository, files.tree, base, "A person's edits");
    const merge = await workspaces
      .forSetup(settings.setup)
      .merger.merge({ base, commit }, tip, signal);
    const moved = { ...checkout, base: tip, tree: merge.tree };
    await moveFiles(repository, checkout, moved);
    return { checkout: moved, conflicts: merge.conflicts, holds: "updated" };
  } finally {
    await workspaces.close();
  }
}

function describe({ state }: Journal, step: Step, { checkout, ...files }: Prepared): OpenedStep {
  const record = recordOf(state, step.id);
  const { refusal } = record;
  const end = record.attempts.at(-1)?.end;
  const checks = distinct([...ownChecks(state, step), ...asChecks(state.options?.checks ?? [])]);
  return {
    plan: state.planPath,
    step: step.id,
    path: checkout.path,
    envFile: envFileOf(checkout),
    ...files,
    refusal: refusal && { reason: refusal.reason, detail: refusal.detail },
    question: end?.as === "asked" ? end.question.text : null,
    checks: checks.map(describeCheck),
    earlier: record.opened
      .map((one) => one.path)
      .filter((folder) => folder !== checkout.path && existsSync(folder)),
  };
}
