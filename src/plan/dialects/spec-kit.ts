// Spec Kit's tasks.md: checkboxes with ids such as T012, in phases.
import { readBoxes } from "../box-steps.ts";
import type { MarkdownDialect } from "../draft.ts";
import { type DocumentOutline, enclosing, nameOf } from "../markdown/outline.ts";

const ID = String.raw`T\d{3,}[a-z\d]*(?:\.\d+)?`;
const OPENING_ID = new RegExp(`^[*_]{0,2}(${ID})`, "i");
const ID_OR_RANGE = String.raw`(${ID})(?:\s?(?:[-–—]|\.\.|to|through)\s?(${ID}))?`;
const DEPENDS_ON = new RegExp(
  String.raw`\bdepends\s+on:?\s+(?:${ID_OR_RANGE}(?:[\s,&+/]|and\b)*)+`,
  "gi",
);
/**
 * The widest dependency range that is expanded. With a wider one, the task waits for the range's
 * ends and for every task before itself.
 */
const WIDEST_RANGE = 100;

export const specKit: MarkdownDialect = {
  name: "spec-kit",
  expectedForm: 'write each as a box with an id, like "- [ ] T001 Add the parser"',
  recognises: (outline) => tasksIn(outline).length > 0,
  stepsIn: (outline) => tasksIn(outline).map(({ box }) => box.item),

  read(outline, problems) {
    const found = tasksIn(outline);
    const labels = found.map(({ label }) => label);
    const places = new Map(labels.map((label, place) => [label.toUpperCase(), place]));
    const placeOf = (id: string) => places.get(id.toUpperCase()) ?? Number.NaN;
    const phases = enclosing(outline, (heading) => nameOf(heading).startsWith("phase"));

    const tasks = found.map(({ box, label }) => {
      let parallel = /\[P\](?!\()/i.test(box.text);
      const ids = rangesIn(box.text).flatMap(([first, last]) => {
        const width = placeOf(last) - placeOf(first);
        if (width > WIDEST_RANGE) parallel = false;
        if (!(width > 0 && width <= WIDEST_RANGE)) return [...new Set([first, last])];
        return labels.slice(placeOf(first), placeOf(last) + 1).filter((id) => id !== label);
      });
      const after = ids.map((id) => ({ id, line: box.item.line, fieldName: "depends on" }));
      return {
        box,
        label,
        after,
        batch: parallel ? (phases[box.section] ?? box.section) : undefined,
      };
    });
    return readBoxes(outline, tasks, problems);
  },
};

function tasksIn({ boxes }: DocumentOutline) {
  return boxes.flatMap((box) => {
    const id = OPENING_ID.exec(box.text)?.[1];
    return id ? { box, label: `T${id.slice(1)}` } : [];
  });
}

/** The first and last id of each range that `text` depends on. A single id is a range of one. */
function rangesIn(text: string): [string, string][] {
  const phrases = text.match(DEPENDS_ON)?.join(";") ?? "";
  return [...phrases.matchAll(new RegExp(ID_OR_RANGE, "gi"))].map(
    ([, first = "", last = first]) => [first, last],
  );
}
