// Finds the dependencies that an issue's text states, as in "Depends on #3 and #4".
import { spansOf } from "../../plan/markdown/spans.ts";

/** An issue. `repository` is `owner/name`, or null for the repository of the text itself. */
export interface IssueReference {
  repository: string | null;
  number: number;
}

/** The phrase must start a line or a sentence, so that "no longer depends on #3" does not count. */
const PHRASE = /(?:^|[.!?] )(?:(?:this(?: issue)?|it) (?:is )?)?(?:depends on|blocked by)\b/gim;
const NAME = /[\w.-]{1,100}\/[\w.-]{1,100}/.source;
const SEPARATORS = /(?:[\s,:&]|and\b|issues?\b){0,40}/.source;
const ADDRESS = `https?://\\S{1,200}?/(${NAME})/(?:issues|pulls?)/`;
const NEXT_REFERENCE = new RegExp(
  `${SEPARATORS}(?:${ADDRESS}|(${NAME})?#)([1-9]\\d{0,8})\\b(?: \\([^()\\n]{0,200}\\))?`,
  "giy",
);

export function statedDependencies(body: string): IssueReference[] {
  const text = proseOf(body);
  return [...text.matchAll(PHRASE)].flatMap(({ 0: phrase, index }) =>
    [...text.slice(index + phrase.length).matchAll(NEXT_REFERENCE)].map(
      ([, inAddress, named, number]) => ({
        repository: inAddress ?? named ?? null,
        number: Number(number),
      }),
    ),
  );
}

const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})/;
/** A line's indentation, and the marks of a heading, a list item and a checkbox. */
const LINE_MARKS = /^[ \t]*(?:#{1,6} +|(?:[-*+]|\d{1,9}[.)]) +(?:\[[ x]\] +)?)?/gim;

/** The author's own words, without marks: no code, and no comments from an issue template. */
function proseOf(markdown: string): string {
  let fence: string | undefined;
  const lines = markdown.split(/\r\n?|\n/).filter((line) => {
    const wasFenced = fence !== undefined;
    if (!fence) fence = FENCE.exec(line)?.[1];
    else if (line.trim().startsWith(fence)) fence = undefined;
    return !wasFenced && !fence && !line.trimStart().startsWith(">");
  });
  return [...spansOf(lines.join("\n"))]
    .map(({ kind, source }) => (kind === "text" ? source : kind === "code" ? "…" : ""))
    .join("")
    .replace(LINE_MARKS, "")
    .replace(/\*|\[|\](?:\([^()\s]{0,300}\))?/g, "");
}
