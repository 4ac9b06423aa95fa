// Answer, approve, reject, tell, cancel, retry and skip, for every front end.

import { once } from "node:events";
import { existsSync } from "node:fs";
import net from "node:net";
import { requirePerson } from "../context/caller.ts";
import { type CommandContext, withCheckout } from "../context/command-context.ts";
import { intendedRun, stepNamed } from "../context/select-run.ts";
import { type Resumption, resumptionOf } from "../context/suggested-commands.ts";
import { ignoring } from "../debug.ts";
import { UserError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { endOrphans, sendSignal } from "../process/end.ts";
import { waitingEdits, waitingUnproved } from "../rules/review.ts";
import { type RunState, runningAttempts } from "../rules/state.ts";
import { approve, approveAll, approveExactly } from "../rules/steering/approvals.ts";
import {
  answer,
  cancel,
  cancelAll,
  type Decision,
  reject,
  retry,
  skip,
  tell,
  tellAll,
} from "../rules/steering/decisions.ts";
import { requireVersion, runVersion, stepVersions } from "../rules/version.ts";
import { REPLACED } from "../rules/wording.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { writeNotes } from "../verify/notes.ts";

/**
 * What a person asks of a run. Where `step` is left out, the request is for the whole run. With
 * `version`, it is refused unless that step or run is still as a view showed it.
 */
export type Steering = Act & { version?: string };

type Act =
  | { act: "answer"; step: string; question?: string; text: string }
  /** With `key`, only the one waiting item that a view has shown is approved. */
  | { act: "approve"; step?: string; key?: string }
  | { act: "reject"; step: string; text: string }
  /** With `keep`, the next attempts start from the edits so far. */
  | { act: "tell"; step?: string; text: string; keep?: boolean }
  | { act: "retry" | "skip"; step: string }
  | { act: "cancel"; step?: string };

interface SteeringResult {
  /** What to tell the person. */
  says: string;
  /** A command that they may want next. */
  hint: string | undefined;
  /** How to resume the run, if it is stopped and now has work that could go on. */
  carryOn: Resumption | undefined;
}

/**
 * The run of this repository that `steering` is meant for. Throws if several runs could be meant.
 */
export function runToSteer(context: CommandContext, { act, step }: Steering): Journal {
  if (step !== undefined)
    return intendedRun(
      context,
      (journal) =>
        journal.step(step) !== undefined ||
        (act === "approve" && waitsForReview(journal.state, step)),
    );
  const isUnfinished = (journal: Journal) => journal.status().state !== "completed";
  if (act !== "cancel") return intendedRun(context, isUnfinished);
  const isFollowed = ({ state }: Journal) => state.pull.follower !== null;
  return intendedRun(context, (journal) => journal.isLive(), isFollowed, isUnfinished);
}

/**
 * Stores a person's decision and then wakes the run, so it works whether or not the run is up.
 * If `steering` is a function, it is called under the store's lock with the run's latest state.
 */
export async function steer(
  { store, repository }: { store: Store; repository?: Repository },
  journal: Journal,
  steering: Steering | ((state: RunState) => Steering),
): Promise<SteeringResult> {
  requirePerson(store, journal);
  const approvedEdits = () => journal.state.edits.filter(({ approved }) => approved).length;
  const before = { running: runningAttempts(journal.state).length, approved: approvedEdits() };
  // A run that died may have left git in the middle of a landing, and agents still working.
  const endLeftovers = async () => {
    if (journal.state.supervisor && !journal.isLive())
      await endOrphans(store.home.owner(journal.state.id, journal.state.epoch));
  };
  const wasLive = journal.isLive();
  await endLeftovers();
  // A suspended run can neither finish a landing, which the write waits for, nor end its agents.
  const { supervisor } = journal.state;
  if (typeof steering === "object" && steering.act === "cancel" && wasLive && supervisor)
    sendSignal(supervisor.pid, "SIGCONT");

  let decision: Decision = { facts: [], says: "" };
  journal.write((state) => {
    const asked = typeof steering === "function" ? steering(state) : steering;
    if (store.isReplaced(state) && !cancelsRun(asked)) throw new UserError(REPLACED);
    decision = decisionFor(journal, asked);
    return decision.facts;
  });

  if (wasLive) await endLeftovers();

  const lines = [decision.says];
  if (journal.isLive()) await wakeSupervisor(journal.state);
  else lines.push(...(await recallClosedAttempts(store, journal.state, before.running)));
  // The git notes on the branch say which test edits a person has approved.
  if (approvedEdits() !== before.approved) {
    const update = (checkout: Repository) => writeNotes(checkout, journal.state);
    await (repository ? update(repository) : withCheckout(journal.state.root, update));
  }
  const { canceled, ending } = journal.state;
  const isStopped = (!journal.isLive() || canceled) && ending?.state !== "completed";
  const isGivenUp = canceled && decision.facts.every(({ type }) => GIVES_UP.includes(type));
  return {
    says: lines.join("\n"),
    hint: decision.hint,
    carryOn: isStopped && !isGivenUp ? resumptionOf(journal.state) : undefined,
  };
}

const GIVES_UP = ["run.canceled", "step.canceled", "pull.unfollowed"];

const cancelsRun = ({ act, step }: Steering) => act === "cancel" && step === undefined;

/** The facts that `steering` would add to the run. Throws a `UserError` if it is not allowed. */
export function decisionFor(journal: Journal, steering: Steering): Decision {
  const { state } = journal;
  requireAsShown(journal, steering);
  if (steering.act === "approve") return approvalFor(journal, steering);
  if (steering.step === undefined)
    return steering.act === "tell" ? tellAll(steering) : cancelAll(state);
  const step = stepNamed(journal, steering.step);
  if (steering.act === "answer") return answer(state, step, steering.text, steering.question);
  if (steering.act === "tell") return tell(state, step, steering);
  if (steering.act === "reject") return reject(state, step, steering.text);
  return { cancel, retry, skip }[steering.act](state, step);
}

function requireAsShown(journal: Journal, { step, version }: Steering): void {
  if (version === undefined) return;
  const { state } = journal;
  const id = step === undefined ? undefined : (journal.step(step)?.id ?? step);
  if (id === undefined) requireVersion("the run", version, runVersion(state));
  else requireVersion(`step ${id}`, version, stepVersions(state)(id));
}

function approvalFor(journal: Journal, { step, key }: { step?: string; key?: string }): Decision {
  const { state } = journal;
  if (key !== undefined) return approveExactly(state, key);
  if (step === undefined) return approveAll(state);
  // A step's landed work still waits for approval after the step is removed from the plan.
  return approve(
    state,
    step,
    waitsForReview(state, step) ? journal.step(step) : stepNamed(journal, step),
  );
}

function waitsForReview(state: RunState, step: string): boolean {
  const landings = [
    ...waitingEdits(state).map(({ landing }) => landing),
    ...waitingUnproved(state),
  ];
  return landings.some((landing) => landing.step === step);
}

/**
 * Tells the supervisor to read the new facts. They are already stored, so a failure only delays it.
 */
export async function wakeSupervisor({ supervisor }: RunState): Promise<void> {
  if (!supervisor?.socket) return;
  const connection = net.connect(supervisor.socket);
  await once(connection, "connect").catch(ignoring("waking the run"));
  connection.destroy();
}

/**
 * Stops the jobs that remote workers still run for attempts that the decision has closed, since a
 * run that is down cannot. Returns what to tell the person.
 */
async function recallClosedAttempts(
  { home }: Store,
  state: RunState,
  runningBefore: number,
): Promise<string[]> {
  const stillOpen = state.canceled ? [] : runningAttempts(state);
  if (stillOpen.length >= runningBefore || !existsSync(state.root)) return [];
  const { recall } = await import("../fleet/recall.ts");
  const lines: string[] = [];
  const say = (text: string) => lines.push(text);
  await withCheckout(state.root, (repository) =>
    recall({ repository, home, env: process.env, say }, state.id, stillOpen),
  );
  return lines;
}
