// The commands by which a person steers a run.

import { steer } from "../actions/steer.ts";
import { intendedRun, stepNamed } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import type { Step } from "../plan/plan.ts";
import { waitingEdits } from "../rules/review.ts";
import type { RunState } from "../rules/state.ts";
import { approve, approveAll } from "../rules/steering/approvals.ts";
import * as decisions from "../rules/steering/decisions.ts";
import type { Journal } from "../store/journal.ts";
import { printable } from "../text/printable.ts";
import { writeNotes } from "../verify/notes.ts";
import { carryOnCommand } from "./advice.ts";
import { inScope } from "./scope.ts";

interface Options {
  run?: string;
}

export function answerCommand(
  id: string,
  text: string[],
  options: Options & { question?: string },
): Promise<number> {
  return onStep(id, options, (state, step) =>
    decisions.answer(state, step, text.join(" "), options.question),
  );
}

export function approveCommand(
  id: string | undefined,
  options: Options & { all?: boolean },
): Promise<number> {
  if (Boolean(id) === Boolean(options.all))
    throw new UserError("Name one step to approve, or give --all.");
  if (!id) return onRun(options, [isUnfinished], ({ state }) => approveAll(state));
  const hasEdits = ({ state }: Journal) =>
    waitingEdits(state).some(({ landing }) => landing.step === id);
  return onRun(
    options,
    [(journal) => hasEdits(journal) || journal.step(id) !== undefined],
    (journal) =>
      approve(journal.state, id, hasEdits(journal) ? journal.step(id) : stepNamed(journal, id)),
  );
}

export function rejectCommand(id: string, text: string[], options: Options): Promise<number> {
  return onStep(id, options, (state, step) => decisions.reject(state, step, text.join(" ")));
}

export function tellCommand(text: string[], options: Options & { step?: string }): Promise<number> {
  const words = text.join(" ");
  if (options.step !== undefined)
    return onStep(options.step, options, (state, step) => decisions.tell(state, step, words));
  return onRun(options, [isUnfinished], () => decisions.tellAll(words));
}

export function cancelCommand(options: Options & { step?: string }): Promise<number> {
  if (options.step !== undefined) return onStep(options.step, options, decisions.cancel);
  return onRun(options, [(journal) => journal.isLive(), isUnfinished], ({ state }) =>
    decisions.cancelAll(state),
  );
}

export function retryCommand(id: string, options: Options): Promise<number> {
  return onStep(id, options, decisions.retry);
}

export function skipCommand(id: string, options: Options): Promise<number> {
  return onStep(id, options, decisions.skip);
}

function onStep(
  id: string,
  options: Options,
  decide: (state: RunState, step: Step) => decisions.Decision,
): Promise<number> {
  const hasStep = (journal: Journal) => journal.step(id) !== undefined;
  return onRun(options, [hasStep], (journal) => decide(journal.state, stepNamed(journal, id)));
}

function onRun(
  options: Options,
  preferences: ((journal: Journal) => boolean)[],
  decide: (journal: Journal) => decisions.Decision,
): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = intendedRun(scope, ...preferences);
    const approvals = () => journal.state.edits.filter(({ approved }) => approved).length;
    const before = approvals();
    console.log(printable(await steer(scope.store, journal, () => decide(journal))));
    if (approvals() !== before) await writeNotes(scope.repository, journal.state);
    const { canceled, ending } = journal.state;
    const carryOn = carryOnCommand(journal.state);
    if (!journal.isLive() && carryOn && !canceled && !ending)
      console.log(printable(`To carry on: ${carryOn}`));
    return 0;
  });
}

function isUnfinished(journal: Journal): boolean {
  return journal.status().state !== "completed";
}
