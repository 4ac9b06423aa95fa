// Free-form plans in any language, whose steps are a series of numbered headings.
import type { MarkdownDialect } from "../draft.ts";
import { labelledTasks, readMarkedHeadings, wordsOf } from "../heading-steps.ts";
import type { MarkdownBlock } from "../markdown/commonmark.ts";
import { type DocumentOutline, enclosing, nameOf, outlineOf } from "../markdown/outline.ts";
import { NARRATIVE, NOT_WORK, PHASE, STEP, WORK } from "../vocabulary.ts";

const DIGITS = "\\p{Nd}+(?:[.-]\\p{Nd}+)*[a-zA-Z]?(?![a-z\\p{Nd}])";
const HAN = "[零一二三四五六七八九十]+";
const WORD = "\\p{L}[\\p{L}\\p{M}]{0,19}?";
const END = "(?=\\s*(?:$|[-:：.—–(（]))";
/** The ways to write a word and a number: `Fase 2`, `Teil B`, `第二阶段`, `2단계` and `2. Aşama:`. */
const WORD_AND_NUMBER = [
  `第\\s?(?<number>\\p{Nd}+|${HAN})\\s?(?<word>\\p{L})`,
  `(?:[\\d.]+\\)? )?(?<word>${WORD}(?: ${WORD})??)[ #№-]{0,3}(?<number>${DIGITS}|${HAN}(?!\\p{L}))`,
  `(?:[\\d.]+\\)? )?(?<word>${WORD}) (?<number>[IVX]{1,4}|[A-Z]\\d?)${END}`,
  `(?<number>\\p{Nd}+)(?:\\.? (?=\\p{L}+\\s*[:—–])|[ªº°]? ?(?=[^\\p{L}]*$)|[ªº] |(?=\\p{sc=Hang}))(?<word>\\p{L}+)`,
].map((form) => new RegExp(`^${form}`, "u"));
const BARE_NUMBER = new RegExp(`^(${DIGITS}|${HAN}(?=、)|[A-Z](?=[.)] ))`, "u");
const BOXED = /^\[[ xX~～-]\]\s/;

interface Member {
  heading: MarkdownBlock;
  /** Index into `DocumentOutline.sections`. */
  section: number;
  number: string;
}

/** Headings that share a word, or that are siblings and have only a number. */
interface Series {
  word: string;
  members: Member[];
}

export const sections: MarkdownDialect = {
  name: "sections",
  expectedForm: 'write each as a numbered heading, like "## Fase 1: Clientes"',
  recognises: (outline) => tasksIn(withLinesAsHeadings(outline)).length > 0,
  stepsIn: (outline) => tasksIn(withLinesAsHeadings(outline)).map((task) => task.heading),
  read(written, problems) {
    const outline = withLinesAsHeadings(written);
    return readMarkedHeadings(outline, tasksIn(outline), problems);
  },
};

const wordAndNumber = (text: string) =>
  WORD_AND_NUMBER.map((form) => form.exec(text)?.groups).find(Boolean);

/** In a file with no headings below its title, a line such as "Fase 2: Pedidos" serves as one. */
function withLinesAsHeadings(outline: DocumentOutline): DocumentOutline {
  const { document } = outline;
  if (document.blocks.some(({ type, level }) => type === "heading" && level > 1)) return outline;
  const blocks = document.blocks.map((block): MarkdownBlock => {
    if (block.type !== "paragraph" || block.end - block.start > 1) return block;
    const { word = "" } = wordAndNumber(wordsOf(block)) ?? {};
    const isSentence = /[.。]\s*$/.test(block.content);
    const isHeading = !isSentence && (STEP.test(word) || PHASE.test(word));
    return isHeading ? { ...block, type: "heading", level: 2 } : block;
  });
  const hasChanged = blocks.some((block, index) => block !== document.blocks[index]);
  return hasChanged ? outlineOf({ ...document, blocks }) : outline;
}

