// The entry points for reading a plan, in any dialect.
import { UserError } from "../errors.ts";
import { readTextFile } from "../text/read.ts";
import type { DialectName } from "./dialects/names.ts";
import type { DraftPlan } from "./draft.ts";
import { LIMITS } from "./limits.ts";
import { link } from "./link.ts";
import type { Plan } from "./plan.ts";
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

export function readPlanFile(
  file: string,
  { shownAs = file, ...options }: ParseOptions = {},
): Plan {
  return parsePlan(readTextFile(file, LIMITS.bytes, shownAs), { shownAs, ...options });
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
  const { shownAs = "plan", strict = false } = options;
  if (Buffer.byteLength(text) > LIMITS.bytes) {
    throw new UserError(
      `${shownAs} is larger than the limit of ${LIMITS.bytes / 2 ** 20} MB; split it up.`,
    );
  }
  const problems = new Problems(shownAs);
  const { dialect, draft } = readDraft(text.replace(/^\uFEFF/, ""), options.dialect, problems);
  if (draft.steps.length === 0) {
    problems.promoteWarnings();
    problems.refuse(1, `the plan has no steps; ${dialect.expectedForm}`);
  }

  const { steps, barriers } = link(draft, problems);
  for (const step of strict ? steps : []) {
    if (step.done || step.checks.length > 0) continue;
    problems.error(
      step.line,
      `${cite(step.title)} has no check, which --strict forbids; add \`accept: COMMAND\``,
    );
  }
  const warnings = problems.finish();
  return {
    plan: {
      dialect: dialect.name,
      steps,
      groups: draft.groups,
      barriers,
      checks: draft.checks,
      warnings,
    },
    draft,
  };
}
