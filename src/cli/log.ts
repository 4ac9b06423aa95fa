import { readLog } from "../actions/log.ts";
import { attemptJson } from "../queries/attempt.ts";
import { attemptText } from "../views/attempt.ts";
import { paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";

export function logCommand(
  id: string,
  options: { run?: string; attempt?: string; full?: boolean; json?: boolean },
): Promise<number> {
  return inRepository(options.run, async (context) => {
    const logs = await readLog(context, id, options.attempt);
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
