import type { Problems } from "../problems.ts";
import type { MarkdownBlock } from "./commonmark.ts";
import { leavesOf, type MarkdownDocument } from "./document.ts";

/** Matches a word processor's bullet, or a list marker without a plain space after it. */
const NEARLY_AN_ITEM =
  /^(?:[•◦‣]|(?:[-*+]|\d{1,4}[.)])(?:[\u00a0\u3000]|\[[ xX]\])|(?:-|\d{1,4}[.)])\p{Lu}\p{Ll}{2})/u;
const NEARLY_A_HEADING = /^#{1,6}[\u00a0\u3000]/;
const BOXED_ITEM = /^\s*(?:[-*+]|\d{1,9}[.)])[ \t]+\[[ xX~-]\]/;
const ITEM = /^ {0,3}(?:[-*+]|\d{1,9}[.)])[ \t]/;

/** Warns where CommonMark sees text and the author most likely meant steps. */
export function warnOfPitfalls(document: MarkdownDocument, problems: Problems): void {
  for (const leaf of leavesOf(document.blocks)) {
    const warnAt = (pattern: RegExp, cause: string) => {
      const offset = leaf.content.split("\n").findIndex((line) => pattern.test(line));
      if (offset >= 0)
        problems.warn(document.lines[leaf.start + offset]?.number ?? leaf.line, cause);
    };
    if (leaf.type === "paragraph") {
      warnAt(
        NEARLY_AN_ITEM,
        'this line is not a list item; start it with "- " or "1. " to make it one',
      );
      warnAt(NEARLY_A_HEADING, "this line is not a heading; put a plain space after its `#`");
      warnAt(
        BOXED_ITEM,
        "this box is part of the text above it; indent it less, or put an empty line before it",
      );
    } else if (leaf.type === "code_block" && leaf.info === null) {
      warnAt(
        BOXED_ITEM,
        "this box is indented as a code block, so it does not count; indent it less",
      );
    } else if (leaf.type === "html_block") {
      warnAt(
        ITEM,
        "this line is part of the HTML above it, not a list item; put an empty line before it",
      );
    } else if (isUnclosedFence(leaf)) {
      problems.warn(leaf.line, "this code fence is never closed, so what follows it is code");
    }
  }
}

/** Whether a code fence is never closed. A closed one has two more lines than its content. */
function isUnclosedFence({ info, content, start, end }: MarkdownBlock): boolean {
  return info !== null && end - start === content.split("\n").length;
}
