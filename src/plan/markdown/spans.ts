export interface InlineSpan {
  kind: "text" | "code" | "comment";
  /** The span's exact source. Joining all the spans of a text gives that text back. */
  source: string;
}

/** Splits a paragraph at its code spans and HTML comments, by CommonMark's rules, in one pass. */
export function* spansOf(text: string): Generator<InlineSpan> {
  const closingBackticks = backtickFinder(text);
  const lastCommentEnd = text.lastIndexOf("-->");
  const opener = /\\[\\`<]|`+|<!--/g;
  let from = 0;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const { 0: mark, index } = match;
    let end: number | undefined;
    if (mark.startsWith("`")) end = closingBackticks(mark.length, opener.lastIndex);
    else if (mark === "<!--" && lastCommentEnd >= index + 2)
      end = text.indexOf("-->", index + 2) + 3;
    if (end === undefined) continue;
    if (index > from) yield { kind: "text", source: text.slice(from, index) };
    yield { kind: mark === "<!--" ? "comment" : "code", source: text.slice(index, end) };
    from = opener.lastIndex = end;
  }
  if (from < text.length) yield { kind: "text", source: text.slice(from) };
}

/**
 * Finds where the next run of exactly `length` backticks ends. Calls must move forward through the
 * text.
 */
function backtickFinder(text: string): (length: number, from: number) => number | undefined {
  const lastRun = new Map<number, number>();
  for (const { 0: run, index } of text.matchAll(/`+/g)) lastRun.set(run.length, index);
  const runs = /`+/g;
  return (length, from) => {
    if ((lastRun.get(length) ?? -1) < from) return undefined;
    runs.lastIndex = from;
    for (let run = runs.exec(text); run; run = runs.exec(text))
      if (run[0].length === length) return runs.lastIndex;
    return undefined;
  };
}

/** What a code span holds, on one line. */
export function codeIn({ source }: InlineSpan): string {
  const ticks = source.search(/[^`]/);
  return source.slice(ticks, -ticks).replaceAll("\n", " ").trim();
}
