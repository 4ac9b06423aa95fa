// Decides whether a code span is a directive such as `accept:`, a mistyped one, or ordinary code.

const NAMES = [
  "accept",
  "accept-once",
  "accept-file",
  "accept-hidden",
  "step-id",
  "step-after",
  "step-agent",
  "step-edits",
  "step-proof",
  "step-issue",
] as const;

export interface StepDirective {
  name: (typeof NAMES)[number];
  value: string;
  line: number;
}

type CodeSpanMeaning =
  | ({ kind: "directive" } & Omit<StepDirective, "line">)
  | { kind: "typo"; meant: string }
  | { kind: "prose" };

const NAME_AND_VALUE = /^([^:：]{1,20})([:：])(.*)$/s;
const MEDIA_TYPE =
  /^(?:\*\/\*|(?:application|audio|font|image|message|model|multipart|text|video)\/)/i;
const SCRIPT = /^\S+\.(?:sh|bash|py|rb|[cm]?[jt]s)(?:\s|$)/;

/** Matches a directive's name and colon. Used to find one that was written without backticks. */
export const BARE_DIRECTIVE = new RegExp(`(?<![\\w-])(?:${NAMES.join("|")}):`, "i");

/** Classifies a code span's content. `Accept: text/html` is an HTTP header, not a directive. */
export function readCodeSpan(code: string): CodeSpanMeaning {
  const [, written, colon, rest = ""] = NAME_AND_VALUE.exec(code) ?? [];
  if (written === undefined) return { kind: "prose" };
  const typed = written.trim().toLowerCase();
  const value = rest.trim();
  const name =
    NAMES.find((known) => known === typed) ?? NAMES.find((known) => isOneTypoFrom(typed, known));
  const isHeader = name === "accept" && MEDIA_TYPE.test(value) && !SCRIPT.test(value);
  if (name === undefined || isHeader) return { kind: "prose" };
  return name === typed && colon === ":"
    ? { kind: "directive", name, value }
    : { kind: "typo", meant: `${name}:` };
}

/** Whether `typed` is `meant` with one character added, dropped or changed, or two swapped. */
export function isOneTypoFrom(typed: string, meant: string): boolean {
  if (typed === meant || Math.abs(typed.length - meant.length) > 1) return false;
  let at = 0;
  while (typed[at] === meant[at]) at++;
  const restMatches = (skipTyped: number, skipMeant: number) =>
    typed.slice(at + skipTyped) === meant.slice(at + skipMeant);
  const swapped = typed[at] === meant[at + 1] && typed[at + 1] === meant[at] && restMatches(2, 2);
  return swapped || restMatches(1, 0) || restMatches(0, 1) || restMatches(1, 1);
}
