// `proctor submit`: makes what a person's worktree holds the step's candidate, and has it verified.
import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageIn, ownCommitIn } from "../../agents/own-commit.ts";
import { reportOf } from "../../agents/report.ts";
import { withoutFleet } from "../../config/settings.ts";
import { requirePerson } from "../../context/caller.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { worktreeAround } from "../../context/opened-worktree.ts";
import { intendedRun, stepNamed } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { attemptRef, setRef } from "../../git/branch.ts";
import { scratchCommit } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { changesBetween } from "../../git/trees.ts";
import type { Step } from "../../plan/plan.ts";
import type { IgnoredFile, Refusal, Work } from "../../rules/facts.ts";
import {
  type Attempt,
  type OpenedWorktree,
  type RunState,
  recordOf,
  runningAttempts,
} from "../../rules/state.ts";
import { requireOpenable } from "../../rules/takeover.ts";
import type { Journal } from "../../store/journal.ts";
import type { ProctorEvent } from "../../supervisor/active-run.ts";
import { few } from "../../text/clip.ts";
import { filesWithNewMarkers } from "../../verify/gates/conflict-markers.ts";
import { matcherOf } from "../../verify/globs.ts";
import { run } from "../run/run.ts";
import { wakeSupervisor } from "../steer.ts";
import { readFiles } from "./files.ts";
import { currentTip, inCheckoutOf, lastSettings } from "./run.ts";

const POLL_MS = 100;
/** The refusals that the same files would meet again, unless their cause lay elsewhere. */
const MEASURED: Refusal["kind"][] = ["check", "guard", "conflict", "regression"];

interface SubmitRequest {
  /** Without it, the step is the one whose worktree `cwd` lies in. */
  step?: string;
  cwd: string;
  /** Submit even files that hold no change, or that have been refused as they are. */
  unchanged: boolean;
  signal: AbortSignal;
  /** Called once the work is stored, with the files that were left out of it. */
  onStored(step: string, leftOut: IgnoredFile[]): void;
  /** Called for what happens while this process verifies the work. */
  onEvent(event: ProctorEvent, state: RunState): void;
}

export interface SubmittedStep {
  journal: Journal;
  /** It has no `end` if it is left for the next start to verify. */
  attempt: Attempt;
}

export function submitStep(
  context: CommandContext,
  request: SubmitRequest,
): Promise<SubmittedStep> {
  const { journal, step, worktree } = whatIsMeant(context, request);
  return inCheckoutOf(context, journal, async (context) => {
    const { repository } = context;
    const tip = currentTip(context, journal);
    const { tree, leftOut } = await readFiles(repository, journal.state, step, worktree);
    const { base } = worktree;
    const isEmpty = tree === (await repository.objects.commit(base)).tree;
    const work = isEmpty
      ? null
      : { base, commit: await scratchCommit(repository, tree, base, `Work on ${step.id}`) };
    if (work) await refuseMarkers(repository, step, work);
    if (!request.unchanged) await refuseUnchanged(repository, journal, step, { work, tree, tip });

    const number = await store(repository, journal, step, worktree, { work, tree });
    const current = () => recordOf(journal.state, step.id).attempts[number - 1] as Attempt;
    request.onStored(step.id, leftOut);

    await wakeSupervisor(journal.state);
    for (; journal.isLive() && !current().end; journal.refresh())
      await sleep(POLL_MS, null, { signal: request.signal });
    journal.refresh();
    if (!current().end) await verifyHere(context, journal, request);
    return { journal, attempt: current() };
  });
}

/** Stores the work as an attempt, and returns that attempt's number. */
async function store(
  repository: Repository,
  journal: Journal,
  { id }: Step,
  worktree: OpenedWorktree,
  { work, tree }: { work: Work | null; tree: string },
): Promise<number> {
  const { base, submitted } = worktree;
  const message = messageIn(ownCommitIn(worktree.path));
  const report = message ? reportOf({ commit_message: message }) : {};
  const isNew = journal.write((state) => {
    if (submittable(journal, id) !== worktree)
      throw new UserError(`${id} has just been opened again; submit it again.`);
    const { open, attempts } = recordOf(state, id);
    // The same work keeps its attempt, along with any approval that it has been given.
    if (open && !open.onBranch && submitted.at(-1) === tree) return [];
    const attempt = attempts.length + 1;
    return [{ type: "step.submitted", step: id, attempt, base, work, tree, report }];
  });
  const { number, serial } = recordOf(journal.state, id).open as Attempt;
  if (isNew && work) await setRef(repository, attemptRef(journal.state.id, serial), work.commit);
  return number;
}

