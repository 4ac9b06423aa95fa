// Keeps both sides' new entries in a changelog, each under the heading that it was written under.
import { joinParts, linesOf, mergeText, textOf, type Versions } from "../../git/merge-text.ts";
import type { Resolver } from "./resolver.ts";

const NAME =
  /(^|\/)(change[-_ ]?log|changes|history|news|releases|release[-_ ]?notes|whats[-_]?new|unreleased)(([-_.][\w.-]+)?\.(md|markdown|mdx|rst|txt|adoc|rdoc|org))?$/i;
const IN_FOLDER = /(^|\/)(changelogs?|release[-_]?notes)\/[^/]+\.(md|rst|txt|adoc)$/i;
/** Debian's changelog has signed stanzas, which cannot be put together. */
const DEBIAN = /(^|\/)debian\/changelog$/;

/** What stands in an empty section until its first entry replaces it. */
const PLACEHOLDER = /^\W*(nothing( yet)?|none( yet)?|no (\w+ )?changes( yet)?|n\/a|tbd|todo)?\W*$/i;
const BULLET = /^ ?([-*+]|\d+\.)\s/;
const UNDERLINE = /^(={3,}|-{3,}|~{3,}|\^{3,})\s*$/;
const VERSION = /\d\.\d/;

export const changelog: Resolver = {
  how: "both sides' entries kept",
  handles: (path) => (NAME.test(path) || IN_FOLDER.test(path)) && !DEBIAN.test(path),
  async resolve(file) {
    const isLoose = hasLooseLists(linesOf(file.base));
    const parts = await mergeText(file.repository, file);
    const text = joinParts(parts, (hunk) => mergeInsertions(hunk, isLoose));
    return text === null ? null : { text };
  },
};

/** A heading and the lines under it. The lines before any heading are a section of level 0. */
interface Section {
  level: number;
  heading: string[];
  body: string[];
  /** The blank lines before the heading. Null if no text came before it in the hunk. */
  gap: string[] | null;
}

/** Whether most of the file's list items are set apart from the item before by a blank line. */
function hasLooseLists(lines: string[]): boolean {
  const isInItem = (line = "") => BULLET.test(line) || /^\s+\S/.test(line);
  let lead = 0;
  for (const [at, line] of lines.entries()) {
    if (!BULLET.test(line)) continue;
    if (isInItem(lines[at - 1])) lead--;
    else if (isBlank(lines[at - 1] ?? "") && isInItem(lines[at - 2])) lead++;
  }
  return lead > 0;
}

/** Null unless both sides only inserted lines. Two releases at once also need someone to decide. */
function mergeInsertions(hunk: Versions, isLoose: boolean): string | null {
  const replaced = linesOf(hunk.base);
  if (!replaced.every((line) => PLACEHOLDER.test(line))) return null;
  const inserted = (text: string) =>
    linesOf(text).filter((line) => isBlank(line) || !replaced.includes(line));
  const [ours, theirs] = [parse(inserted(hunk.ours)), parse(inserted(hunk.theirs))];
  const addsRelease = (side: Section[], other: Section[]) =>
    side.some((one) => VERSION.test(titleOf(one)) && !other.some((two) => isSame(one, two)));
  if (addsRelease(ours.sections, theirs.sections) && addsRelease(theirs.sections, ours.sections))
    return null;

  const lines = [...(ours.before.length > 0 ? ours.before : theirs.before)];
  const start = lines.length;
  for (const { gap, heading, body } of mergeSections(ours.sections, theirs.sections, isLoose)) {
    if (lines.length > start) lines.push(...(gap ?? [""]));
    lines.push(...heading, ...body);
  }
  return textOf([...lines, ...(ours.after.length > 0 ? ours.after : theirs.after)]);
}

