// Builds a landing's commit message from the user's template and the agent's words.
import { inert, isReservedTrailer } from "../text/inert.ts";
import { printable } from "../text/printable.ts";

export const PLACEHOLDERS = [
  "title",
  "id",
  "text",
  "group",
  "plan",
  "agent",
  "attempt",
  "message",
  "summary",
] as const;

/** `message` and `summary` are the agent's, and are empty if it gave none. */
export type MessageValues = Record<(typeof PLACEHOLDERS)[number], string>;

/** The longest line that commitlint's conventional preset accepts. */
export const MAX_LINE = 100;
const WRAP_AT = 72;

const TRAILER = /^[\w-]+: /;
/** The footers that an agent may write, since they vouch for nothing. */
const AGENTS_FOOTER = /^(BREAKING[ -]CHANGE|Refs?|See|Related|Issue|Ticket): /i;

export function commitMessage(template: string, values: MessageValues): string {
  const [subject, ...rest] = linesOf(values.message);
  const body = bodyOf(rest, MAX_LINE);
  const summary = bodyOf(linesOf(values.summary), WRAP_AT);
  const filled: Record<string, string> = { ...values, message: subject ?? values.title, summary };

  let message = "";
  for (const line of template.split("\n")) {
    // The odd parts are the names of placeholders. The template's own text is the user's intent.
    for (const [at, part] of line.split(/\{(\w+)\}/).entries())
      message += at % 2 === 0 ? part : inert(filled[part] ?? "", message.slice(-100));
    // The body follows the whole line, so that `{message} ({id})` keeps the id in the subject.
    message += body && line.includes("{message}") ? `\n\n${body}\n` : "\n";
  }

  const paragraphs = message.trim().split(/\n{2,}/);
  const unwrapped = (text: string) => text.replace(/\s+/g, " ");
  if (
    summary &&
    !template.includes("{summary}") &&
    !unwrapped(message).includes(unwrapped(summary))
  )
    paragraphs.splice(footerStart(paragraphs), 0, summary);
  // The paragraph above the summary may end in a keyword, and the summary begin with
  // an issue's number.
  const joined = paragraphs.reduce((text, next) =>
    next === summary ? `${text}\n\n${inert(next, `${text.slice(-100)} `)}` : `${text}\n\n${next}`,
  );
  return joined || inert(values.title);
}

/** Whether git would read every line of `paragraph` as a trailer. */
export function isTrailers(paragraph: string): boolean {
  return paragraph.split("\n").every((line) => TRAILER.test(line));
}

function footerStart(paragraphs: string[]): number {
  const isFooter = (text: string) => isTrailers(text) || AGENTS_FOOTER.test(text);
  return 1 + paragraphs.findLastIndex((text, at) => at === 0 || !isFooter(text));
}

/** An agent's text as lines, without the sign-offs and co-authors that agents add by habit. */
function linesOf(text: string): string[] {
  const lines = printable(text).split(/[\n\u2028\u2029]/);
  const kept = lines.filter((line) => !isReservedTrailer(line)).map((line) => line.trimEnd());
  const trimmed = kept.join("\n").trim();
  return trimmed ? trimmed.split("\n") : [];
}

/** Makes an agent's lines safe for a commit's body, and wraps those longer than `longest`. */
function bodyOf(lines: string[], longest: number): string {
  const wrapped = inert(lines.join("\n"))
    .split("\n")
    // Room is left for the mark that quotes a line, below.
    .flatMap((line) => (line.length > Math.min(longest, MAX_LINE - 2) ? wrap(line) : line));
  // Git looks for trailers only above a patch's divider or the scissors line.
  const text = inert(wrapped.join("\n")).replace(/^(?=---|\S -+ >8)/gm, "> ");
  const quoted = (line: string) => (AGENTS_FOOTER.test(line) ? line : `> ${line}`);
  return text
    .replace(/^\n+/, "")
    .split(/\n{2,}/)
    .map((each) => (isTrailers(each) ? each.split("\n").map(quoted).join("\n") : each))
    .join("\n\n");
}

/** Breaks a line between words. Only a word that no line could hold is itself broken. */
function wrap(line: string): string[] {
  const lead = line.match(/^ {0,8}(?:(?:[-*]|\d{1,3}\.) )?/)?.[0] ?? "";
  const indent = " ".repeat(lead.length);
  const room = MAX_LINE - 2 - lead.length;
  const word = new RegExp(
    `\\S{1,${room - 1}}(?:[^\\s\\ud800-\\udbff]|(?<![\\ud800-\\udbff]))`,
    "g",
  );
  const lines: string[] = [];
  for (const [piece] of line.slice(lead.length).matchAll(word)) {
    const last = lines.at(-1);
    // A line that begins with # is lost when somebody edits the message with git.
    const width = piece.startsWith("#") ? MAX_LINE - 2 : WRAP_AT;
    if (last === undefined) lines.push(lead + piece);
    else if (last.length + 1 + piece.length > width) lines.push(indent + piece);
    else lines[lines.length - 1] = `${last} ${piece}`;
  }
  return lines;
}
