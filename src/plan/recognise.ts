// Chooses a file's dialect by its content, and says so when another reading would give other steps.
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
import type { Dialect, DraftPlan, MarkdownDialect } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { parseDocument } from "./markdown/document.ts";
import { type Outline, outlineOf } from "./markdown/outline.ts";
import { warnOfPitfalls } from "./markdown/pitfalls.ts";
import { holdsMarks } from "./marks.ts";
import type { Problems } from "./problems.ts";

const DATA = [prdJson, taskmaster, ralphyYaml];
/** Known by marks that a tool writes, so that adding a directive never changes their steps. */
const BY_TOOL = [specKit, superpowers, ralphex, kiro, openspec];
/** Known by habits that anyone has, so that one directive outranks them. */
const BY_HABIT = [claudeSteps, ralphChecklist, claudePhases];
/** The first that recognises a file reads it. */
const MARKDOWN = [radioactiveRalph, ...BY_TOOL, native, ...BY_HABIT];

interface Reading {
  dialect: Pick<Dialect<never>, "name" | "expectedForm">;
  draft: DraftPlan;
}

export function readDraft(
  text: string,
  asked: DialectName | undefined,
  problems: Problems,
): Reading {
  return readData(text, asked, problems) ?? readMarkdown(text, asked, problems);
}

function readData(
  text: string,
  asked: DialectName | undefined,
  problems: Problems,
): Reading | undefined {
  const forced = DATA.find(({ name }) => name === asked);
  const format = asked
    ? forced?.format
    : looksLikeJson(text)
      ? "JSON"
      : looksLikeYaml(text) && "YAML";
  if (!format) return undefined;
  const root = format === "JSON" ? parseJson(text, problems) : parseYaml(text, problems);
  const dialect = forced ?? DATA.find((each) => each.format === format && each.recognises(root));
  if (dialect) return readAs(dialect, root, problems);
  if (format === "JSON")
    problems.refuse(1, "the plan has no steps; JSON needs a `userStories` or a `tasks` array");
  return undefined;
}

function readMarkdown(text: string, asked: DialectName | undefined, problems: Problems): Reading {
  const document = parseDocument(text, problems);
  warnOfPitfalls(document, problems);
  const outline = outlineOf(document);
  const candidates = asked ? MARKDOWN.filter(({ name }) => name === asked) : MARKDOWN;
  const dialect =
    candidates.find((each) => each.recognises(outline)) ?? (asked && candidates[0]) ?? native;
  const rival = asked ? undefined : rivalOf(dialect, outline);
  if (rival) warnIfDifferent(outline, dialect, rival, problems);
  return readAs(dialect, outline, problems);
}

function readAs<Parsed>(dialect: Dialect<Parsed>, parsed: Parsed, problems: Problems): Reading {
  const excess = dialect.stepsIn(parsed)[LIMITS.steps];
  if (excess)
    problems.refuse(
      excess.line,
      `the plan has more than ${count(LIMITS.steps, "step")}; split it up`,
    );
  return { dialect, draft: dialect.read(parsed, problems) };
}

/** The other dialect that the author may have meant. */
function rivalOf(dialect: MarkdownDialect, outline: Outline): MarkdownDialect | undefined {
  if (BY_HABIT.includes(dialect)) return native;
  if (BY_TOOL.includes(dialect)) return holdsMarks(outline.document.blocks) ? native : undefined;
  const rival = dialect === native ? BY_HABIT.find((each) => each.recognises(outline)) : undefined;
  return rival && native.stepsIn(outline).some((item) => !holdsMarks([item])) ? rival : undefined;
}

function warnIfDifferent(
  outline: Outline,
  chosen: MarkdownDialect,
  rival: MarkdownDialect,
  problems: Problems,
): void {
  const [ours, theirs] = [chosen.stepsIn(outline), rival.stepsIn(outline)];
  const isSame = ours.length === theirs.length && ours.every((block, at) => block === theirs[at]);
  if (isSame || theirs.length === 0) return;
  problems.doubt(
    `read as ${chosen.name}, this plan has ${count(ours.length, "step")}; read as ${rival.name}, it has ` +
      `${count(theirs.length, ours.length === theirs.length ? "other step" : "step")}. If that is what you mean, add --dialect ${rival.name}`,
  );
}
