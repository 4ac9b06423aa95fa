import { BARE_DIRECTIVE } from "../directives.ts";
import type { Problems } from "../problems.ts";
import type { NumberedLine } from "./commonmark.ts";

const OPENING = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}(?=[^`]*$)|~{3,})/;
/**
 * The deepest indentation at which a fence is realigned. Every line in the fence is padded to it,
 * so a deeper one could multiply the file's size.
 */
const MAX_INDENT = 40;

/**
 * Indents code so that CommonMark ends each fence where its author meant: at the next line that
 * holds only a fence. Agents often leave code unindented inside a list item, and CommonMark would
 * then read the rest of the file as code and the code as text.
 */
export function withFencesAligned(lines: NumberedLine[], problems?: Problems): NumberedLine[] {
  const aligned = [...lines];
  let inComment = false;
  for (let at = 0; at < lines.length; at++) {
    const text = lines[at]?.text ?? "";
    inComment ||= text.trimStart().startsWith("<!--");
    const [, before = "", fence] = (!inComment && OPENING.exec(text)) || [];
    inComment &&= !text.includes("-->");
    if (!fence || before.length > MAX_INDENT) continue;

    let end = at + 1;
    while (end < lines.length && !closes(lines[end]?.text.trim() ?? "", fence)) end++;
    if (end === lines.length) break;
    const indent = before.replace(/\S/g, " ");
    for (const { number, text: code } of lines.slice(at + 1, end + 1)) {
      if (++at === end) aligned[at] = { number, text: indent + fence };
      else if (!code.startsWith(indent)) {
        aligned[at] = { number, text: indent + code };
        if (BARE_DIRECTIVE.test(code))
          problems?.warn(number, "this is inside a code fence, so no directive here counts");
      }
    }
  }
  return aligned;
}

function closes(line: string, fence: string): boolean {
  return line.startsWith(fence) && /^(?:`+|~+)$/.test(line);
}
