// Detects a plan's dialect from its content, and warns if another dialect would give other steps.

import { count } from "../text/clip.ts";
import { looksLikeJson, parseJson } from "./data/json.ts";
import { looksLikeYaml, parseYaml } from "./data/yaml.ts";
import { backlog } from "./dialects/backlog.ts";
import { beads } from "./dialects/beads.ts";
import { claudePhases, claudeSteps } from "./dialects/claude-plan.ts";
import { cursor } from "./dialects/cursor.ts";
import { gsd } from "./dialects/gsd.ts";
import { kiro } from "./dialects/kiro.ts";
import { lists, workBoxes } from "./dialects/lists.ts";
import type { DialectName } from "./dialects/names.ts";
import { native } from "./dialects/native.ts";
import { openspec } from "./dialects/openspec.ts";
import { hasStoriesWithCriteria, prd } from "./dialects/prd.ts";
import { prdJson } from "./dialects/prd-json.ts";
import { radioactiveRalph } from "./dialects/radioactive-ralph.ts";
import { ralphChecklist } from "./dialects/ralph-checklist.ts";
import { ralphex } from "./dialects/ralphex.ts";
import { ralphyYaml } from "./dialects/ralphy-yaml.ts";
import { sections } from "./dialects/sections.ts";
import { specKit } from "./dialects/spec-kit.ts";
import { superpowers } from "./dialects/superpowers.ts";
import { taskmaster } from "./dialects/taskmaster.ts";
import { warnOfDoubt } from "./doubt.ts";
import type { DraftPlan, MarkdownDialect, PlanDialect } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { parseDocument } from "./markdown/document.ts";
import { type DocumentOutline, enclosing, nameOf, outlineOf } from "./markdown/outline.ts";
import { warnOfPitfalls } from "./markdown/pitfalls.ts";
import { holdsMarks } from "./marks.ts";
import type { Plan } from "./plan.ts";
import { Problems } from "./problems.ts";
import { NARRATIVE } from "./vocabulary.ts";

const TEXT_DIALECTS = [beads, cursor, backlog, gsd];
const DATA_DIALECTS = [prdJson, taskmaster, ralphyYaml];

/** `dialect`, at a place in the order of priority where `recognises` decides whether it fits. */
const when = (
  dialect: MarkdownDialect,
  recognises: MarkdownDialect["recognises"],
): MarkdownDialect => ({ ...dialect, recognises });

const storiesWithCriteria = when(
  prd,
  (outline) => hasStoriesWithCriteria(outline) && !claudeSteps.recognises(outline),
);
/**
 * Dialects with a distinctive syntax. They take priority over native, so that adding a directive to
 * such a plan never changes its steps.
 */
const DISTINCTIVE_DIALECTS = [specKit, superpowers, ralphex, kiro, openspec, storiesWithCriteria];
/** Dialects with a generic syntax. One directive in a list item makes such a plan native. */
const GENERIC_DIALECTS = [
  claudeSteps,
  when(
    prd,
    (outline) =>
      prd.recognises(outline) && outline.boxes.length > 0 && !hasBoxesBesideStories(outline),
  ),
  // A checklist yields to the headings over it if all its boxes are acceptance criteria, and to
  // `lists` if some are.
  when(
    ralphChecklist,
    (outline) =>
      ralphChecklist.recognises(outline) &&
      workBoxes(outline).length === ralphChecklist.stepsIn(outline).length,
  ),
  when(lists, (outline) => workBoxes(outline).length > 0),
  claudePhases,
  prd,
  sections,
  lists,
  ralphChecklist,
];
/** The Markdown dialects in order of priority: the first that recognises a file reads it. */
const MARKDOWN_DIALECTS = [radioactiveRalph, ...DISTINCTIVE_DIALECTS, native, ...GENERIC_DIALECTS];

interface RecognisedPlan extends Pick<Plan, "otherReadings"> {
  dialect: Pick<PlanDialect<never>, "name" | "expectedForm">;
  draft: DraftPlan;
}

export function readDraft(
  text: string,
  requested: DialectName | undefined,
  problems: Problems,
): RecognisedPlan {
  const dialect = TEXT_DIALECTS.find((each) =>
    requested ? each.name === requested : each.recognises(text),
  );
  if (!dialect)
    return readData(text, requested, problems) ?? readMarkdown(text, requested, problems);
  // A person who put directives in the lists of Cursor's Markdown may have meant those as the steps.
  if (
    !requested &&
    dialect === cursor &&
    native.recognises(outlineOf(parseDocument(text, new Problems(""))))
  ) {
    problems.warnOfDialect(
      "this plan has directives in its lists, so it is read as native. To run its to-dos, move the directives into them, or add --dialect cursor",
    );
    return { ...readMarkdown(text, "native", problems), otherReadings: ["cursor"] };
  }
  return { dialect, draft: dialect.read(text, problems) };
}

