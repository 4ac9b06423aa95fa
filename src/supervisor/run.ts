// One `proctor run`, from its checks of the input to its last fact.
import { mkdirSync } from "node:fs";
import path from "node:path";
import type { Agent } from "../agents/agent.ts";
import { flagsText, withRemembered } from "../config/remembered.ts";
import type { Settings } from "../config/settings.ts";
import { diskFull, messageOf, UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { readPlanFile } from "../plan/read.ts";
import { Notifier } from "../process/notifier.ts";
import { processTable } from "../process/table.ts";
import { conclude } from "../rules/conclusion.ts";
import type { Ending, Fact, RunOptions } from "../rules/facts.ts";
import type { RunState } from "../rules/state.ts";
import { RunSocket } from "../socket/run-socket.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import { sandboxFor } from "../workspace/workspace.ts";
import { SetupError } from "../worktree/provisioner.ts";
import type { ProctorEvent } from "./context.ts";
import { identify } from "./identify.ts";
import { about } from "./lease.ts";
import { notifyThrough } from "./notify-command.ts";
import { openRun } from "./open.ts";
import { PlanSource } from "./plan-source.ts";
import { supervise } from "./supervise.ts";

export interface RunRequest {
  store: Store;
  repository: Repository;
  /** As its person typed it. */
  planFile: string;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  /** A program's own agent, which `settings` may name. */
  plugged?: Agent;
  /** The command line that resumes this run, from the repository's root. */
  command: string;
  /** Interrupts the run, which then ends its agents and keeps their work. */
  signal: AbortSignal;
  /** Called once the run is this process's own, and again for all that happens in it. */
  onEvent(event: ProctorEvent, journal: Journal): void;
}

/** Resolves when the run has ended, however it did. Throws only if no agent was started. */
export async function runPlan(given: RunRequest): Promise<Journal> {
  const { store, repository, planFile, env, signal } = given;
  const { strict, dialect, fresh } = given.settings;
  const planSource = new PlanSource(path.resolve(planFile), () =>
    readPlanFile(planFile, { strict, dialect }),
  );
  const plan = planSource.read();
  const identity = await identify(given, planFile, plan, given.settings);
  const lastTerms = identity.earlier?.options ?? null;
  const { settings, kept } = withRemembered(
    given.settings,
    fresh || identity.replaces ? null : lastTerms,
  );
  const request = { ...given, settings };
  const roster = new RunAgents(settings, env, request.plugged);
  roster.validate(plan, planFile);
  planSource.vet = (edited) => roster.validate(edited, planFile);
  const isHiring = Object.values(settings.agents).some(({ deal }) => deal);
  const hires = isHiring
    ? new (await import("../deals/hires.ts")).Hires(store, settings.agents)
    : null;
  if (settings.verifiers && !settings.temporal)
    throw new UserError("--verifiers needs --temporal.");
  const joinFleet = settings.temporal
    ? await (await import("../fleet/fleet.ts")).prepareFleet(settings.temporal, {
        ...request,
        home: store.home,
      })
    : null;
  sandboxFor({ ...request, home: store.home }); // To refuse before there is a run or a branch.

  const termsAt = async (base: string): Promise<RunOptions> => {
    const named = settings.check ?? (plan.checks.length > 0 ? plan.checks : null);
    const checks = named ?? (await defaultChecks(repository.objects, base, env));
    const { finalCheck: finalChecks, setup = null, jobs, flags } = settings;
    return {
      agent: roster.main,
      checks,
      finalChecks,
      setup,
      jobs,
      command: request.command,
      flags,
    };
  };

  const bell = new Notifier();
  const socket = new RunSocket(store.home);
  try {
    await socket.listen(bell.notify);
    const holder = {
      pid: process.pid,
      started: processTable.find(process.pid)?.started ?? "",
      socket: socket.path,
    };
    const opened = await openRun({ store, repository, identity, plan, settings, holder, termsAt });
    const { lease } = opened;
    socket.answerFor(lease);
    const emit = (event: ProctorEvent) => request.onEvent(event, lease.journal);
    const notified = settings.notify ? notifyThrough(settings.notify, lease, env) : null;
    const attemptsBefore = lease.state.attempts.length;
    try {
      emit(opened.started);
      lease.journal.subscribe(emit);
      if (flagsText(kept))
        lease.note(`Keeping ${flagsText(kept)} from the last start; --no-NAME turns a flag off.`);
      if (identity.replaces) lease.warn(replacementWarning(identity.planPath, settings, lastTerms));
      for (const warning of opened.warnings) lease.warn(warning);
      mkdirSync(store.home.logs(lease.state.id), { recursive: true });
      await supervise({
        ...request,
        ...opened,
        home: store.home,
        planSource,
        roster,
        hires,
        joinFleet,
        bell,
        socket,
        emit,
      });
    } catch (error) {
      const obstacle = signal.aborted
        ? ({ state: "interrupted", reason: "The run was interrupted." } as const)
        : ({ state: "failed", reason: explain(error) } as const);
      try {
        lease.write((state) => (state.supervisor ? stopped(state, attemptsBefore, obstacle) : []));
      } catch {
        throw error; // The store itself is the trouble. The run will read as interrupted.
      }
      const asked = signal.aborted || lease.state.canceled;
      if (!asked && lease.state.attempts.length === attemptsBefore) throw error;
    } finally {
      await notified?.();
    }
    return lease.journal;
  } finally {
    await socket.close();
  }
}

function replacementWarning(
  planPath: string,
  settings: Settings,
  lastTerms: RunOptions | null,
): string {
  const dropped = flagsText(withRemembered(settings, lastTerms).kept);
  return `${planPath} replaces a plan that was merged, so this is a new run${dropped && `, without the old one's ${dropped}`}.`;
}

function explain(error: unknown): string {
  return (
    diskFull(error) ??
    (error instanceof SetupError ? `Set-up failed. ${error.explanation}` : messageOf(error))
  );
}

/** The last facts of a start that cannot go on. Its candidates stay open, for the next start to verify. */
function stopped(state: RunState, attemptsBefore: number, obstacle: Ending): Fact[] {
  const unfinished = state.attempts
    .slice(attemptsBefore)
    .filter(({ end, proposed }) => !end && !proposed);
  return [
    ...unfinished.map(
      (attempt): Fact => ({ type: "attempt.dropped", ...about(attempt), why: "the run stopped" }),
    ),
    { type: "run.ended", ending: conclude(state, obstacle) },
  ];
}
