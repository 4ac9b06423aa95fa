import { requirePerson } from "../actions/act.ts";
import { type Replay, syncRun } from "../actions/sync.ts";
import { withRemembered } from "../config/remembered.ts";
import { type Flags, loadSettings } from "../config/settings.ts";
import { intendedRun } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { Branch } from "../git/branch.ts";
import { branchNamed, isAncestor, resolveCommit } from "../git/repository.ts";
import type { Refusal } from "../rules/facts.ts";
import { count, short } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { indent, lastLines, mark, type Paint, paintFor } from "../views/style.ts";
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
    const { branch, options: terms } = journal.state;
    const tip = new Branch(repository, branch).read();
    const onto = await resolveCommit(repository, ref);
    if (!onto)
      throw new UserError(
        `"${ref}" is not a commit in this repository; give a branch, a tag or a hash.`,
      );
    if (tip && (await isAncestor(repository, onto, tip))) {
      console.log(`${branch} already holds all of ${printable(ref)}.`);
      return 0;
    }

    const paint = paintFor(process.stdout);
    const refused: Replay[] = [];
    const { settings } = withRemembered(loadSettings(repository.root, flags), terms);
    const baseBranch = await branchNamed(repository, ref);
    const synced = await interruptible((signal) =>
      syncRun(
        { ...scope, journal, settings, env: process.env, onto, baseBranch, redo, signal },
        (replay) => {
          if ("refusal" in replay) refused.push(replay);
          console.log(replayText(replay, paint));
        },
      ),
    );
    if (!synced) {
      const advice = refused.at(-1)?.step
        ? "With --redo it moves without the steps that no longer hold, and the next run has an agent mend them."
        : "No agent mends a person's commit, so rebase the branch with git and run the plan again.";
      console.log(`\n${branch} is unchanged. ${advice}`);
      return 1;
    }
    for (const failure of synced.failures)
      console.log(refusalText("The final checks", failure, paint));
    console.log(
      `\n${branch} now starts from ${short(onto)}. Its old tip is kept as ${synced.keptAs}.`,
    );
    const carryOn = carryOnCommand(journal.state);
    if (!journal.state.ending && carryOn) console.log(printable(`To carry on: ${carryOn}`));
    return refused.length + synced.failures.length > 0 ? 1 : 0;
  });
}

function replayText(replay: Replay, paint: Paint): string {
  const name = replay.step ?? `${short(replay.old)}, a person's commit`;
  if ("refusal" in replay) return refusalText(name, replay.refusal, paint);
  const where = replay.empty ? "already in the new base" : `now ${short(replay.commit)}`;
  if (!replay.step) return `${mark(paint, "skipped")} ${name}: ${where}`;
  return `${mark(paint, "completed")} ${name}: ${where}  ${paint("dim", count(replay.results.length, "check"))}`;
}

function refusalText(name: string, { reason, detail }: Refusal, paint: Paint): string {
  return `${mark(paint, "failed")} ${name}\n${indent(printable(`${reason}\n${lastLines(detail)}`.trim()))}`;
}
