import type { Replay } from "../actions/sync/replay.ts";
import { sync } from "../actions/sync/sync.ts";
import type { Flags } from "../config/settings.ts";
import { carryOnCommand } from "../context/suggested-commands.ts";
import type { Refusal } from "../rules/facts.ts";
import { describeResolution } from "../rules/verification.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { indent, lastLines, mark, type Paint, paintFor } from "../views/style.ts";
import { inRunsRepository } from "./context.ts";
import { interruptible } from "./interrupt.ts";

export function syncCommand(
  ref = "HEAD",
  {
    run,
    redo = false,
    merge = false,
    ...flags
  }: Flags & { run?: string; redo?: boolean; merge?: boolean },
): Promise<number> {
  return inRunsRepository(run, async (context) => {
    const paint = paintFor(process.stdout);
    const refused: Replay[] = [];
    const onReplay = (replay: Replay) => {
      if ("refusal" in replay) refused.push(replay);
      console.log(replayText(replay, paint));
    };
    const result = await interruptible((signal) =>
      sync(context, { ref, merge, redo, flags, signal, onReplay }),
    );
    const { branch } = result;
    if (result.outcome === "up-to-date") {
      console.log(`${branch} already holds all of ${printable(ref)}.`);
      return 0;
    }
    if (result.outcome === "closed") {
      console.log(`${branch} has been merged, so there is nothing to sync.`);
      return 0;
    }
    const isMerge = result.outcome === "refused" ? refused.length === 0 : result.how === "merge";
    for (const failure of result.failures)
      console.log(refusalText(isMerge ? "The merge" : "The final checks", failure, paint));
    if (result.outcome === "refused") {
      const advice = isMerge
        ? "With --redo it is merged all the same, and a follow-up step mends the result."
        : refused.at(-1)?.step
          ? "With --redo it moves without the steps that no longer hold, and the next run has an agent mend them."
          : "A person's commit is never redone; with --merge --redo it stays, and a follow-up step resolves the conflict.";
      console.log(`\n${branch} is unchanged. ${advice}`);
      return 1;
    }
    console.log(
      isMerge
        ? `\n${branch} now holds ${short(result.onto)}, and none of its commits was rewritten.`
        : `\n${branch} now starts from ${short(result.onto)}. Its old tip is kept as ${result.keptAs}.`,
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
