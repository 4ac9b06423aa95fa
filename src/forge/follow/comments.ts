// Tells apart proctor's own posts, comments that ask for something, and comments that do not.
import { digest } from "../../text/hash.ts";
import type { Comment, Login } from "../forge.ts";

const MARKER = /^<!-- proctor's post (\w+) -->/;
const BOT = /(?:\[bot\]|[-_]bot|^(?:gitea|forgejo)-actions)$/i;
/** A line such as `/retest`, which is meant for another program. */
const SLASH_COMMAND = /^\/[a-z][\w-]*(?: [\w@-]+)?$/i;
/** A comment made only of these words is praise, thanks or agreement. */
const COURTESIES = new Set(
  `a ack addressed addressing agree agreed all amazing and appreciate appreciated approve approved approving awesome
  brilliant catch change changes cheers cool doing done everything excellent fine fix fixed fixing for good
  got great i indeed is it it's job lgtm look looking looks lot lovely makes many me merge merging
  much neat nice nicely now ok okay perfect proctor quick ready really resolved sense sgtm ship so
  sounds that that's the this thank thanks thx to turnaround ty update very well work works wow yep
  yes you`.split(/\s+/),
);
/** These ask for something, unless the comment also has a word of `PRAISE`. */
const VERBS = /\b(?:fix|change|update|work)\b/;
const PRAISE = /\b(?:thanks?|thx|ty|cheers|appreciated?|nice|good|great|excellent|amazing)\b/;
const IMPERATIVE = /(?:^|[.,;!]|\band|\bnow)\s*(?:fix|change|update)\b/;

/** Begins each of proctor's posts. It shows after a crash that the post was made. */
export const markerFor = (key: string) => `<!-- proctor's post ${digest(key)} -->`;

/**
 * The marker of a post of proctor's own, or null. Anyone can copy a marker, so it counts only at
 * the very start of a post by a user whom proctor has acted as.
 */
export function markerOf({ author, body }: Comment, logins: Set<string>): string | null {
  return (author && logins.has(author.toLowerCase()) && body.match(MARKER)?.[0]) || null;
}

export const isBot = (login: Login) => login !== null && BOT.test(login);

/** A comment's own words: without what it quotes, and without what the forge does not display. */
export function ownWords({ body }: Comment): string {
  return visibleText(body)
    .replace(/^ {0,3}>.*$/gm, "")
    .trim();
}

/** Drops HTML comments. A person who quotes a stranger cannot see those, so never vouched for them. */
export function visibleText(body: string): string {
  return body
    .replaceAll("\r\n", "\n")
    .replace(/(`+)[^`]*\1|<!--[\s\S]*?(?:-->|$)/g, (found, code) => (code ? found : ""))
    .trim();
}

/** Whether a comment may ask for a change. In doubt it does, since an agent can still decline. */
export function asksForSomething(comment: Comment): boolean {
  if (comment.kind === "line" && comment.thread.isResolved) return false;
  if (comment.kind === "review" && ["approved", "dismissed"].includes(comment.verdict))
    return false;
  const text = ownWords(comment).toLowerCase().replaceAll("’", "'");
  if (SLASH_COMMAND.test(text)) return false;
  const words = text.replace(/@[\w-]+|:[\w+-]+:|\+1\b/g, "").match(/[\p{L}\p{N}']+/gu) ?? [];
  if (words.length === 0) return false;
  if (text.includes("?") || !words.every((word) => COURTESIES.has(word))) return true;
  return IMPERATIVE.test(text) || (VERBS.test(text) && !PRAISE.test(text));
}

export const threadOf = (comment: Comment) => (comment.kind === "line" ? comment.thread.id : null);
export const sourceOf = (comment: Comment) => `comment ${comment.id}`;
