// What an agent's plan mode writes: numbered "Step" headings or, failing those, numbered phases.
import type { DraftStep, MarkdownDialect } from "../draft.ts";
import { DONE_MARK, type HeadingTask, headingTasks, readHeadings } from "../heading-steps.ts";
import type { DocumentOutline } from "../markdown/outline.ts";
import { insertion } from "../source.ts";

export const claudeSteps = headedBy("step", "task");
export const claudePhases = headedBy("phase");

function headedBy(...words: string[]): MarkdownDialect {
  const tasksIn = (outline: DocumentOutline) => headingTasks(outline, words, { nested: false });
  return {
    name: "claude-plan",
    expectedForm:
      'write each as a heading, like "## Step 1: Add the parser" or "## Phase 1: Parsing"',
    recognises: (outline) => tasksIn(outline).length > 0,
    stepsIn: (outline) => tasksIn(outline).map((task) => task.heading),
    read: (outline, problems) =>
      readHeadings(outline, tasksIn(outline), problems, { amend: markInHeading }),
  };
}

function markInHeading(step: DraftStep, { heading }: HeadingTask): void {
  step.done ||= heading.content.search(DONE_MARK) >= 0;
  step.tick = (source) => {
    const { start, text } = source.line(heading.line);
    // Insert right after the heading's text, and so before any closing `#`.
    const words = heading.content.split("\n")[0]?.trim() ?? "";
    const at = text.indexOf(words);
    const end = at < 0 ? text.replace(/[ \t]#+[ \t]*$/, "").trimEnd().length : at + words.length;
    return [insertion(start + end, " (done)")];
  };
}
