// `proctor open` and `proctor submit`.
import { openStep } from "../actions/takeover/open.ts";
import { type SubmittedStep, submitStep } from "../actions/takeover/submit.ts";
import { carryOnCommand, resumptionOf, runFlagFor } from "../context/suggested-commands.ts";
import { statusOf } from "../queries/status.ts";
import { recordOf } from "../rules/state.ts";
import { few } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { eventLine } from "../views/events.ts";
import { paintFor } from "../views/style.ts";
import { openedText, verdictText } from "../views/takeover.ts";
import { inRunsRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";
import { printSummary } from "./status.ts";

interface TakeoverFlags {
  run?: string;
  json?: boolean;
  unchanged?: boolean;
}

export function openCommand(step: string, { run, json }: TakeoverFlags): Promise<number> {
  return inRunsRepository(run, async (context) => {
    const onInstall = (command: string) => console.error(printable(`Setting up: ${command}`));
    const opened = await interruptible((signal) => openStep(context, { step, signal, onInstall }));
    const out = json ? process.stderr : process.stdout;
    out.write(`${openedText(opened, paintFor(out), runFlagFor(context, opened.plan))}\n`);
    if (json) console.log(JSON.stringify(opened));
    return 0;
  });
}

export function submitCommand(
  step: string | undefined,
  { run, json, unchanged = false }: TakeoverFlags,
): Promise<number> {
  return inRunsRepository(run, async (context) => {
    const out = json ? process.stderr : process.stdout;
    const paint = paintFor(out);
    const say = (text: string) => out.write(`${text}\n`);
    const submitted = await interruptible((signal) =>
      submitStep(context, {
        ...{ step, unchanged, signal, cwd: process.cwd() },
        onStored(id, leftOut) {
          const files = few(leftOut.map(({ path, rule }) => `${path} (${rule})`));
          if (files.length > 0) say(printable(`Left out: ${files.join(", ")}`));
          say(printable(`Verifying your work on ${id}.`));
        },
        onEvent(event, state) {
          if (event.type === "run.noted" && event.warning)
            say(eventLine(event, state, paint, "") ?? "");
        },
      }),
    );

    const { journal, attempt } = submitted;
    const runFlag = runFlagFor(context, journal.state.planPath);
    const status = statusOf(context, journal);
    say(verdictText(attempt, paint, runFlag));
    const { takeover } = recordOf(journal.state, attempt.step);
    if (attempt.end?.as === "refused" && takeover?.base !== journal.state.tip)
      say(
        `The run's tip has moved; \`proctor open ${attempt.step}${runFlag}\` moves your edits onto it.`,
      );
    if (attempt.end?.as === "landed" && status.state !== "running") {
      say("");
      await printSummary(context, journal, out, false);
    } else if (!attempt.end)
      say(printable(`To carry on: ${carryOnCommand(resumptionOf(journal.state))}`));
    if (json) console.log(JSON.stringify(status));
    return exitCodeOf(submitted);
  });
}

function exitCodeOf({ attempt: { end }, journal }: SubmittedStep): number {
  if (!end) return journal.state.ending?.state === "interrupted" ? 130 : 0;
  return end.as === "landed" ? 0 : end.as === "held" ? 3 : 1;
}
