import { type MergeResult, merge } from "../actions/merge/merge.ts";
import type { Flags } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { carryOnCommand, resumptionOf, runFlagFor } from "../context/suggested-commands.ts";
import { printable } from "../text/printable.ts";
import { behindWarning, mendingAdvice, outcomeLines, verifyingText } from "../views/merge.ts";
import { indent, lastLines, mark, type Paint, paintFor } from "../views/style.ts";
import { adviceText } from "./advice.ts";
import { inRunsRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

export function mergeCommand({
  run,
  squash = false,
  json = false,
  ...flags
}: Flags & { run?: string; squash?: boolean }): Promise<number> {
  return inRunsRepository(run, async (context) => {
    const out = json ? process.stderr : process.stdout;
    const say = (text: string) => out.write(`${printable(text)}\n`);
    const result = await interruptible((signal) =>
      merge(context, {
        squash,
        flags,
        signal,
        onVerifying: (checks, into) => say(verifyingText(checks, into)),
        onRecovered: () => say("Put the checkout back as it was before an interrupted merge."),
      }),
    );
    out.write(`${resultText(context, result, squash, paintFor(out))}\n`);
    if (json) console.log(JSON.stringify(result));
    return result.outcome === "refused" ? 1 : 0;
  });
}

function resultText(
  context: CommandContext,
  result: MergeResult,
  squash: boolean,
  paint: Paint,
): string {
  const { plan } = result;
  switch (result.outcome) {
    case "empty":
    case "already-merged":
      return printable(outcomeLines(result).join("\n"));
    case "merged": {
      const text = `${mark(paint, "completed")} ${printable(outcomeLines(result).join("\n  "))}`;
      const warning = behindWarning(result);
      return warning ? `${text}\n${paint("yellow", "!")} ${printable(warning)}` : text;
    }
    case "refused": {
      const flag = runFlagFor(context, plan);
      const resume = carryOnCommand(resumptionOf(latestRun({ ...context, plan }).state));
      const advice: [string, string][] = [
        mendingAdvice(result, flag),
        [`${resume}`, "Have an agent finish that, or do it yourself with `proctor open STEP`"],
        [`proctor merge${squash ? " --squash" : ""}${flag}`, "Then merge again"],
      ];
      const refusals = result.refusals.map(({ reason, detail }) => {
        const output = detail.trim() && `\n${indent(lastLines(detail))}`;
        return `${mark(paint, "failed")} ${printable(reason + output)}`;
      });
      return `${refusals.join("\n")}\n\nNothing was merged.\n\n${adviceText(advice, paint)}`;
    }
  }
}
