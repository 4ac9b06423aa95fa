// Detects a plan's dialect from its content, and warns if another dialect would give other steps.
import { count } from "../text/clip.ts";
import { looksLikeJson, parseJson } from "./data/json.ts";
import { looksLikeYaml, parseYaml } from "./data/yaml.ts";
import { claudePhases, claudeSteps } from "./dialects/claude-plan.ts";
import { kiro } from "./dialects/kiro.ts";
import type { DialectName } from "./dialects/names.ts";
import { native } from "./dialects/native.ts";
import { openspec } from "./dialects/openspec.ts";
import { prdJson } from "./dialects/prd-json.ts";
import { radioactiveRalph } from "./dialects/radioactive-ralph.ts";
import { ralphChecklist } from "./dialects/ralph-checklist.ts";
import { ralphex } from "./dialects/ralphex.ts";
import { ralphyYaml } from "./dialects/ralphy-yaml.ts";
import { specKit } from "./dialects/spec-kit.ts";
import { superpowers } from "./dialects/superpowers.ts";
import { taskmaster } from "./dialects/taskmaster.ts";
import type { DraftPlan, MarkdownDialect, PlanDialect } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { parseDocument } from "./markdown/document.ts";
import { type DocumentOutline, outlineOf } from "./markdown/outline.ts";
import { warnOfPitfalls } from "./markdown/pitfalls.ts";
import { holdsMarks } from "./marks.ts";
import type { Problems } from "./problems.ts";

const DATA_DIALECTS = [prdJson, taskmaster, ralphyYaml];
/**
 * Dialects with a distinctive syntax. They take priority over native, so that adding a directive to
 * such a plan never changes its steps.
 */
const DISTINCTIVE_DIALECTS = [specKit, superpowers, ralphex, kiro, openspec];
/** Dialects with a generic syntax. One directive in a list item makes such a plan native. */
const GENERIC_DIALECTS = [claudeSteps, ralphChecklist, claudePhases];
/** The Markdown dialects in order of priority: the first that recognises a file reads it. */
const MARKDOWN_DIALECTS = [radioactiveRalph, ...DISTINCTIVE_DIALECTS, native, ...GENERIC_DIALECTS];

interface RecognisedPlan {
  dialect: Pick<PlanDialect<never>, "name" | "expectedForm">;
  draft: DraftPlan;
}

export function readDraft(
  text: string,
  requested: DialectName | undefined,
  problems: Problems,
): RecognisedPlan {
  return readData(text, requested, problems) ?? readMarkdown(text, requested, problems);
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
  const alternative = requested ? undefined : alternativeTo(dialect, outline);
  if (alternative) warnIfDifferent(outline, dialect, alternative, problems);
  return readAs(dialect, outline, problems);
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

/** The other dialect that the author may have meant. */
function alternativeTo(
  dialect: MarkdownDialect,
  outline: DocumentOutline,
): MarkdownDialect | undefined {
  if (GENERIC_DIALECTS.includes(dialect)) return native;
  if (DISTINCTIVE_DIALECTS.includes(dialect))
    return holdsMarks(outline.document.blocks) ? native : undefined;
  const alternative =
    dialect === native ? GENERIC_DIALECTS.find((each) => each.recognises(outline)) : undefined;
  return alternative && native.stepsIn(outline).some((item) => !holdsMarks([item]))
    ? alternative
    : undefined;
}

function warnIfDifferent(
  outline: DocumentOutline,
  chosen: MarkdownDialect,
  alternative: MarkdownDialect,
  problems: Problems,
): void {
  const [ours, theirs] = [chosen.stepsIn(outline), alternative.stepsIn(outline)];
  const isSame = ours.length === theirs.length && ours.every((block, at) => block === theirs[at]);
  if (isSame || theirs.length === 0) return;
  problems.warnOfDialect(
    `read as ${chosen.name}, this plan has ${count(ours.length, "step")}; read as ${alternative.name}, it has ` +
      `${count(theirs.length, ours.length === theirs.length ? "other step" : "step")}. If that is what you mean, add --dialect ${alternative.name}`,
  );
}
