// Free-form plans whose steps are list items, among other lists of background, risks, files and
// acceptance criteria.
import { readBoxes } from "../box-steps.ts";
import { criteriaIn } from "../criteria.ts";
import type { MarkdownDialect } from "../draft.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import { type Box, type DocumentOutline, enclosing, itemsIn, nameOf } from "../markdown/outline.ts";
import { CRITERIA, NARRATIVE, WORK } from "../vocabulary.ts";
import { ralphChecklist } from "./ralph-checklist.ts";

const ONLY_A_PATH = /^`?[\w@.-]*(?:\/[\w@.[\]-]*)+`?$|^`?[\w-]+\.[a-z]{1,4}`?$/;

export const lists: MarkdownDialect = {
  name: "lists",
  expectedForm: 'write each as a list item under a heading such as "## Steps"',
  recognises: (outline) => listedWork(outline).length > 0 && holdsNarrativeList(outline),
  stepsIn: (outline) => tasksIn(outline).map(({ item }) => item),
  read: (outline, problems) =>
    readBoxes(
      outline,
      tasksIn(outline).map((box) => ({ box })),
      problems,
    ),
};

/** The boxes of a checklist, less those that are acceptance criteria. */
export function workBoxes(outline: DocumentOutline): Box[] {
  const checklist = new Set(ralphChecklist.stepsIn(outline));
  const criteria = new Set(criteriaIn(outline.document.blocks));
  const underCriteria = enclosing(outline, (heading) => CRITERIA.test(nameOf(heading)));
  return outline.boxes.filter(
    ({ item, section }) =>
      checklist.has(item) && !criteria.has(item) && underCriteria[section] === undefined,
  );
}

function tasksIn(outline: DocumentOutline): Box[] {
  const boxes = workBoxes(outline);
  return boxes.length > 0 ? boxes : listedWork(outline);
}

const isNarrative = (heading: MarkdownBlock) =>
  heading.level > 1 && NARRATIVE.test(nameOf(heading));

function holdsNarrativeList(outline: DocumentOutline): boolean {
  const narrative = enclosing(outline, isNarrative);
  const isList = ({ type }: MarkdownBlock) => type === "list";
  return outline.sections.some(({ blocks }, section) =>
    blocks.some(narrative[section] === undefined ? isFileList : isList),
  );
}

function isFileList({ type, children }: MarkdownBlock): boolean {
  const isPath = ({ children: [leaf, more] }: MarkdownBlock) =>
    !more && leaf && leaf.content.length < 300 && ONLY_A_PATH.test(leaf.content.trim());
  return type === "list" && children.every(isPath);
}

/** The items outside narrative sections. A numbered list under "Steps" or the like outranks all. */
function listedWork(outline: DocumentOutline): Box[] {
  const narrative = enclosing(outline, isNarrative);
  const work = enclosing(outline, (heading) => heading.level > 1 && WORK.test(nameOf(heading)));
  const criteria = new Set(criteriaIn(outline.document.blocks));
  const all = outline.sections.flatMap(({ blocks, hasSubsections }, section) =>
    narrative[section] !== undefined || (hasSubsections && work[section] !== section)
      ? []
      : blocks.flatMap((list) =>
          list.type === "list" && !isFileList(list) ? { list, section } : [],
        ),
  );
  const introduced = all.filter(({ section }) => work[section] !== undefined);
  const numbered = introduced.filter(
    ({ list, section }) => list.ordered && work[section] === section,
  );
  return ([numbered, introduced].find(({ length }) => length > 0) ?? all).flatMap(
    ({ list, section }) =>
      itemsIn([list]).flatMap((item) => {
        const [leaf] = item.children;
        if (!leaf || criteria.has(item)) return [];
        const place = { section, outermost: true, enclosingBox: undefined };
        return { item, leaf, text: leaf.content, ticked: false, ...place };
      }),
  );
}
