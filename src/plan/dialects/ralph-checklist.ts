// The checklists that Ralph loops work through: each outermost box, one at a time.
import { readBoxes } from "../box-steps.ts";
import type { MarkdownDialect } from "../draft.ts";
import { enclosing, nameOf, type Outline } from "../markdown/outline.ts";

const NOT_WORK = new Set([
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

function tasksIn(outline: Outline) {
  const aside = enclosing(outline, (heading) => NOT_WORK.has(nameOf(heading)));
  return outline.boxes
    .filter((box) => box.outermost && aside[box.section] === undefined)
    .map((box) => ({ box }));
}
