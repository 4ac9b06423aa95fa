// Code that the rules could not read is doubted for that reason, since it could hold any shortcut.
import type { Doubt } from "../../rules/verification.ts";
import { count } from "../../text/clip.ts";
import { MAX_LINE_LENGTH } from "../tricks/matches.ts";
import { keptFiles } from "./code.ts";
import type { Code, Rule } from "./rule.ts";

/** What is left of a line of data once its literals are gone: a name, perhaps, and punctuation. */
const DATA = /^([\w\s.:$]{0,100}=|[\w\s]{0,100}:)?[\s,;:+()[\]{}-]*$/;

export const unreadFile = (file: string): Doubt => ({
  kind: "unread",
  file,
  line: 1,
  text: "This file is too large or too deeply nested to parse, or is not text, so it was not read for doubts.",
});

/** Long lines are not searched, since some patterns would take minutes on them. */
export const longLines: Rule = ({ files }) =>
  keptFiles(files).flatMap(({ path, after, addedLines }) => {
    const long = after.text
      .split("\n")
      .flatMap((text, at) => (text.length > MAX_LINE_LENGTH && addedLines.has(at + 1) ? at : []));
    const lines = long.length > 0 ? withoutLiterals(after).split("\n") : [];
    const text = `This line has over ${count(MAX_LINE_LENGTH, "character")}, so it was not fully read for doubts; split it.`;
    return long
      .filter((at) => !DATA.test(lines[at] ?? ""))
      .map((at): Doubt => ({ kind: "unread", file: path, line: at + 1, text }));
  });

/** The text with only the line breaks left of its literals. A string that holds code stays. */
function withoutLiterals({ text, literals }: Code): string {
  let rest = "";
  let at = 0;
  for (const { start, end } of literals.toSorted((a, b) => a.start - b.start)) {
    const literal = text.slice(start, end);
    if (start < at || /^[a-z]?f[a-z]?["']|[$#]\{/i.test(literal)) continue;
    rest += text.slice(at, start) + literal.replace(/[^\n]+/g, "");
    at = end;
  }
  return rest + text.slice(at);
}
