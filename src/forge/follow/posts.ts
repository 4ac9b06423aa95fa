// What proctor has to say on a pull request, as data. Each post has a key, and is made only once.
import type { FollowUp, Question } from "../../rules/facts.ts";
import type { ReplyAddress } from "../../rules/pull.ts";
import { changedSomething, type RunState, recordOf } from "../../rules/state.ts";

export type Post = { key: string; to?: ReplyAddress | undefined } & (
  | { kind: "changed"; step: FollowUp; commit: string; summary: string }
  | { kind: "unchanged" | "failed"; step: FollowUp; why: string }
  | { kind: "question"; step: string; text: string }
  | { kind: "stopped"; isWaiting: boolean; why: string }
  | { kind: "capped"; rounds: number }
  | { kind: "rewritten"; branch: string }
);

interface OpenQuestion {
  key: string;
  step: string;
  question: Question;
}

export const replyKey = (source: string) => `reply ${source}`;

export function openQuestions(state: RunState): OpenQuestion[] {
  return state.plan.steps.flatMap(({ id: step }) => {
    const { waiting } = recordOf(state, step);
    if (waiting?.for !== "answer") return [];
    const { question } = waiting;
    return [{ key: `question ${state.id} ${step} ${question.id}`, step, question }];
  });
}

export function questionPosts(state: RunState): Post[] {
  return openQuestions(state).map(({ key, step, question }) => {
    const source = state.followUps.find(({ id }) => id === step)?.source ?? "";
    return { kind: "question", key, to: state.pull.replyTo.get(source), step, text: question.text };
  });
}

/** How each follow-up ended. A commit is named only once `isPushed`. */
export function outcomePosts(state: RunState, isPushed: boolean): Post[] {
  return state.followUps.flatMap((step): Post[] => {
    const to = state.pull.replyTo.get(step.source);
    if (!to && step.origin !== "merge") return [];
    const { outcome, attempts } = recordOf(state, step.id);
    const key = replyKey(step.source);
    // This has a key of its own, so that a step which a person retries is answered again.
    if (outcome?.state === "skipped")
      return [{ kind: "failed", key: `failed ${key}`, to, step, why: outcome.reason ?? "" }];
    if (outcome?.state !== "completed") return [];
    const landings = state.landings.filter((landing) => landing.step === step.id);
    const change = landings.findLast(changedSomething);
    const { summary = "", no_change: why = summary } =
      attempts[((change ?? landings.at(-1))?.attempt ?? 0) - 1]?.report ?? {};
    if (change)
      return isPushed ? [{ kind: "changed", key, to, step, commit: change.commit, summary }] : [];
    // Even then a merge brings a commit, which is not there for others to see until it is pushed.
    return to || isPushed ? [{ kind: "unchanged", key, to, step, why }] : [];
  });
}

/** Why nothing is being pushed, unless a question already says so. */
export function stoppedPosts(state: RunState): Post[] {
  const { id, ending, tip, followUps } = state;
  if (!ending || ending.state === "completed" || ending.state === "interrupted") return [];
  if (openQuestions(state).some(({ step }) => step === ending.step)) return [];
  const key = `stopped ${id} ${tip} ${followUps.length} ${ending.state} ${ending.step ?? ""}`;
  const isWaiting = ending.state === "input-required";
  return [{ kind: "stopped", key, isWaiting, why: ending.reason ?? "" }];
}
