import { BARE_DIRECTIVE } from "../directives.ts";
import type { Problems } from "../problems.ts";
import type { Line } from "./commonmark.ts";

const OPENING = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}(?=[^`]*$)|~{3,})/;
/** Each line of a fence is padded to its opening, so a deeper one could multiply the file's size. */
const DEEPEST = 40;

/**
 * `lines`, indented so that CommonMark ends each fence where its author did: at the next line that holds only a fence.
 * Agents often leave the code in a list item unindented, which would turn the rest of the file inside out.
 */
export function withFencesAligned(lines: Line[], problems?: Problems): Line[] {
  const aligned = [...lines];
  let inComment = false;
  for (let at = 0; at < lines.length; at++) {
    const text = lines[at]?.text ?? "";
    inComment ||= text.trimStart().startsWith("<!--");
    const [, before = "", fence] = (!inComment && OPENING.exec(text)) || [];
    inComment &&= !text.includes("-->");
    if (!fence || before.length > DEEPEST) continue;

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
