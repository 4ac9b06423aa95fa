import { UserError } from "../errors.ts";
import { readTextFile } from "../text/read.ts";
import type { DialectName } from "./dialects/names.ts";
import { native } from "./dialects/native.ts";
import { LIMITS } from "./limits.ts";
import { link } from "./link.ts";
import { parseDocument } from "./markdown/document.ts";
import { warnOfPitfalls } from "./markdown/pitfalls.ts";
import type { Plan } from "./plan.ts";
import { cite, Problems } from "./problems.ts";

interface ReadOptions {
  /** The file's name in errors and warnings. */
  shownAs?: string;
  /** Refuse a step that is still to run and has no check of its own. */
  strict?: boolean;
  /** Read it this way, whatever it looks like. */
  dialect?: DialectName;
}

export function readPlanFile(file: string, { shownAs = file, ...options }: ReadOptions = {}): Plan {
  return parsePlan(readTextFile(file, LIMITS.bytes, shownAs), { shownAs, ...options });
}

/** Throws one `UserError` that lists every problem, each on a line as `FILE:LINE: cause`. */
export function parsePlan(text: string, { shownAs = "plan", strict = false }: ReadOptions = {}): Plan {
  if (Buffer.byteLength(text) > LIMITS.bytes) {
    throw new UserError(`${shownAs} is larger than the limit of ${LIMITS.bytes / 2 ** 20} MB; split it up.`);
  }
  const problems = new Problems(shownAs);
  const document = parseDocument(text, problems);
  warnOfPitfalls(document, problems);
  const dialect = native;
  const draft = dialect.read(document, problems);
  if (draft.steps.length === 0) {
    problems.heedWarnings();
    problems.refuse(1, `the plan has no steps; ${dialect.expectedForm}`);
  }

  const { steps, barriers } = link(draft, problems);
  for (const step of strict ? steps : []) {
    if (step.done || step.checks.length > 0) continue;
    problems.error(step.line, `${cite(step.title)} has no check, which --strict forbids; add \`accept: COMMAND\``);
  }
  const warnings = problems.settle();
  return { dialect: dialect.name, steps, groups: draft.groups, barriers, checks: draft.checks, warnings };
}
