// Tells a directive from ordinary code, and from a directive that was mistyped.

const NAMES = [
  "accept",
  "accept-once",
  "accept-file",
  "step-id",
  "step-after",
  "step-agent",
  "step-edits",
] as const;

export interface Directive {
  name: (typeof NAMES)[number];
  value: string;
  line: number;
}

type Reading =
  | ({ kind: "directive" } & Omit<Directive, "line">)
  | { kind: "slip"; meant: string }
  | { kind: "prose" };

const NAME_AND_VALUE = /^([^:：]{1,20})([:：])(.*)$/s;
const MEDIA_TYPE =
  /^(?:\*\/\*|(?:application|audio|font|image|message|model|multipart|text|video)\/)/i;
const SCRIPT = /^\S+\.(?:sh|bash|py|rb|[cm]?[jt]s)(?:\s|$)/;

/** A directive's name and colon, in text that is not a code span. */
export const BARE_DIRECTIVE = new RegExp(`(?<![\\w-])(?:${NAMES.join("|")}):`, "i");

/** What the content of a code span is. */
export function readCodeSpan(code: string): Reading {
  const [, written, colon, rest = ""] = NAME_AND_VALUE.exec(code) ?? [];
  if (written === undefined) return { kind: "prose" };
  const typed = written.trim().toLowerCase();
  const value = rest.trim();
  const name =
    NAMES.find((known) => known === typed) ?? NAMES.find((known) => isOneSlipFrom(typed, known));
  const isHeader = name === "accept" && MEDIA_TYPE.test(value) && !SCRIPT.test(value);
  if (name === undefined || isHeader) return { kind: "prose" };
  return name === typed && colon === ":"
    ? { kind: "directive", name, value }
    : { kind: "slip", meant: `${name}:` };
}

/** Whether one character was added, dropped or changed, or two neighbours swapped. */
export function isOneSlipFrom(typed: string, meant: string): boolean {
  if (typed === meant || Math.abs(typed.length - meant.length) > 1) return false;
  let at = 0;
  while (typed[at] === meant[at]) at++;
  const restMatches = (skipTyped: number, skipMeant: number) =>
    typed.slice(at + skipTyped) === meant.slice(at + skipMeant);
  const swapped = typed[at] === meant[at + 1] && typed[at + 1] === meant[at] && restMatches(2, 2);
  return swapped || restMatches(1, 0) || restMatches(0, 1) || restMatches(1, 1);
}
