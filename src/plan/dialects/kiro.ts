// Kiro's tasks.md: numbered checkboxes, of which only those without subtasks are steps.
import { readBoxes } from "../box-steps.ts";
import type { MarkdownDialect } from "../draft.ts";
import type { Box, DocumentOutline } from "../markdown/outline.ts";

const NUMBER = /^[*_]{0,2}(?:(\d+(?:\.\d+){1,8}[a-z]?)\.?|(\d+)\\?\.)[\s*_:]/;

export const kiro: MarkdownDialect = {
  name: "kiro",
  expectedForm: 'write each as a numbered box, like "- [ ] 1. Add the parser"',
  recognises: ({ boxes }) => boxes.some(({ text }) => /^\d+\\?\.\s/.test(text)),
  stepsIn: (outline) => treeOf(outline).leaves.map(({ box }) => box.item),

  read(outline, problems) {
    const { leaves, parents } = treeOf(outline);
    const tasks = leaves.map(({ box, label }) => {
      const siblings = `${box.section} ${parents.get(box)?.item.line}`;
      return { box, label, batch: /\(P\)/i.test(box.text) ? siblings : undefined };
    });
    return readBoxes(outline, tasks, problems, parents);
  },
};

/** Builds the task tree from the numbers (2.1 is a subtask of 2), ignoring indentation. */
function treeOf({ boxes }: DocumentOutline) {
  const numbered = boxes.flatMap((box) => {
    const [, dotted, label = dotted] = NUMBER.exec(box.text) ?? [];
    return label ? { box, label } : [];
  });
  const hasSubtasks = new Set(numbered.flatMap(({ label }) => ancestorsOf(label)));
  const latest = new Map<string, Box>();
  const parents = new Map<Box, Box | undefined>();
  for (const { box, label } of numbered) {
    parents.set(box, ancestorsOf(label).flatMap((number) => latest.get(number) ?? [])[0]);
    latest.set(label, box);
  }
  return { leaves: numbered.filter(({ label }) => !hasSubtasks.has(label)), parents };
}

/** The numbers of a task's ancestors, nearest first: `2.1` and `2` for `2.1.3`. */
function ancestorsOf(label: string): string[] {
  return [...label.matchAll(/\./g)].map(({ index }) => label.slice(0, index)).reverse();
}
