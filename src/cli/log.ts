import { hiddenOutput } from "../actions/hidden-output.ts";
import { readLog } from "../actions/log.ts";
import { attemptJson } from "../queries/attempt.ts";
import { short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { attemptText } from "../views/attempt.ts";
import { paintFor } from "../views/style.ts";
import { inRunsRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

export function logCommand(
  id: string,
  options: { run?: string; attempt?: string; full?: boolean; json?: boolean; hidden?: boolean },
): Promise<number> {
  return inRunsRepository(options.run, async (context) => {
    if (options.hidden) {
      const checks = await interruptible((signal) =>
        hiddenOutput(context, id, options.attempt, signal),
      );
      const texts = checks.map(({ check, command, commit, fault, output }) =>
        printable(
          `The ${check} ${fault ?? "passed"} on ${short(commit)}.\n$ ${command}\n${output}`,
        ),
      );
      console.log(options.json ? JSON.stringify({ step: id, checks }) : texts.join("\n\n"));
      return 0;
    }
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
