// The checklists that Ralph loops work through: each top-level checkbox is a step, run in order.
import { readBoxes } from "../box-steps.ts";
import type { MarkdownDialect } from "../draft.ts";
import { type DocumentOutline, enclosing, nameOf } from "../markdown/outline.ts";

/** Headings whose checkboxes are notes or criteria, and not steps. */
const NON_STEP_HEADINGS = new Set([
  "notes",
  "example",
  "examples",
  "success criteria",
  "acceptance criteria",
  "definition of done",
  "validation commands",
  "verification",
  "dependencies",
  "post-completion",
  "out of scope",
]);

export const ralphChecklist: MarkdownDialect = {
  name: "ralph-checklist",
  expectedForm: 'write each as an unindented box, like "- [ ] Add the parser"',
  recognises: (outline) => tasksIn(outline).length > 0,
  stepsIn: (outline) => tasksIn(outline).map(({ box }) => box.item),
  read: (outline, problems) => readBoxes(outline, tasksIn(outline), problems),
};

function tasksIn(outline: DocumentOutline) {
  const excluded = enclosing(outline, (heading) => NON_STEP_HEADINGS.has(nameOf(heading)));
  return outline.boxes
    .filter((box) => box.outermost && excluded[box.section] === undefined)
    .map((box) => ({ box }));
}
