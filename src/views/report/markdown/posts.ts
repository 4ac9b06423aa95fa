// The wording of what `proctor follow` posts on a pull request.
import type { Post } from "../../../forge/follow/posts.ts";
import type { FollowUp } from "../../../rules/facts.ts";
import { count } from "../../../text/clip.ts";
import { httpUrl } from "../../../text/url.ts";
import { codeBlock, codeSpan } from "./escape.ts";

const MAX_QUOTED = 4000;

/** `inThread` says that the post appears below the comment that it answers. */
export function postText(post: Post, inThread: boolean): string {
  const url = httpUrl(post.to?.url ?? "");
  const reference = url && !inThread ? [`In reply to <${url.href}>.`] : [];
  return [...reference, ...paragraphsOf(post)].join("\n\n");
}

function paragraphsOf(post: Post): string[] {
  switch (post.kind) {
    case "changed":
      return [
        `Proctor verified and pushed ${post.commit} for ${nameOf(post.step)}.`,
        ...quoting("The agent says:", post.summary),
      ];
    case "unchanged":
      return [
        `Nothing was changed for ${nameOf(post.step)}.`,
        ...quoting("The agent says:", post.why),
      ];
    case "failed":
      return [
        `Proctor did not complete ${nameOf(post.step)}, and pushed nothing for it. A new comment starts a new step.`,
        ...quoting("The reason:", post.why),
      ];
    case "question":
      return [
        ...quoting(`The agent of step ${codeSpan(post.step)} asks:`, post.text),
        `Anyone who may push can answer with a comment here. If several questions are open, begin it with ${codeSpan(`${post.step}:`)}.`,
      ];
    case "stopped":
      return [
        `The run ${post.isWaiting ? "waits for a person" : "has stopped"}, and nothing more is pushed until it completes. \`proctor status\`, where it runs, says how to go on.`,
        ...quoting("The reason:", post.why),
      ];
    case "capped":
      return [
        `Proctor has used ${count(post.rounds, "round")} of follow-ups, and starts no more work here. Raise \`follow-rounds\` to go on.`,
      ];
    case "rewritten":
      return [
        `${codeSpan(post.branch)} no longer has commits that proctor pushed, so proctor pushes nothing to it. To go on, move the branch to this version where proctor runs.`,
      ];
  }
}

const nameOf = ({ id, title }: FollowUp) => `step ${codeSpan(id)} (${codeSpan(title)})`;

const quoting = (lead: string, text: string) =>
  text.trim() ? [lead, codeBlock(text, MAX_QUOTED)] : [];