/** Splits lines into sections, and the blank lines before and after them all. */
function parse(all: string[]): { before: string[]; sections: Section[]; after: string[] } {
  const lines = [...all];
  const after = takeTrailingBlanks(lines);
  const before = takeLeadingBlanks(lines);
  let section: Section = { level: 0, heading: [], body: [], gap: null };
  const sections = [section];
  let isFenced = false;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (/^\s*(```|~~~\w)/.test(line)) isFenced = !isFenced;
    const found = isFenced ? null : headingAt(line, lines[at + 1] ?? "");
    if (!found) {
      section.body.push(line);
      continue;
    }
    section = { ...found, body: [], gap: at === 0 ? null : takeTrailingBlanks(section.body) };
    sections.push(section);
    at += found.heading.length - 1;
  }
  return { before, sections, after };
}

/** Reads a heading in Markdown, AsciiDoc or reStructuredText, or a label such as `Fixed:`. */
function headingAt(line: string, next: string): Pick<Section, "level" | "heading"> | null {
  const marks = line.match(/^(#+|=+) +\S/)?.[1];
  if (marks) return { level: marks.length, heading: [line] };
  if (isBlank(line) || BULLET.test(line)) return null;
  if (UNDERLINE.test(next))
    return { level: "=-~^".indexOf(next.charAt(0)) + 1, heading: [line, next] };
  return /^(\*\*[\w :]+\*\*:?|\w[\w ]{0,30}:)\s*$/.test(line)
    ? { level: 7, heading: [line] }
    : null;
}

/** Puts each of their sections into ours of the same heading, or after those of its own rank. */
function mergeSections(ours: Section[], theirs: Section[], isLoose: boolean): Section[] {
  const merged = [...ours];
  const parents: Section[] = [];
  for (const section of theirs) {
    while ((parents.at(-1)?.level ?? -1) >= section.level) parents.pop();
    let at = merged.indexOf(parents.at(-1) as Section) + 1;
    let next = merged[at];
    while (next && next.level >= section.level && !isSame(next, section)) next = merged[++at];
    if (next && isSame(next, section)) {
      next.body = mergeBodies(next.body, section.body, isLoose);
      parents.push(next);
    } else {
      merged.splice(at, 0, section);
      parents.push(section);
    }
  }
  return merged;
}

/** Our entries, then those of theirs that we lack. */
function mergeBodies(ours: string[], theirs: string[], isLoose: boolean): string[] {
  if (ours.length === 0) return theirs;
  const known = new Set(entriesOf(ours).map((entry) => entry.join("\n").trim()));
  const added = entriesOf(theirs)
    .filter((entry) => !known.has(entry.join("\n").trim()))
    .flat();
  takeTrailingBlanks(added);
  const wasSpaced = takeLeadingBlanks(added).length > 0 || [...ours, ...theirs].some(isBlank);
  if (added.length === 0) return ours;
  const lastEntry = entriesOf(ours).at(-1) ?? [];
  const isOneList = [lastEntry, added].every(([first = ""]) => BULLET.test(first));
  return [...ours, ...((isOneList ? isLoose : wasSpaced) ? [""] : []), ...added];
}

/** An entry is a list item or a paragraph, with the lines that continue it. */
function entriesOf(lines: string[]): string[][] {
  const entries: string[][] = [];
  let isFenced = false;
  for (const [at, line] of lines.entries()) {
    const isParagraph = /^[^\s`]/.test(line) && isBlank(lines[at - 1] ?? "");
    if (at === 0 || (!isFenced && (BULLET.test(line) || isParagraph))) entries.push([]);
    if (line.startsWith("```")) isFenced = !isFenced;
    entries.at(-1)?.push(line);
  }
  return entries;
}

const isBlank = (line: string) => line.trim() === "";
const titleOf = ({ heading }: Section) => (heading[0] ?? "").trim().toLowerCase();
const isSame = (a: Section, b: Section) => a.level === b.level && titleOf(a) === titleOf(b);

function takeLeadingBlanks(lines: string[]): string[] {
  const first = lines.findIndex((line) => !isBlank(line));
  return lines.splice(0, first < 0 ? lines.length : first);
}

function takeTrailingBlanks(lines: string[]): string[] {
  return lines.splice(lines.findLastIndex((line) => !isBlank(line)) + 1);
}