/** Headings with a checkbox are what their author ticks off, so they outrank the phases over them. */
function workSeries(outline: DocumentOutline): Series | undefined {
  const series = likeliestSeries(outline);
  const isBoxed = ({ heading }: Member) => BOXED.test(heading.content);
  if (series && (STEP.test(series.word) || series.members.some(isBoxed))) return series;
  const members = outline.sections
    .flatMap(({ heading }, section) => (heading ? { heading, section, number: "" } : []))
    .filter(isBoxed)
    .map((member, index) => ({
      ...member,
      number: BARE_NUMBER.exec(wordsOf(member.heading))?.[1] ?? `${index + 1}`,
    }));
  return members.length > 1 ? { word: "", members } : series;
}

function tasksIn(outline: DocumentOutline) {
  const { word = "", members = [] } = workSeries(outline) ?? {};
  const prefix = word.replaceAll(" ", "-") || "step";
  const labels = new Map(members.map(({ heading, number }) => [heading, `${prefix}-${number}`]));
  return labelledTasks(outline, (heading) => labels.get(heading) ?? "", { nested: false });
}

/**
 * Chooses the series that is the work. As in English plans, steps outrank the phases that hold
 * them. Among equals, the outermost series wins, and then the longest.
 */
function likeliestSeries(outline: DocumentOutline): Series | undefined {
  const { worded, bare } = seriesIn(outline);
  const level = ({ members }: Series) => members[0]?.heading.level ?? 0;
  const ranked = (all: Series[]) =>
    all.toSorted((a, b) => level(a) - level(b) || b.members.length - a.members.length);
  const introducesWork = (section = 0) => {
    const { heading } = outline.sections[outline.sections[section]?.parent ?? 0] ?? {};
    return Boolean(heading && heading.level > 1 && WORK.test(nameOf(heading)));
  };

  const named = [STEP, PHASE].flatMap((words) =>
    ranked(worded.filter(({ word }) => words.test(word))),
  );
  if (named[0]) return named[0];
  const [other] = ranked(worded);
  const introduced = bare.filter(({ members }) => introducesWork(members[0]?.section));
  const [outermost] = ranked(introduced);
  const isOtherTheWork =
    other &&
    (!outermost || level(other) < level(outermost) || introducesWork(other.members[0]?.section));
  if (isOtherTheWork) return other;
  if (outermost) return { word: "", members: introduced.flatMap(({ members }) => members) };
  // The heading over the work may be in a language that the vocabulary lacks. Numbers such as 3.1,
  // though, are those of a document's chapters.
  return ranked(
    bare.filter(({ members }) => members.every(({ number }) => !number.includes("."))),
  )[0];
}

function seriesIn(outline: DocumentOutline): { worded: Series[]; bare: Series[] } {
  const isNarrative = (heading: MarkdownBlock) => NARRATIVE.test(nameOf(heading));
  const narrative = enclosing(outline, (heading) => heading.level > 1 && isNarrative(heading));
  const worded = new Map<string, Series>();
  const bare = new Map<number, Series>();
  const add = <Key>(all: Map<Key, Series>, key: Key, word: string, member: Member) => {
    if (!all.get(key)?.members.push(member)) all.set(key, { word, members: [member] });
  };
  for (const [section, { heading, parent }] of outline.sections.entries()) {
    if (!heading || heading.level > 4) continue;
    const text = wordsOf(heading);
    const found = wordAndNumber(text);
    const word = found?.word?.toLowerCase() ?? "";
    if (narrative[parent ?? 0] !== undefined && !PHASE.test(word)) continue;
    // A title such as "Fase 2: Pedidos" names the plan, and is no sibling of the headings below it.
    const key = `${word} ${heading.level === 1}`;
    if (found?.number && !NOT_WORK.test(word))
      add(worded, key, word, { heading, section, number: found.number.toLowerCase() });
    const number = BARE_NUMBER.exec(text)?.[1];
    if (number) add(bare, parent ?? 0, "", { heading, section, number });
  }
  const counts = ({ members }: Series) => new Set(members.map(({ number }) => number)).size > 1;
  // Numbered headings that open with background, or hold much of it, are a document's chapters.
  const isChapters = ({ members }: Series) => {
    const explaining = members.filter(({ heading }) => isNarrative(heading));
    return explaining[0] === members[0] || explaining.length > Math.max(1, members.length / 4);
  };
  return {
    worded: [...worded.values()].filter(counts),
    bare: [...bare.values()].filter((series) => counts(series) && !isChapters(series)),
  };
}