function whatIsMeant(context: CommandContext, { step: named, cwd }: SubmitRequest) {
  const journal = intendedRun(
    context,
    (one) => worktreeAround(one, cwd) !== undefined,
    ({ state }) =>
      [...state.records].some(([id, { takeover }]) => takeover && id === (named ?? id)),
    (one) => named !== undefined && one.step(named) !== undefined,
  );
  requirePerson(context.store, journal);
  const around = worktreeAround(journal, cwd);
  const id = named ?? around?.step;
  if (id === undefined) {
    const open = [...journal.state.records].flatMap(([id, { takeover }]) => (takeover ? id : []));
    throw new UserError(
      open.length > 0
        ? `Name the step to submit (${few(open).join(", ")}), or go to its worktree.`
        : "No step of this run is open; take one over with `proctor open STEP`.",
    );
  }
  const worktree = submittable(journal, id);
  if (around?.step === id && around.worktree.path !== worktree.path)
    throw new UserError(
      `This is an earlier worktree of ${id}. Copy your edits to ${worktree.path}, and submit them there.`,
    );
  return { journal, step: stepNamed(journal, id), worktree };
}

/** The step's worktree. Throws unless there is one, and its files may be submitted now. */
function submittable(journal: Journal, id: string): OpenedWorktree {
  const { takeover, open } = recordOf(journal.state, stepNamed(journal, id).id);
  requireOpenable(journal.state, stepNamed(journal, id), journal.isLive());
  if (!takeover)
    throw new UserError(`${id} is not open; take it over with \`proctor open ${id}\`.`);
  if (!existsSync(takeover.path))
    throw new UserError(
      `${takeover.path} is no longer there; get a new worktree with \`proctor open ${id}\`.`,
    );
  if (open && journal.isLive())
    throw new UserError(
      `Your last work on ${id} is being verified; wait for the result in \`proctor status\`.`,
    );
  return takeover;
}

async function refuseMarkers(repository: Repository, step: Step, work: Work): Promise<void> {
  const isAllowed = matcherOf(step.edits);
  const changes = await changesBetween(repository, work.base, work.commit);
  const files = await filesWithNewMarkers(
    repository.objects,
    changes.filter((change) => !isAllowed(change.path)),
  );
  if (files.length === 0) return;
  throw new UserError(
    `Conflict markers are left in ${few(files).join(", ")}; resolve those conflicts, and submit again.`,
  );
}

async function refuseUnchanged(
  { objects }: Repository,
  { state }: Journal,
  { id }: Step,
  { work, tree, tip }: { work: Work | null; tree: string; tip: string },
): Promise<void> {
  const { attempts, takeover } = recordOf(state, id);
  if (!work)
    throw new UserError(
      `Nothing has changed in ${takeover?.path}. Make your edits there; or, if ${id} needs none, submit it with --unchanged.`,
    );
  const { end, work: last } = attempts.at(-1) ?? {};
  const wasRefused = end && "refusal" in end && MEASURED.includes(end.refusal.kind);
  if (!wasRefused || !last || last.base !== work.base || !(await objects.info(last.commit))) return;
  if ((await objects.commit(last.commit)).tree !== tree) return;
  const advice =
    tip === work.base
      ? `Make your edits in ${takeover?.path}`
      : `Bring it onto the run's new tip with \`proctor open ${id}\``;
  throw new UserError(
    `Nothing has changed since this work was refused. ${advice}; or, if the cause lay outside the files, submit it with --unchanged.`,
  );
}

/** Starts the run in this process, only to verify what people have submitted. */
async function verifyHere(
  context: CommandContext,
  journal: Journal,
  { signal, onEvent }: SubmitRequest,
): Promise<void> {
  const { state } = journal;
  const settings = lastSettings(state);
  // Checks that belong on workers, and agents that are still at work there, need a full start.
  if (settings.temporal && (settings.verifiers || runningAttempts(state).length > 0)) return;
  try {
    await run({
      ...context,
      planFile: path.resolve(state.root, state.planPath),
      settings: withoutFleet(settings),
      env: process.env,
      command: state.options?.command ?? "",
      verifyOnly: true,
      signal,
      onEvent: (event, started) => onEvent(event, started.state),
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `${error.message}\nYour work is stored. Submit again, or run the plan, to have it verified.`,
      { cause: error },
    );
  }
  journal.refresh();
}