function readData(
  text: string,
  requested: DialectName | undefined,
  problems: Problems,
): RecognisedPlan | undefined {
  const forced = DATA_DIALECTS.find(({ name }) => name === requested);
  const format = requested
    ? forced?.format
    : looksLikeJson(text)
      ? "JSON"
      : looksLikeYaml(text) && "YAML";
  if (!format) return undefined;
  const root = format === "JSON" ? parseJson(text, problems) : parseYaml(text, problems);
  const dialect =
    forced ?? DATA_DIALECTS.find((each) => each.format === format && each.recognises(root));
  if (dialect) return readAs(dialect, root, problems);
  if (format === "JSON")
    problems.refuse(1, "the plan has no steps; JSON needs a `userStories` or a `tasks` array");
  return undefined;
}

function readMarkdown(
  text: string,
  requested: DialectName | undefined,
  problems: Problems,
): RecognisedPlan {
  const document = parseDocument(text, problems);
  warnOfPitfalls(document, problems);
  const outline = outlineOf(document);
  const candidates = requested
    ? MARKDOWN_DIALECTS.filter(({ name }) => name === requested)
    : MARKDOWN_DIALECTS;
  const dialect =
    candidates.find((each) => each.recognises(outline)) ?? (requested && candidates[0]) ?? native;
  const otherReadings = requested
    ? undefined
    : warnOfDoubt(outline, dialect, doubtAbout(dialect, outline), problems);
  return { ...readAs(dialect, outline, problems), otherReadings };
}

function readAs<Parsed>(
  dialect: PlanDialect<Parsed>,
  parsed: Parsed,
  problems: Problems,
): RecognisedPlan {
  const excess = dialect.stepsIn(parsed)[LIMITS.steps];
  if (excess)
    problems.refuse(
      excess.line,
      `the plan has more than ${count(LIMITS.steps, "step")}; split it up`,
    );
  return { dialect, draft: dialect.read(parsed, problems) };
}

/** The other dialects that the author may have meant, and why `dialect` is a guess, if it is. */
function doubtAbout(dialect: MarkdownDialect, outline: DocumentOutline) {
  const fitting = () => GENERIC_DIALECTS.filter((each) => each.recognises(outline));
  if (GENERIC_DIALECTS.includes(dialect)) {
    const isGuess = ["sections", "lists", "prd"].includes(dialect.name);
    const guess = isGuess ? "only its layout suggests which parts are work" : undefined;
    return { rivals: [native, ...fitting()], guess };
  }
  if (DISTINCTIVE_DIALECTS.includes(dialect)) {
    const rivals = holdsMarks(outline.document.blocks) ? [native] : [];
    const boxes = workBoxes(outline).length;
    // One numbered box makes a file Kiro's or Spec Kit's, however many plain ones it has.
    const dropsBoxes =
      [kiro, specKit].includes(dialect) && boxes > 2 * dialect.stepsIn(outline).length;
    const hasOtherWork = dialect === storiesWithCriteria && boxes > 0;
    return { rivals: dropsBoxes || hasOtherWork ? [...rivals, lists] : rivals };
  }
  if (dialect !== native || native.stepsIn(outline).every((item) => holdsMarks([item])))
    return { rivals: [] };
  // The author of a directive knows the native grammar, so only another tool's habits cast doubt.
  if (native.recognises(outline))
    return {
      rivals: fitting().filter(({ name }) => name === "claude-plan" || name === "ralph-checklist"),
    };
  const guess = "it matches no dialect, so every list item was taken for a step";
  return { rivals: [], guess: isDocument(outline) ? guess : undefined };
}

function hasBoxesBesideStories(outline: DocumentOutline): boolean {
  const stories = new Set(prd.stepsIn(outline));
  const story = enclosing(outline, (heading) => stories.has(heading));
  return workBoxes(outline).some(({ section }) => story[section] === undefined);
}

/** Whether a file has so much besides one list of steps that some of its lists may be notes. */
function isDocument({ sections }: DocumentOutline): boolean {
  const parts = sections.filter(({ blocks }) => blocks.length > 0);
  const prose = parts.flatMap(({ blocks }) => blocks).filter(({ type }) => type !== "list");
  return (
    parts.length > 2 ||
    prose.length > 2 ||
    parts.some(({ heading }) => heading && NARRATIVE.test(nameOf(heading)))
  );
}
