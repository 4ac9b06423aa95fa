// Doubts a step when the run with its code gutted shows that its tests call little of that code.

import type { Doubt } from "../../rules/verification.ts";
import { textAt } from "../../syntax/nodes.ts";
import { few } from "../../text/clip.ts";
import { applyEdits } from "../../text/edits.ts";
import { type ParsedChange, wordsIn } from "./files.ts";
import type { GuttedFunction } from "./gut.ts";

const MIN_UNRUN_LINES = 5;
const MIN_UNRUN_SHARE = 2 / 3;
/** Functions that a language or a framework calls without naming them. */
const CALLED_IMPLICITLY = /^(__\w+__|main|init|default|constructor|initialize|)$/;

/**
 * A missing mark alone does not show that a function is never run: its caller may be gutted too, or
 * a test may have failed before the call. So a function also counts as run if a test names it, or
 * any code does that may have run.
 */
export function doubtOfUnrunCode(
  files: ParsedChange[],
  functions: GuttedFunction[],
  marks: string[],
): Doubt[] {
  if (marks.length === 0) return []; // Perhaps no mark could be written.
  const oldNames = new Set(
    files.flatMap(({ before }) => before?.outline?.functions.map(({ name }) => name) ?? []),
  );
  const unrun = new Set(
    functions.filter(
      ({ mark, name }) =>
        !marks.includes(mark) && !oldNames.has(name) && !CALLED_IMPLICITLY.test(name),
    ),
  );
  const reached = files.flatMap((file) => codeThatMayRun(file, unrun));
  for (const code of reached) {
    const words = wordsIn(code);
    for (const each of [...unrun].filter(({ name }) => words.has(name.replace(/\W/g, "")))) {
      unrun.delete(each);
      reached.push(each.code);
    }
  }

  const size = (list: GuttedFunction[]) =>
    list.reduce((sum, { code }) => sum + code.split("\n").length, 0);
  const [first, ...others] = unrun;
  const lines = size([...unrun]);
  if (!first || lines < MIN_UNRUN_LINES || lines < MIN_UNRUN_SHARE * size(functions)) return [];
  const names = few(
    [first, ...others].map(({ name }) => `\`${name}\``),
    3,
  ).join(", ");
  const text = `This is new code that nothing runs: the step's tests never call ${names}, which is most of what it added.`;
  return [{ kind: "unrun", file: first.file, line: first.line, text }];
}

/**
 * The code that may have run: all of a test file, and a source file's inline tests and its
 * functions other than `unrun`.
 */
function codeThatMayRun({ path, role, after }: ParsedChange, unrun: Set<GuttedFunction>): string[] {
  if (!after?.outline) return [];
  if (role !== "source") return [after.text];
  const { functions, testOnly, declarations, calls } = after.outline;
  const blanks = [...unrun]
    .filter(({ file }) => file === path)
    .map(({ start, end }) => ({ start, end, text: " ".repeat(end - start) }));
  const text = applyEdits(after.text, blanks);
  const names = new Set(functions.map(({ name }) => name));
  // A table or a call at the top of the file can hand a function on. An export alone cannot.
  const values = declarations.filter(({ name }) => !names.has(name));
  const spans = [...functions.map(({ body }) => body), ...testOnly, ...values, ...calls];
  return [spans.map((span) => textAt(text, span)).join("\n")];
}
