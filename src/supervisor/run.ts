// One `proctor run`: validates its input, takes the run's lease, and supervises the run.

import { mkdirSync } from "node:fs";
import type { Agent } from "../agents/agent.ts";
import { hasWorkToRecover } from "../agents/collect.ts";
import { credentialNames } from "../config/credential-names.ts";
import { flagsText, withRemembered } from "../config/remembered.ts";
import type { Settings } from "../config/settings.ts";
import { noSuchStep } from "../context/select-run.ts";
import { logIgnored } from "../debug.ts";
import { machineFault, messageOf, UserError } from "../errors.ts";
import type { JoinFleet } from "../fleet/fleet.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { keepAwake } from "../process/keep-awake.ts";
import { Notifier } from "../process/notifier.ts";
import { jobsThatFit } from "../process/resources.ts";
import { processTable } from "../process/table.ts";
import type { AgentPolicy } from "../rules/availability.ts";
import { hiddenChecksIn } from "../rules/checks.ts";
import { conclude } from "../rules/conclusion.ts";
import type { Ending, Fact, StoredRunOptions } from "../rules/facts.ts";
import type { Scope } from "../rules/scope.ts";
import type { RunState } from "../rules/state.ts";
import { RunSocket } from "../socket/run-socket.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { sentence } from "../text/clip.ts";
import { Secrets } from "../text/secrets.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import { sandboxFor } from "../workspace/workspace.ts";
import { HiddenFiles } from "../worktree/hidden-files.ts";
import { SetupError } from "../worktree/provisioner.ts";
import type { ProctorEvent } from "./active-run.ts";
import { attemptKey, type Lease } from "./lease.ts";
import { notifyThrough } from "./notify-command.ts";
import { earlierPlan, PlanFile } from "./plan-file.ts";
import { identify } from "./start/identify.ts";
import { openRun } from "./start/open.ts";
import { supervise } from "./supervise.ts";

export interface RunRequest {
  store: Store;
  repository: Repository;
  /** The plan's path, as the user typed it. */
  planFile: string;
  settings: Settings;
  /** Run only this step and what it waits for. */
  only?: string;
  /** Run the plan as far as this step. */
  until?: string;
  env: NodeJS.ProcessEnv;
  /** An agent that a program passed to the library. `settings` may name it. */
  plugged?: Agent;
  /** Further limits on when an agent may start. */
  policy?: AgentPolicy | null;
  /** The command line that resumes this run, from the repository's root. */
  command: string;
  /** Resumes the run only to verify what people have submitted. No agent starts, or need exist. */
  verifyOnly?: true;
  /** Interrupts the run, which then ends its agents and keeps their work. */
  signal: AbortSignal;
  /** Called once this process holds the run's lease, and again for all that happens in the run. */
  onEvent(event: ProctorEvent, journal: Journal): void;
}

/** Resolves when the run has ended, however it did. Throws only if no agent was started. */
export async function runPlan(request: RunRequest): Promise<Journal> {
  const { store, repository, env, signal, verifyOnly, policy = null } = request;
  const { home } = store;

  // Bad input is refused here, before there is a run or a branch.
  const planFile = new PlanFile(request.planFile, request.settings);
  const plan = planFile.read(earlierPlan(request, request.planFile, request.settings));
  const identity = await identify(request, request.planFile, plan, request.settings);
  const lastOptions = identity.earlier?.options ?? null;
  const isNewRun = request.settings.fresh || identity.replaces;
  if (verifyOnly && (isNewRun || !lastOptions))
    throw new UserError(`${identity.planPath} now holds another plan; put the run's plan back.`);
  const { settings: asked, kept } = withRemembered(request.settings, isNewRun ? null : lastOptions);
  const settings = withinOpenFileLimit(asked);
  if (settings.reviewRounds > 0 && !settings.reviewer && !verifyOnly)
    throw new UserError(
      "review-rounds needs a reviewer; name one with --reviewer, or give --no-review-rounds.",
    );
  const followUps = isNewRun ? [] : (identity.earlier?.followUps ?? []);
  const scope = scopeOf(request, [...plan.steps, ...followUps]);
  const agents = verifyOnly
    ? RunAgents.none(settings, env)
    : new RunAgents(settings, env, request.plugged);
  planFile.validate = (plan) => {
    if (!verifyOnly) agents.validate(plan, request.planFile);
    if (settings.verifiers && hiddenChecksIn(plan).length > 0)
      throw new UserError(
        "This plan has a hidden check, and hidden checks never leave this machine; run it without --verifiers.",
      );
  };
  planFile.validate(plan);
  const joinFleet = await fleetFor({ ...request, settings });
  sandboxFor({ repository, home, settings, env });

  const hiddenFiles = new HiddenFiles(repository, settings);
  if (hiddenChecksIn(plan).length > 0) await hiddenFiles.required();

  const optionsAt = async (base: string): Promise<StoredRunOptions> => {
    await hiddenFiles.refuseExposed(base);
    const named = settings.check ?? (plan.checks.length > 0 ? plan.checks : null);
    const checks = named ?? (await defaultChecks(repository.objects, base, env));
    const { finalCheck: finalChecks, setup = null, jobs, flags } = settings;
    const { command } = request;
    const own = { agent: agents.main, credentialNames: credentialNames(env) };
    const { agent, credentialNames: names } = verifyOnly && lastOptions ? lastOptions : own;
    return { agent, checks, finalChecks, setup, jobs, command, flags, credentialNames: names };
  };

  const notifier = new Notifier();
  const socket = new RunSocket(home);
  const allowSleep = keepAwake(env);
  try {
    await socket.listen(notifier.notify);
    const started = processTable.find(process.pid)?.started ?? "";
    const supervisor = { pid: process.pid, started, socket: socket.path };
    const opened = await openRun({
      store,
      repository,
      identity,
      plan,
      settings,
      supervisor,
      verifyOnly,
      optionsAt,
    });
    const { lease } = opened;
    lease.secrets = new Secrets(env);
    socket.answerFor(lease);
    const emit = (event: ProctorEvent) => request.onEvent(event, lease.journal);
    const notificationsSent = settings.notify ? notifyThrough(settings.notify, lease, env) : null;
    const attemptsBefore = lease.state.attempts.length;
    const stopWatching = hurryGitOnStop(repository, lease, signal);
    try {
      emit(opened.started);
      lease.journal.subscribe(emit);
      if (flagsText(kept))
        lease.note(`Keeping ${flagsText(kept)} from the last start; --no-NAME turns a flag off.`);
      if (identity.replaces)
        lease.warn(replacementWarning(identity.planPath, settings, lastOptions));
      if (settings.jobs < asked.jobs)
        lease.warn(
          `The limit on open files allows --jobs ${settings.jobs}, not ${asked.jobs}; raise \`ulimit -n\` for more.`,
        );
      for (const warning of opened.warnings) lease.warn(warning);
      mkdirSync(home.logs(lease.state.id), { recursive: true });
      await supervise(
        { lease, home, repository, settings, planFile, scope, agents, policy, socket, emit },
        { opened, env, signal, notifier, joinFleet },
      );
    } catch (error) {
      recordFailure(lease, error, signal, attemptsBefore, home.existingWorktrees(lease.state.id));
      const wasStopped = signal.aborted || lease.state.canceled;
      if (!wasStopped && lease.state.attempts.length === attemptsBefore) throw error;
    } finally {
      stopWatching();
      await notificationsSent?.();
    }
    return lease.journal;
  } finally {
    allowSleep();
    await socket.close();
  }
}

