// `proctor import`: adds the open issues that have a label to a plan.
import { existsSync } from "node:fs";
import path from "node:path";
import { loadSettings } from "../../config/settings.ts";
import type { CommandContext } from "../../context/command-context.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { Issue } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { LIMITS } from "../../plan/limits.ts";
import { count, few } from "../../text/clip.ts";
import { readTextFile } from "../../text/read.ts";
import { writeAtomically } from "../../text/write.ts";
import { type Blockers, blockerReader, heldBack } from "./dependencies.ts";
import { ImportedPlan } from "./plan-text.ts";
import { trustChecker } from "./trust.ts";

const MAX_ISSUE_TEXT = 100_000;

interface ImportRequest {
  label: string;
  file: string;
  signal: AbortSignal;
  /** Called before a wait for the forge, as for a rate limit. */
  onWait?(text: string): void;
}

export interface ImportResult {
  repository: string;
  /** `after` holds the issues that the new step waits for. */
  added: { number: number; title: string; after: number[] }[];
  /** The labelled issues that the plan had a step for already. */
  kept: number[];
  /** The labelled issues that were imported before, and whose steps a person has deleted. */
  deleted: number[];
  /** The next import looks at these again. */
  leftOut: { number: number; reason: string }[];
  warnings: string[];
}

export async function importIssues(
  { repository }: CommandContext,
  { label, file, signal, onWait }: ImportRequest,
): Promise<ImportResult> {
  if (!label.trim()) throw new UserError("Name a label, as in `--label agent`.");
  if (!file || !existsSync(path.dirname(file) + path.sep))
    throw new UserError(`"${file}" is not in a folder that exists; name another file with -o.`);
  const text = readPlanText(file);
  const plan = new ImportedPlan(text, file);
  const settings = loadSettings(repository.root, {});
  const { forge } = await openForge({ repository, settings, env: process.env, signal, onWait });

  const issues = await forge.issues(label);
  const kept = issues.filter(({ number }) => plan.planned.has(number));
  const absent = issues.filter(({ number }) => !plan.planned.has(number));
  const objectionTo = trustChecker(forge, label);
  const blockersOf = blockerReader(forge, issues);
  const candidates = new Map<number, Blockers>();
  const leftOut = new Map<number, string>();
  for (const issue of absent.filter(({ number }) => !plan.recorded.has(number))) {
    const objection = (await objectionTo(issue)) ?? excessOf(issue);
    if (objection) leftOut.set(issue.number, objection);
    else candidates.set(issue.number, await blockersOf(issue));
  }
  for (const [number, reason] of heldBack(candidates, plan.planned)) {
    leftOut.set(number, reason);
    candidates.delete(number);
  }
  const added = issues.flatMap((issue) => {
    const blockers = candidates.get(issue.number);
    return blockers ? { ...issue, after: blockers.open } : [];
  });

  const warnings = [...candidates]
    .filter(([, { unknown }]) => unknown.length > 0)
    .map(
      ([number, { unknown }]) =>
        `#${number} says that it depends on ${few(unknown).join(", ")}, which proctor cannot find in this repository. Its step does not wait for that.`,
    );
  if (added.length > 0) {
    for (const issue of kept) {
      for (const blocker of (await blockersOf(issue)).open.filter((each) => candidates.has(each)))
        warnings.push(
          `#${issue.number} depends on #${blocker}, but its step was in the plan already and is left as it is. To make it wait, give it a \`step-after:\`.`,
        );
    }
    save(file, text, plan.with(added, label));
  }
  return {
    repository: forge.repository.name,
    added: added.map(({ number, title, after }) => ({ number, title, after })),
    kept: kept.map(({ number }) => number),
    deleted: absent.map(({ number }) => number).filter((number) => plan.recorded.has(number)),
    leftOut: [...leftOut].sort(([a], [b]) => a - b).map(([number, reason]) => ({ number, reason })),
    warnings,
  };
}

function excessOf({ title, body }: Issue): string | null {
  if (title.length + body.length <= MAX_ISSUE_TEXT) return null;
  return `its text is over the limit of ${count(MAX_ISSUE_TEXT, "character")}. Shorten it.`;
}

function readPlanText(file: string): string {
  return existsSync(file) ? readTextFile(file, LIMITS.bytes, file, { keepMark: true }) : "";
}

/** Asking the forge takes time, in which a person may have saved the file. */
function save(file: string, before: string, after: string): void {
  if (readPlanText(file) !== before)
    throw new UserError(`${file} changed during the import, so nothing was added; import again.`);
  try {
    writeAtomically(file, after);
  } catch (error) {
    throw new UserError(`${file} cannot be written: ${messageOf(error)}`, { cause: error });
  }
}
