import { latestRun } from "../context/select-run.ts";
import { attemptJson, attemptsOf, filesOf } from "../queries/attempt.ts";
import { attemptText } from "../views/attempt.ts";
import { paintFor } from "../views/style.ts";
import { inScope } from "./scope.ts";

export function logCommand(
  id: string,
  options: { run?: string; attempt?: string; full?: boolean; json?: boolean },
): Promise<number> {
  return inScope(options.run, async (scope) => {
    const journal = latestRun(scope);
    const attempts = attemptsOf(journal, id, options.attempt);
    const logs = await Promise.all(
      attempts.map(async (attempt) => ({ attempt, files: await filesOf(scope, journal, attempt) })),
    );
    if (options.json)
      console.log(
        JSON.stringify({
          step: id,
          attempts: logs.map(({ attempt, files }) => attemptJson(attempt, files)),
        }),
      );
    else {
      const texts = logs.map(({ attempt, files }) =>
        attemptText(attempt, files, paintFor(process.stdout), options.full ?? false),
      );
      console.log(texts.join("\n\n") || `No agent has been started on ${id}.`);
    }
    return 0;
  });
}
