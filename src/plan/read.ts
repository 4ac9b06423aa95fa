// The entry points for reading a plan, in any dialect.
import { existsSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import { readTextFile } from "../text/read.ts";
import { markCalledOff } from "./called-off.ts";
import type { DialectName } from "./dialects/names.ts";
import type { DraftPlan } from "./draft.ts";
import { isFolder, readFolder } from "./folder.ts";
import { LIMITS } from "./limits.ts";
import { link } from "./link.ts";
import { isToRun, type Plan } from "./plan.ts";
import { cite, Problems } from "./problems.ts";
import { readDraft } from "./recognise.ts";

interface ParseOptions {
  /** The file's name in errors and warnings. */
  shownAs?: string;
  /** Refuse a step that is still to run and has no check of its own. */
  strict?: boolean;
  /** Read the plan in this dialect, instead of detecting one. */
  dialect?: DialectName;
}

/** Reads a plan's file, or a folder of Backlog.md's tasks. */
export function readPlanFile(
  file: string,
  { shownAs = file, ...options }: ParseOptions = {},
): Plan {
  if ((options.dialect ?? "backlog") === "backlog" && isFolder(file)) {
    const problems = new Problems(shownAs);
    const { draft, warnings } = readFolder(file, shownAs, problems);
    const plan = finish("backlog", draft, options, problems);
    return { ...plan, warnings: [...warnings, ...plan.warnings] };
  }
  const plan = parsePlan(readTextFile(file, LIMITS.bytes, shownAs), { shownAs, ...options });
  // GSD records that it has carried out a plan by writing a summary beside it.
  const summary = file.replace(/PLAN\.md$/, "SUMMARY.md");
  if (plan.dialect === "gsd" && summary !== file && plan.steps.some(isToRun) && existsSync(summary))
    plan.warnings.push(
      `${shownAs}:1: ${cite(path.basename(summary))} lies beside this plan, so GSD may have carried it out already`,
    );
  return plan;
}

/** Throws one `UserError` that lists every problem, each on a line as `FILE:LINE: cause`. */
export function parsePlan(text: string, options: ParseOptions = {}): Plan {
  return parseWithDraft(text, options).plan;
}

/**
 * Parses a plan, and also returns its draft, whose steps are in the same order and know their
 * places in the file.
 */
export function parseWithDraft(
  text: string,
  options: ParseOptions,
): { plan: Plan; draft: DraftPlan } {
  const { shownAs = "plan" } = options;
  if (Buffer.byteLength(text) > LIMITS.bytes) {
    throw new UserError(
      `${shownAs} is larger than the limit of ${LIMITS.bytes / 2 ** 20} MB; split it up.`,
    );
  }
  const problems = new Problems(shownAs);
  const { dialect, draft, otherReadings } = readDraft(
    text.replace(/^\uFEFF/, ""),
    options.dialect,
    problems,
  );
  if (draft.steps.length === 0) {
    problems.promoteWarnings();
    problems.refuse(1, `the plan has no steps; ${dialect.expectedForm}`);
  }

  const plan = finish(dialect.name, draft, options, problems);
  return { plan: { ...plan, ...(otherReadings && { otherReadings }) }, draft };
}

function finish(
  dialect: DialectName,
  draft: DraftPlan,
  { strict }: ParseOptions,
  problems: Problems,
): Plan {
  const { groups, checks } = draft;
  const { steps, barriers } = link(draft, problems);
  markCalledOff({ steps, groups }, problems);
  for (const step of strict ? steps : []) {
    if (!isToRun(step) || step.checks.length > 0) continue;
    problems.error(
      step.line,
      `${cite(step.title)} has no check, which --strict forbids; add \`accept: COMMAND\``,
    );
  }
  return { dialect, steps, groups, barriers, checks, warnings: problems.finish() };
}
