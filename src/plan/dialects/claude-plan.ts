// What an agent's plan mode writes: numbered "Step" headings or, failing those, numbered phases.
import type { MarkdownDialect } from "../draft.ts";
import { headingTasks, readMarkedHeadings } from "../heading-steps.ts";
import type { DocumentOutline } from "../markdown/outline.ts";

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
    read: (outline, problems) => readMarkedHeadings(outline, tasksIn(outline), problems),
  };
}
