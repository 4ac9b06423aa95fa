// Decides what `proctor follow` does next. It is a pure function of the stored run and of what the
// forge shows, so a process that starts after a kill decides just as the dead one would have.
import type { Question } from "../../rules/facts.ts";
import { type RunState, recordOf } from "../../rules/state.ts";
import { isSettled, stepsIn } from "../../rules/step-state.ts";
import type { CiCheck, Comment } from "../forge.ts";
import { asksForSomething, markerFor, markerOf, ownWords, sourceOf, threadOf } from "./comments.ts";
import {
  openQuestions,
  outcomePosts,
  type Post,
  questionPosts,
  replyKey,
  stoppedPosts,
} from "./posts.ts";
import type { Snapshot } from "./snapshot.ts";

export type Move =
  | { do: "end" }
  | { do: "answer"; step: string; question: Question; comment: Comment }
  /** Skip these follow-ups, so that one failure does not hold back the others' work. */
  | { do: "give-up"; steps: string[] }
  | { do: "run" }
  | { do: "merge"; from: "branch" | "base" }
  | { do: "publish"; key: string }
  | { do: "post"; posts: Post[] }
  | { do: "add-steps"; checks: CiCheck[]; comments: Comment[] }
  /** `needsPerson` says what only a person can get past, if anything. */
  | { do: "wait"; needsPerson?: "rounds" | "rewritten" };

interface Circumstances {
  maxRounds: number;
  /** Another process is supervising the run. */
  isLive: boolean;
  /** This process has already run the plan once. */
  hasRun: boolean;
  /** The run's branch is not where the run left it. */
  hasBranchMoved: boolean;
}

export const sourceOfCheck = ({ commit, name }: CiCheck) => `ci ${commit} ${name}`;

export function nextMove(state: RunState, seen: Snapshot, now: Circumstances): Move {
  if (seen.pull.state !== "open") return { do: "end" };
  const { handled, logins } = state.pull;
  const markers = new Set(seen.comments.map((comment) => markerOf(comment, logins)));
  const isDone = (key: string) => handled.has(key) || markers.has(markerFor(key));
  const post = (all: Post[]): Move | null => {
    const posts = all.filter(({ key }) => !isDone(key));
    return posts.length > 0 ? { do: "post", posts } : null;
  };
  // A reply with no fact behind it was posted by an earlier run of the plan.
  const unread = seen.comments.filter(
    (comment) =>
      !markerOf(comment, logins) &&
      !handled.has(sourceOf(comment)) &&
      !isDone(replyKey(sourceOf(comment))),
  );

  const talk = answerIn(state, seen.comments, unread) ?? post(questionPosts(state));
  if (talk) return talk;
  if (now.isLive) return { do: "wait" };

  const failed = failedFollowUps(state);
  if (failed.length > 0) return { do: "give-up", steps: failed };
  if (seen.byOthers === "rewritten") {
    const notice: Post = { kind: "rewritten", key: `rewritten ${seen.head}`, branch: state.branch };
    return post([notice]) ?? { do: "wait", needsPerson: "rewritten" };
  }
  if (hasWorkToRun(state, now)) return { do: "run" };
  if (seen.byOthers === "added") return { do: "merge", from: "branch" };

  const isComplete = state.ending?.state === "completed";
  const key = `published ${state.tip} ${state.epoch}`;
  if (isComplete && (seen.head !== state.tip || !handled.has(key))) return { do: "publish", key };
  const replies = post([...outcomePosts(state, isComplete), ...stoppedPosts(state)]);
  if (replies) return replies;

  // CI's verdict on an unfinished plan, or on a commit that is about to be replaced, means little.
  const checks = seen.checks.filter(
    (check) => isComplete && check.state === "failed" && !handled.has(sourceOfCheck(check)),
  );
  const comments = unread.filter(asksForSomething);
  const mustMerge = isComplete && seen.hasConflict;
  if (!mustMerge && checks.length + comments.length === 0) return { do: "wait" };

  const rounds = state.pull.rounds + state.followUps.filter(isMergeStep).length;
  if (rounds >= now.maxRounds) {
    const notice: Post = { kind: "capped", key: `capped ${state.id} ${rounds}`, rounds };
    return post([notice]) ?? { do: "wait", needsPerson: "rounds" };
  }
  return mustMerge ? { do: "merge", from: "base" } : { do: "add-steps", checks, comments };
}

const isMergeStep = ({ origin }: { origin: string }) => origin === "merge";

/**
 * The first comment that answers an open question. It comes after the question, and either names
 * the step, or is in a place where no other question is open.
 */
function answerIn(state: RunState, comments: Comment[], unread: Comment[]): Move | null {
  const asked = openQuestions(state).flatMap((open) => {
    const marker = markerFor(open.key);
    const at = comments.findIndex((one) => markerOf(one, state.pull.logins) === marker);
    const posted = comments[at];
    return posted ? [{ ...open, at, thread: threadOf(posted) }] : [];
  });
  if (asked.length === 0) return null;
  for (const comment of unread) {
    const text = ownWords(comment);
    if (!text || (comment.kind === "review" && comment.verdict === "approved")) continue;
    const earlier = asked.filter(({ at }) => at < comments.indexOf(comment));
    const named = earlier.find(({ step }) => text.replaceAll("`", "").startsWith(`${step}:`));
    const here = earlier.filter(({ thread }) => thread === threadOf(comment));
    const open = named ?? (here.length === 1 ? here[0] : undefined);
    if (open) return { do: "answer", step: open.step, question: open.question, comment };
  }
  return null;
}

/** A step that has landed anything cannot be skipped, since its work is on the branch. */
function failedFollowUps(state: RunState): string[] {
  return state.followUps.flatMap(({ id, source }) => {
    const { outcome, landing } = recordOf(state, id);
    const isOver =
      outcome?.state === "failed" || (outcome?.state === "canceled" && !state.canceled);
    return isOver && !landing && state.pull.replyTo.has(source) ? [id] : [];
  });
}

function hasWorkToRun(state: RunState, { hasRun, hasBranchMoved }: Circumstances): boolean {
  if (!state.ending || hasBranchMoved) return true;
  if (hasRun || state.ending.state === "completed") return false;
  // A new process tries once more, as a cap may have been raised. A start gives failed steps new
  // attempts, though, and a `follow` that is run on a schedule must not spend those again and again.
  if (stepsIn(state, "failed").length > 0) return false;
  const unsettled = state.plan.steps.filter((step) => !isSettled(state, step));
  return state.ending.state !== "input-required" || unsettled.length > openQuestions(state).length;
}
