// Splits TOML and Gradle files into logical lines. The parser has no grammar for either.
import { blank } from "../text.ts";

// Every pattern also matches when its closing mark is missing, so that no text is scanned twice.
const COMMENTS = { toml: /#.*/, gradle: /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/ };
const STRING =
  /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|"(?:[^"\\\n]|\\[\s\S])*"?|'(?:[^'\\\n]|\\[\s\S])*'?/;

/**
 * `code` is the text with its comments blanked. `endOf` gives the end of the logical line that
 * starts at an offset: brackets and strings may carry it over line breaks.
 */
export function logicalLines(text: string, syntax: keyof typeof COMMENTS) {
  const pattern = new RegExp(`(${COMMENTS[syntax].source})|${STRING.source}`, "g");
  const code = text.replace(pattern, (token, comment) => (comment ? blank(token) : token));
  const bare = text.replace(pattern, (token, comment) =>
    comment ? blank(token) : " ".repeat(token.length),
  );
  const closings = new Map<number, number>();
  const open: number[] = [];
  for (const { 0: bracket, index } of bare.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) open.push(index);
    else closings.set(open.pop() ?? -1, index);
  }
  const endOf = (start: number) => {
    let end = start;
    while (end < bare.length && bare[end] !== "\n") end = (closings.get(end) ?? end) + 1;
    return end;
  };
  return { code, endOf };
}
