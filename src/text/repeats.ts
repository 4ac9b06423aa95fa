// Removes the passages that a text repeats. Test runners print one function or stack for each test
// that fails, and often again as a quoted string.
import { count, oneLine } from "./clip.ts";

/** A shorter passage is easier to read again than to look up. */
const MIN_REPEAT_CHARS = 200;

interface Line {
  start: number;
  end: number;
  /** The line without the indentation and quoting that differ from one printing to the next. */
  content: string;
}

/** `text`, with each long passage that it has already given replaced by a line that says so. */
export function withoutRepeats(text: string): string {
  const lines = linesOf(text);
  const firstSeen = new Map<string, number>();
  let result = "";
  let copiedTo = 0;
  for (const [at, line] of lines.entries()) {
    if (line.start < copiedTo) continue;
    const earlier = firstSeen.get(line.content);
    if (earlier === undefined) {
      firstSeen.set(line.content, at);
      continue;
    }
    const repeat = repeatAt(lines, at, earlier);
    if (repeat.reduce((sum, { content }) => sum + content.length, 0) < MIN_REPEAT_CHARS) continue;
    const marker = `[… ${count(repeat.length, "line")} as above, from: ${oneLine(line.content, 40)}]`;
    result += text.slice(copiedTo, line.start) + marker;
    copiedTo = (repeat.at(-1) ?? line).end;
  }
  return result + text.slice(copiedTo);
}

/** The lines from `at` on that match those from `earlier` on. */
function repeatAt(lines: Line[], at: number, earlier: number): Line[] {
  let length = 0;
  while (lines[at + length] && lines[at + length]?.content === lines[earlier + length]?.content)
    length++;
  return lines.slice(at, at + length);
}

/** The lines that are not blank. A `\n` in a quoted string ends a line too. */
function linesOf(text: string): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const piece of text.split(/(\n|\\n)/)) {
    const end = start + piece.length;
    const unquoted = piece.trim().replace(/^(\\n$|['"`]( \+$)?)/, "");
    const content = unquoted.replaceAll("\\", "").trim();
    if (content) lines.push({ start, end, content });
    start = end;
  }
  return lines;
}
