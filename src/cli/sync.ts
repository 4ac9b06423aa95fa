import { type Replay, sync } from "../actions/sync.ts";
import type { Flags } from "../config/settings.ts";
import { carryOnCommand } from "../context/suggested-commands.ts";
import type { Refusal } from "../rules/facts.ts";
import { describeResolution } from "../rules/verification.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { indent, lastLines, mark, type Paint, paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

export function syncCommand(
  ref = "HEAD",
  { run, redo = false, ...flags }: Flags & { run?: string; redo?: boolean },
): Promise<number> {
  return inRepository(run, async (context) => {
    const paint = paintFor(process.stdout);
    const refused: Replay[] = [];
    const onReplay = (replay: Replay) => {
      if ("refusal" in replay) refused.push(replay);
      console.log(replayText(replay, paint));
    };
    const result = await interruptible((signal) =>
      sync(context, { ref, redo, flags, signal, onReplay }),
    );
    const { branch } = result;
    if (result.outcome === "up-to-date") {
      console.log(`${branch} already holds all of ${printable(ref)}.`);
      return 0;
    }
    if (result.outcome === "refused") {
      const advice = refused.at(-1)?.step
        ? "With --redo it moves without the steps that no longer hold, and the next run has an agent mend them."
        : "No agent mends a person's commit, so rebase the branch with git and run the plan again.";
      console.log(`\n${branch} is unchanged. ${advice}`);
      return 1;
    }
    for (const failure of result.failures)
      console.log(refusalText("The final checks", failure, paint));
    console.log(
      `\n${branch} now starts from ${short(result.onto)}. Its old tip is kept as ${result.keptAs}.`,
    );
    if (result.carryOn) console.log(printable(`To carry on: ${carryOnCommand(result.carryOn)}`));
    return refused.length + result.failures.length > 0 ? 1 : 0;
  });
}

function replayText(replay: Replay, paint: Paint): string {
  const name = replay.step ?? `${short(replay.old)}, a person's commit`;
  if ("refusal" in replay) return refusalText(name, replay.refusal, paint);
  const where = replay.empty ? "already in the new base" : `now ${short(replay.commit)}`;
  const resolved = replay.resolved.map((one) => printable(describeResolution(one)));
  if (!replay.step) return `${mark(paint, "skipped")} ${name}: ${[where, ...resolved].join("; ")}`;
  const remarks = [
    count(replay.results.length, "check"),
    ...resolved,
    ...replay.notRun.map((check) => `not run, as it has left the plan: ${printable(check)}`),
  ];
  return `${mark(paint, "completed")} ${name}: ${where}  ${paint("dim", remarks.join("; "))}`;
}

function refusalText(name: string, { reason, detail }: Refusal, paint: Paint): string {
  return `${mark(paint, "failed")} ${name}\n${indent(printable(`${reason}\n${lastLines(detail)}`.trim()))}`;
}
