// `proctor log`: what was recorded of a step's attempts in the latest run.
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { attemptsOf, filesOf } from "../queries/attempt.ts";

/** `which` is an attempt's number. Without it, every attempt is read. */
export function readLog(
  context: CommandContext,
  step: string,
  which?: number | string | typeof LATEST,
) {
  const journal = latestRun(context);
  const attempts =
    which === LATEST ? attemptsOf(journal, step).slice(-1) : attemptsOf(journal, step, which);
  return Promise.all(
    attempts.map(async (attempt) => ({ attempt, files: await filesOf(context, journal, attempt) })),
  );
}

export const LATEST = Symbol("the latest attempt");
