import { type MergeResult, merge } from "../actions/merge/merge.ts";
import type { Flags } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun } from "../context/select-run.ts";
import { carryOnCommand, resumptionOf, runFlagFor } from "../context/suggested-commands.ts";
import { describeResolution } from "../rules/verification.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { indent, lastLines, mark, type Paint, paintFor } from "../views/style.ts";
import { adviceText } from "./advice.ts";
import { inRunsRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

const AS = { "fast-forward": "by a fast-forward to", merge: "as", squash: "squashed, as" };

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
        onVerifying: (checks, into) =>
          say(`Running ${count(checks, "check")} on the merge with ${into}.`),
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
  const { plan, branch, into } = result;
  switch (result.outcome) {
    case "empty":
      return printable(`${plan} changed nothing, so there is nothing to merge.`);
    case "already-merged":
      return printable(`${branch} has been merged into ${into} already.`);
    case "merged": {
      const { how, commit, checks, resolved, behind } = result;
      const lines = [
        `Merged ${branch} into ${into}, ${AS[how]} ${short(commit)}.`,
        ...resolved.map((one) => `Proctor ${describeResolution(one)}.`),
        checks > 0 ? `That very tree passed ${count(checks, "check")}.` : "The run has no checks.",
        "The run is closed, and `proctor clean` deletes its branch.",
      ];
      const text = `${mark(paint, "completed")} ${printable(lines.join("\n  "))}`;
      if (!behind) return text;
      const warning = `${into} is ${count(behind.commits, "commit")} behind ${behind.upstream}, and the work was not verified with what it lacks. Run your checks again once you have pulled.`;
      return `${text}\n${paint("yellow", "!")} ${printable(warning)}`;
    }
    case "refused": {
      const flag = runFlagFor(context, plan);
      const resume = carryOnCommand(resumptionOf(latestRun({ ...context, plan }).state));
      const advice: [string, string][] = [
        [
          `proctor sync ${result.isShared ? "--merge " : ""}--redo${flag}`,
          `To mend it, bring ${into} into the run. What no longer holds is reopened, and keeps its edits`,
        ],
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
