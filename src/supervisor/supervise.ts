// Takes a run whose lease this process holds to its end: recover, prepare, loop, and record the
// end.

import { hasWorkToRecover } from "../agents/collect.ts";
import { planPathOf } from "../context/command-context.ts";
import { ignoring } from "../debug.ts";
import { machineFault } from "../errors.ts";
import type { Fleet, JoinFleet } from "../fleet/fleet.ts";
import { withoutTemporalSettings } from "../fleet/temporal.ts";
import { Branch } from "../git/branch.ts";
import type { Notifier } from "../process/notifier.ts";
import { optimizeOnlyHotCode } from "../process/v8.ts";
import { endingFor } from "../rules/branch-use.ts";
import { conclude } from "../rules/conclusion.ts";
import type { Ending, Fact } from "../rules/facts.ts";
import { runningAttempts } from "../rules/state.ts";
import { calledOffText, stepsIn } from "../rules/step-state.ts";
import { few } from "../text/clip.ts";
import { writeNotes } from "../verify/notes.ts";
import { Workspace } from "../workspace/workspace.ts";
import { repointedWarning } from "../worktree/environment/python.ts";
import { type ActiveRun, type LeasedRun, requireRoom } from "./active-run.ts";
import { isRunsOwnCopy, uncommittedWarning, watchCheckout } from "./checkout-watch.ts";
import { explainFailedSteps } from "./failed-steps.ts";
import { onFileChange } from "./file-watch.ts";
import { attemptKey, type Lease } from "./lease.ts";
import { RunLoop } from "./loop.ts";
import { StagedRefs } from "./staged-refs.ts";
import { ignoredBaseWarning, type OpenedRun } from "./start/open.ts";
import { verifyOwnCommits } from "./start/own-commits.ts";
import { prepareRun } from "./start/prepare.ts";
import { reconcile, restart } from "./start/reconcile.ts";
import { recoverPredecessor } from "./start/recover.ts";
import { undoStrayMove } from "./step/land.ts";

interface Start {
  opened: OpenedRun;
  env: NodeJS.ProcessEnv;
  /** Interrupts the run. */
  signal: AbortSignal;
  /** Wakes the run's loop. */
  notifier: Notifier;
  /** Null unless attempts go to workers on other machines. */
  joinFleet: JoinFleet | null;
}

export async function supervise(run: LeasedRun, start: Start): Promise<void> {
  const { lease } = run;
  const { joinFleet, env, opened } = start;
  const say = (text: string) => lease.note(text);
  if (!joinFleet) {
    // An earlier start may have used workers, which are still at work.
    if (opened.predecessor) {
      const { recall } = await import("../fleet/recall.ts");
      await recall({ ...run, env, say }, opened.predecessor.id, []);
    }
    return runToEnd(run, start, null);
  }
  const fleet = await unlessCanceled(lease, start, (signal) => joinFleet(lease.state, say, signal));
  try {
    await runToEnd(run, { ...start, env: withoutTemporalSettings(env) }, fleet);
  } finally {
    await fleet.close(runningAttempts(lease.state));
  }
}

