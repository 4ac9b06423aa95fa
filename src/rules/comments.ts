// Turns a person's comments on a run's change into one follow-up step.
import { UserError } from "../errors.ts";
import { count, grouped, oneLine, short } from "../text/clip.ts";
import { digest } from "../text/hash.ts";
import { type FollowUpRequest, MAX_FOLLOW_UP_TEXT } from "./follow-ups.ts";

export interface LineComment {
  path: string;
  /** The commit whose change was on the screen. */
  commit: string;
  /** Null for a comment on the whole file. */
  line: number | null;
  /** `before` means that the line is one which the change removes. */
  side: "before" | "after";
  /** The line's text, by which an agent finds it after the file has changed. */
  code: string;
  text: string;
}

export interface Comments {
  /** Made by the sender, so that sending the same comments again adds no second step. */
  id: string;
  /** What is said of the change as a whole. */
  summary: string;
  comments: LineComment[];
}

/** The step starts at once: it concerns work that has landed, so a failed step must not hold it up. */
export function followUpFor({ id, summary, comments }: Comments): FollowUpRequest {
  const parts = [summary.trim(), ...comments.filter(({ text }) => text.trim()).map(commentText)];
  const said = parts.filter(Boolean);
  if (said.length === 0) throw new UserError("There is no comment to send; write one first.");
  const text = [
    "A person has read the work on this branch, and asks for the following. Deal with every comment.",
    ...said,
  ].join("\n\n");
  if (text.length > MAX_FOLLOW_UP_TEXT)
    throw new UserError(
      `With the lines that they quote, the comments have ${grouped(text.length)} characters, and the limit is ${grouped(MAX_FOLLOW_UP_TEXT)}; shorten or remove some.`,
    );
  const title = `Address ${count(said.length, "review comment")}`;
  return { origin: "comments", source: `comments:${digest(id, text)}`, title, text, atOnce: true };
}

function commentText({ path, commit, line, side, code, text }: LineComment): string {
  if (line === null) return `On ${path}:\n${text.trim()}`;
  const version = side === "after" ? "as it is in" : "a line that is no longer there in";
  return `On ${path}:${line} (${version} commit ${short(commit)}):\n> ${oneLine(code)}\n${text.trim()}`;
}