function withinOpenFileLimit(settings: Settings): Settings {
  const most = jobsThatFit();
  // The agents of a fleet use their workers' descriptors.
  const jobs = settings.temporal ? settings.jobs : Math.min(settings.jobs, most);
  const verifyJobs = settings.verifiers ? settings.verifyJobs : Math.min(settings.verifyJobs, most);
  return { ...settings, jobs, verifyJobs };
}

const STOP_POLL_MS = 1000;

/**
 * Limits git's time once the run is canceled or interrupted. This looks on a timer, since the rest of
 * the run may be waiting for git. Returns a function that stops it.
 */
function hurryGitOnStop({ git }: Repository, lease: Lease, signal: AbortSignal): () => void {
  const timer = setInterval(() => {
    try {
      lease.journal.refresh();
    } catch (error) {
      logIgnored("looking for a cancel", error);
    }
    git.stopTimer.set(signal.aborted || lease.state.canceled);
  }, STOP_POLL_MS).unref();
  return () => {
    clearInterval(timer);
    git.stopTimer.set(false);
  };
}

function scopeOf(
  { only, until, planFile }: RunRequest,
  steps: { id: string }[],
): Scope | undefined {
  if (only !== undefined && until !== undefined)
    throw new UserError("Both --only and --until are given; keep one of them.");
  const step = only ?? until;
  if (step === undefined) return undefined;
  const ids = steps.map(({ id }) => id);
  if (!ids.includes(step)) throw noSuchStep(planFile, ids, String(step));
  return { kind: only === undefined ? "until" : "only", step };
}

async function fleetFor(request: RunRequest): Promise<JoinFleet | null> {
  const { temporal, verifiers } = request.settings;
  if (verifiers && !temporal) throw new UserError("--verifiers needs --temporal.");
  if (!temporal) return null;
  const { prepareFleet } = await import("../fleet/fleet.ts");
  return prepareFleet(temporal, { ...request, home: request.store.home });
}

function replacementWarning(
  planPath: string,
  settings: Settings,
  last: StoredRunOptions | null,
): string {
  const dropped = flagsText(withRemembered(settings, last).kept);
  const without = dropped && `, without the old one's ${dropped}`;
  return `${planPath} replaces a plan that was merged, so this is a new run${without}.`;
}

/**
 * Ends a run that cannot go on. Its candidates stay open, for the next start to verify, and so do the
 * attempts whose work is still in `worktrees`.
 */
function recordFailure(
  lease: Lease,
  error: unknown,
  signal: AbortSignal,
  attemptsBefore: number,
  worktrees: string[],
): void {
  const obstacle: Ending = signal.aborted
    ? { state: "interrupted", reason: "The run was interrupted." }
    : { state: "failed", reason: explain(error) };
  const lastFacts = (state: RunState): Fact[] => [
    ...state.attempts
      .slice(attemptsBefore)
      .filter(({ end, proposed }) => !end && !proposed)
      .filter((one) => !hasWorkToRecover(worktrees, attemptKey(one)))
      .map(
        (one): Fact => ({ type: "attempt.dropped", ...attemptKey(one), why: "the run stopped" }),
      ),
    { type: "run.ended", ending: conclude(state, obstacle) },
  ];
  try {
    lease.write((state) => (state.supervisor ? lastFacts(state) : []));
  } catch (storeError) {
    // The run will read as interrupted, and the first error is the one to show.
    logIgnored("recording why the run stopped", storeError);
    throw error;
  }
}

function explain(error: unknown): string {
  const fault = machineFault(error);
  if (fault) return fault;
  if (error instanceof SetupError) return `Set-up failed. ${error.explanation}`;
  if (!(error instanceof GitError)) return messageOf(error);
  return `${sentence(error.message)} Put that right, then run the same command again.`;
}
