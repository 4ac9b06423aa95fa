// Requirements documents: each story is a step, and its boxes are its acceptance criteria.
import { criteriaIn } from "../criteria.ts";
import type { MarkdownDialect } from "../draft.ts";
import { labelledTasks, markInHeading, readHeadings, wordsOf } from "../heading-steps.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import type { DocumentOutline } from "../markdown/outline.ts";

const STORY =
  /^(?:[\d.]+ )?((?:US|HU)(?:[-_][A-Z]{1,8})?[-_ ]?[A-Z]?|(?:user[ -])?story[ -]?#?|hist[oó]ria(?: de usu[aá]rio)? |(?:用户)?故事 ?|ストーリー ?)(\d+(?:[.-]\d+)*[a-z]?)(?![a-z])/i;

function labelOf(heading: MarkdownBlock): string {
  const [, word, number] = (heading.level > 1 && STORY.exec(wordsOf(heading))) || [];
  if (!word) return "";
  return /^(?:US|HU)(?!er)/i.test(word) ? `${word}${number}`.replace(" ", "-") : `story-${number}`;
}

const storiesIn = (outline: DocumentOutline) => labelledTasks(outline, labelOf, { nested: false });

export const prd: MarkdownDialect = {
  name: "prd",
  expectedForm: 'write each as a heading, like "### US-001: Add the parser"',
  recognises: (outline) =>
    storiesIn(outline).some(({ label, boxes }) => label.startsWith("US") || boxes.length === 0),
  stepsIn: (outline) => storiesIn(outline).map((story) => story.heading),
  read: (outline, problems) =>
    readHeadings(outline, storiesIn(outline), problems, {
      amend(step, story) {
        const tickBoxes = step.tick;
        markInHeading(step, story);
        if (story.boxes.length > 0) step.tick = tickBoxes;
      },
    }),
};

/** Whether a story names its acceptance criteria, which no other kind of plan does. */
export function hasStoriesWithCriteria(outline: DocumentOutline): boolean {
  return storiesIn(outline).some(({ body }) => criteriaIn(body).length > 0);
}
