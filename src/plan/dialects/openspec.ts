// OpenSpec's tasks.md: every checkbox is a step, however deeply it is nested.
import { readBoxes } from "../box-steps.ts";
import type { MarkdownDialect } from "../draft.ts";

const NUMBER = /^\d+(?:\.\d+)+/;

export const openspec: MarkdownDialect = {
  name: "openspec",
  expectedForm: 'write each as a box, like "- [ ] 1.1 Add the parser"',
  recognises: ({ boxes }) => boxes.some(({ text }) => NUMBER.test(text)),
  stepsIn: ({ boxes }) => boxes.map((box) => box.item),

  read(outline, problems) {
    const tasks = outline.boxes.map((box) => ({ box, label: NUMBER.exec(box.text)?.[0] }));
    return readBoxes(
      outline,
      tasks,
      problems,
      new Map(outline.boxes.map((box) => [box, box.enclosingBox])),
    );
  },
};
