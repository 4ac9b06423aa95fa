import { type Flags, loadSettings } from "../config/settings.ts";
import { requirePerson } from "../control/act.ts";
import { intendedRun } from "../control/select.ts";
import { UserError } from "../errors.ts";
import { isAncestor, resolveCommit } from "../git/repository.ts";
import { type Replay, syncRun } from "../supervisor/sync.ts";
import { printable } from "../text/printable.ts";
import { indent, lastLines, mark, paintFor, short } from "../views/style.ts";
import { carryOnCommand } from "./advice.ts";
import { interruptible } from "./interrupt.ts";
import { inScope } from "./scope.ts";

export function syncCommand(
  ref = "HEAD",
  { run, redo = false, ...flags }: Flags & { run?: string; redo?: boolean },
): Promise<number> {
  return inScope(run, async (scope) => {
    const { store, repository } = scope;
    const journal = intendedRun(scope);
    requirePerson(store, journal);
    const { branch, tip } = journal.state;
    const onto = await resolveCommit(repository, ref);
    if (!onto) throw new UserError(`"${ref}" is not a commit in this repository; give a branch, a tag or a hash.`);
    if (await isAncestor(repository, onto, tip)) {
      console.log(`${branch} already holds all of ${printable(ref)}.`);
      return 0;
    }

    let reopened = false;
    const settings = loadSettings(repository.root, flags);
    const keptAs = await interruptible((signal) =>
      syncRun({ ...scope, journal, settings, env: process.env, onto, redo, signal }, (replay) => {
        reopened ||= "refusal" in replay;
        console.log(replayText(replay));
      }),
    );
    if (!keptAs) {
      console.log(
        `\n${branch} is unchanged. With --redo it moves without the steps that no longer hold, and the next run has an agent mend them.`,
      );
      return 1;
    }
    console.log(`\n${branch} now starts from ${short(onto)}. Its old tip is kept as ${keptAs}.`);
    const carryOn = carryOnCommand(journal.state);
    if (!journal.state.ending && carryOn) console.log(printable(`To carry on: ${carryOn}`));
    return reopened ? 1 : 0;
  });
}

function replayText(replay: Replay): string {
  const paint = paintFor(process.stdout);
  const name = replay.step ?? `${short(replay.old)}, a person's commit`;
  if ("commit" in replay)
    return `${mark(paint, replay.step ? "completed" : "skipped")} ${name}: now ${short(replay.commit)}`;
  return `${mark(paint, "failed")} ${name}\n${indent(printable(`${replay.refusal.reason}\n${lastLines(replay.refusal.detail)}`.trim()))}`;
}
