// Superpowers' plans: "Task N" headings over bold steps, with commands to run and what to expect of
// them.
import type { StepDirective } from "../directives.ts";
import type { MarkdownDialect } from "../draft.ts";
import { type HeadingTask, headingTasks, readHeadings } from "../heading-steps.ts";
import { leavesOf } from "../markdown/document.ts";
import type { DocumentOutline } from "../markdown/outline.ts";
import { codeIn, spansOf } from "../markdown/spans.ts";

const BOLD_STEP = /(?:\*\*|__)step\s+\d/i;
const RUN = /^\s*(?:\[.\]\s+)?[*_]{0,2}run[*_]{0,2}:[*_]{0,2}/i;
const EXPECTED = /\bexpected[*_]{0,2}:[*_]{0,2}/i;
const NO_FAILURE = /\b(?:no|0|zero|without) (?:[\w-]+ ){0,2}(?:errors?|fail\w*)/gi;
const FAILURE =
  /\b(?:fail|non-?zero|not found|not defined|no such|exits? (?:\w+ ){0,2}[1-9])|errors?\b/i;
const NOTHING_FOUND = /\b(?:no|0|zero|nothing|none|empty)\b/i;

const tasksIn = (outline: DocumentOutline) => headingTasks(outline, ["task"], { nested: true });

export const superpowers: MarkdownDialect = {
  name: "superpowers",
  expectedForm: 'write each as a heading, like "### Task 1: Add the parser"',
  recognises: (outline) =>
    tasksIn(outline).some(({ body }) =>
      leavesOf(body).some(({ type, content }) => type !== "code_block" && BOLD_STEP.test(content)),
    ),
  stepsIn: (outline) => tasksIn(outline).map((task) => task.heading),
  read: (outline, problems) =>
    readHeadings(outline, tasksIn(outline), problems, { implied: lastRun }),
};

/**
 * Turns a task's last "Run:" command into an `accept-once` check. Earlier commands expect the task
 * to be half done, and later tasks may outdate even the last one.
 */
function lastRun({ body }: HeadingTask): StepDirective[] {
  const lines = leavesOf(body).flatMap(({ type, content, line }) =>
    type === "code_block"
      ? { text: content.trim(), line, isCode: true }
      : content
          .trimEnd()
          .split("\n")
          .map((text, offset) => ({ text, line: line + offset, isCode: false })),
  );
  const at = lines.findLastIndex(({ text, isCode }) => !isCode && RUN.test(text));
  const [run, ...rest] = at < 0 ? [] : lines.slice(at, at + 5);
  if (!run) return [];
  const [written = ""] = run.text.replace(RUN, "").split(EXPECTED);
  const command = written.trim() === "" && rest[0]?.isCode ? rest[0].text : soleCodeIn(written);
  const [, outcome] = [run, ...rest]
    .map(({ text }) => text)
    .join("\n")
    .split(EXPECTED);
  if (
    !command ||
    command.includes("\n") ||
    !expectsSuccess(command, outcome?.trim().split("\n")[0])
  )
    return [];
  return [{ name: "accept-once", value: command, line: run.line }];
}

function soleCodeIn(text: string): string | undefined {
  const [first, ...others] = spansOf(text.trim());
  return first?.kind === "code" && others.every(({ kind }) => kind !== "code")
    ? codeIn(first)
    : undefined;
}

function expectsSuccess(command: string, outcome: string | undefined): boolean {
  if (!outcome) return false;
  if (/^\W*pass/i.test(outcome)) return true;
  // A search that finds nothing exits 1.
  if (/\b(?:grep|rg)\b/.test(command) && NOTHING_FOUND.test(outcome)) return false;
  return !FAILURE.test(outcome.replace(NO_FAILURE, ""));
}