async function runToEnd(run: LeasedRun, start: Start, fleet: Fleet | null): Promise<void> {
  const { lease, home, repository, settings, planFile, agents } = run;
  const { opened, env, signal, notifier } = start;
  const { id, epoch, plan } = lease.state;

  const branch = new Branch(repository, lease.state.branch, home.owner(id, epoch));
  if (opened.keptAs) lease.warn(`The old tip is kept as ${opened.keptAs}.`);
  await recoverPredecessor(
    { ...run, env },
    opened,
    branch,
    (attempt) => fleet?.holds(attempt) ?? false,
  );
  await placeBranch(run, opened, branch);

  const workspace = new Workspace({
    ...{ repository, home, settings, env },
    run: id,
    name: String(epoch),
    verifiers: fleet?.checkRunner,
    onInstall: (command) => lease.note(`Setting up: ${command}`),
    onWarning: (text) => lease.warn(text),
  });
  const stopWatchingPlan = onFileChange(planFile.path, notifier.notify);
  const close = () => {
    const folders = home.existingWorktrees(id);
    const unstored = runningAttempts(lease.state).map(attemptKey);
    return workspace.close({ keepAgents: unstored.some((one) => hasWorkToRecover(folders, one)) });
  };
  const stagedRefs = new StagedRefs(repository, id);
  let released: Promise<unknown> | undefined;
  const release = () => {
    released ??= stagedRefs.release().catch(ignoring("deleting the refs of staged commits"));
    return released;
  };
  try {
    const planPath = planPathOf(repository, planFile.path);
    planFile.isNoEdit = () => isRunsOwnCopy(repository, lease.state, planPath);
    const warnings = [
      ...plan.warnings,
      ...few(
        stepsIn(lease.state, "skipped").flatMap((step) => calledOffText(step) ?? []),
        20,
      ),
      ...(lease.state.verifyOnly ? [] : agents.warnings(plan)),
    ];
    for (const warning of warnings) lease.warn(warning);

    // In a large repository this takes a while, so the first worktrees are made meanwhile.
    const watching = watchCheckout(repository, planPath, home.path, home.worktrees());
    const warned = watching.then(({ uncommitted }) => {
      for (const warning of uncommittedWarning(uncommitted)) lease.warn(warning);
    });
    warned.catch(() => {}); // It is awaited below.
    const active = await unlessCanceled(lease, start, async (signal) => {
      await fleet?.ready(opened.predecessor?.id, runningAttempts(lease.state), signal);
      return prepareRun(run, { branch, stagedRefs }, workspace, signal);
    }).finally(() => warned);
    const checkout = await watching;
    if (fleet) active.runner = fleet.attemptRunner(active.runner);

    await unlessCanceled(lease, start, (signal) => verifyOwnCommits(active, signal));

    optimizeOnlyHotCode();
    const attemptsBefore = lease.state.attempts.length;
    const loop = new RunLoop(active, notifier, signal);
    // If a person's decision arrives at the last moment, the end is not recorded and the run goes
    // on.
    for (let ended = false; !ended; ) {
      const obstacle = await loop.runUntilIdle();
      await explainFailedSteps(active, attemptsBefore, signal);
      await lease.untilUnlocked(signal);
      const { seq } = lease.journal;
      const warnings = [
        ...(await checkout.strayEditWarning(lease.state)),
        ...repointedWarning(env, home.worktrees(id)),
      ];
      ended = lease.write(() =>
        lease.journal.seq === seq ? lastFacts(active, obstacle, warnings) : [],
      );
    }
    await Promise.all([writeNotes(repository, lease.state), close(), release()]);
  } catch (error) {
    // Not every program says that it met a full disk. Look before the worktrees' room is freed.
    if (!machineFault(error) && !signal.aborted) requireRoom(run);
    throw error;
  } finally {
    stopWatchingPlan();
    await Promise.all([close(), release()]);
  }
}

/** Makes the run's branch, or brings a resumed run into line with where its branch now is. */
async function placeBranch(run: LeasedRun, opened: OpenedRun, branch: Branch): Promise<void> {
  const { lease, repository, settings } = run;
  if (!opened.resumed) {
    // The branch is made after the run is stored, so a crash never leaves a branch without a run.
    if (!branch.read()) await branch.move(null, lease.state.tip, "start");
    return;
  }
  if (opened.restart) await restart(repository, lease, branch, opened.restart);
  else await reconcile(repository, lease, branch, opened.head, opened.baseBranch);
  for (const warning of await ignoredBaseWarning(repository, lease.state, settings.base))
    lease.warn(warning);
}

function lastFacts(
  { lease: { state }, branch, policy }: ActiveRun,
  obstacle: Ending | null,
  warnings: string[],
): Fact[] {
  const ending = conclude(state, obstacle ?? movedInCheckout(branch, state.tip));
  const notes = ending.state === "completed" ? (policy?.onCompleted(state) ?? []) : [];
  return [
    ...undoStrayMove(branch, state.tip),
    ...warnings.map((text): Fact => ({ type: "run.noted", text, warning: true })),
    ...notes.map((text): Fact => ({ type: "run.noted", text, warning: false })),
    { type: "run.ended", ending },
  ];
}

/** A commit made in a checkout of the branch stays there, but the run has not verified it. */
function movedInCheckout(branch: Branch, tip: string): Ending | null {
  if (!branch.isCheckedOut())
    return branch.wasCommittedOn(tip) ? endingFor("committed-on", branch.name) : null;
  if (branch.read() === tip) return null;
  return {
    state: "input-required",
    reason: `${branch.name} is checked out, and has been moved from the commit that the run verified. Switch away and run the plan again, which builds on the branch as it is.`,
  };
}

/** Lets `proctor cancel` abort slow work, such as set-up, that comes before the loop is running. */
async function unlessCanceled<T>(
  lease: Lease,
  { notifier, signal }: Start,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  const result = work(AbortSignal.any([signal, cancel.signal]));
  let working = true;
  const onEnd = () => {
    working = false;
    notifier.notify();
  };
  result.then(onEnd, onEnd);
  for (; working; await notifier.wait()) {
    lease.journal.refresh();
    if (lease.state.canceled) cancel.abort();
  }
  return result;
}
