// The facts by which a person takes a step over, and hands in their work.
import type { Recorded, StepFact } from "../facts.ts";
import { PERSON, type RunState, recordOf } from "../state.ts";
import { beginAttempt } from "./attempt.ts";
import { closeAttempt, update } from "./transitions.ts";

type FactOf<Type> = Recorded<Extract<StepFact, { type: Type }>>;

export function applyOpened(state: RunState, { step, checkout }: FactOf<"step.opened">): void {
  const record = recordOf(state, step);
  const isUnmoved = (one: typeof checkout) =>
    one.path === checkout.path && one.base === checkout.base;
  const takeover = record.opened.find(isUnmoved) ?? {
    ...checkout,
    attemptsBefore: record.attempts.length,
    landingsBefore: state.landings.length,
    isMoved: record.opened.some(({ path }) => path === checkout.path),
    submitted: [],
  };
  const others = record.opened.filter(({ path }) => path !== checkout.path);
  update(record, { takeover, opened: [...others, takeover], outcome: null, waiting: null });
}

export function applySubmitted(state: RunState, fact: FactOf<"step.submitted">): void {
  const record = recordOf(state, fact.step);
  const { work, report = {}, tree, onBranch, at } = fact;
  closeAttempt(record, { as: "dropped", why: "newer work was submitted" }, at);
  const attempt = beginAttempt(state, { ...fact, agent: PERSON });
  update(attempt, { work, report, byPerson: true, proposed: true, returnedAt: at });
  update(record, { outcome: null, waiting: null });
  if (onBranch) attempt.onBranch = true;
  else if (record.takeover) {
    attempt.landingsBefore = record.takeover.landingsBefore;
    record.carry = work ?? record.carry;
    if (tree) record.takeover.submitted.push(tree);
  }
}
