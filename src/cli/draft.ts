import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { alreadyPassing, draftPlan } from "../actions/draft.ts";
import type { DraftRequest } from "../agents/draft-prompt.ts";
import { MAX_TEXT } from "../config/schema.ts";
import { type Flags, loadSettings, withoutFleet } from "../config/settings.ts";
import { codeOf, UserError } from "../errors.ts";
import { resolveCommit } from "../git/repository.ts";
import { LIMITS } from "../plan/limits.ts";
import { describeCheck, type Plan } from "../plan/plan.ts";
import { parsePlan } from "../plan/read.ts";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { readTextFile } from "../text/read.ts";
import { quote } from "../text/shell.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { planText } from "../views/plan/text.ts";
import { indent, spendText } from "../views/style.ts";
import { WorkspaceCache } from "../workspace/cache.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import { interruptible } from "./interrupt.ts";
import { inScope } from "./scope.ts";

const say = (text: string) => console.log(printable(text));
const progress = (text: string) => console.error(printable(text));

export function draftCommand(
  words: string[],
  { from, output, ...flags }: Flags & { from?: string; output?: string },
): Promise<number> {
  const goal = words.join(" ").trim();
  if (!goal && from === undefined)
    throw new UserError(
      'Say what the plan is for, as in `proctor draft "Add CSV export"`, or give a plan with --from FILE.',
    );
  if (goal.length > MAX_TEXT)
    throw new UserError(
      `The goal is over the limit of ${count(MAX_TEXT, "character")}; put it in a file, and give that with --from.`,
    );
  const source = from === undefined ? null : readSource(from);
  const wanted =
    output ??
    (from === undefined
      ? "plan.md"
      : path.join(path.dirname(from), `${path.parse(from).name}.proctor.md`));
  if (output !== undefined && existsSync(output))
    throw new UserError(`${output} already exists; choose another name, or remove it.`);
  requireFolder(path.dirname(wanted));

  return inScope(undefined, async (scope) => {
    const { repository } = scope;
    const settings = withoutFleet(loadSettings(repository.root, flags));
    const roster = new RunAgents(settings, process.env);
    const commit = await resolveCommit(repository, "HEAD");
    if (!commit)
      throw new UserError(
        "This repository has no commit to study; make one with `git commit` first.",
      );
    const planChecks =
      settings.check ?? (await defaultChecks(repository.objects, commit, process.env));
    const workshops = new WorkspaceCache({ ...scope, settings, env: process.env });

    return interruptible(async (signal) => {
      const workshop = workshops.forSetup(settings.setup);
      await workshop.trySetup(commit, signal);
      const draft = await draftPlan({
        commission: { goal, source, planChecks },
        roster,
        workshop,
        commit,
        attempts: settings.attempts,
        signal,
        onAttempt: (attempt, errors) =>
          progress(
            errors
              ? `The draft goes back for attempt ${attempt}:\n${indent(errors, 2)}`
              : `${roster.main} is studying a copy of the repository.`,
          ),
        onEvent: (event) =>
          event.type === "activity" && progress(`  ${oneLine(event.summary, 100)}`),
      });
      const file = draft.text === null ? null : saveAsNew(wanted, draft.text);
      if ("fault" in draft) {
        progress(`${draft.fault}${file ? `\nIts last draft is in ${file}.` : ""}`);
        return 1;
      }

      progress("Trying its checks in a clean worktree, to see which pass already.");
      const passing = await alreadyPassing(workshop, draft.plan, commit, signal);
      const remarks = [
        ...passing.map(
          ({ step, check }) =>
            `${file}:${step.line}: \`${oneLine(describeCheck(check))}\` passes already, so it cannot show that this step was done.`,
        ),
        ...stepCountRemark(source, draft.plan),
      ];
      process.stdout.write(`\n${planText(draft.plan, file ?? wanted)}\n`);
      for (const remark of remarks) say(`! ${remark}`);
      say(
        `\nWrote ${file} (${spendText(draft.usage)}). Read it, since its checks will run as you. Then:\n  proctor run ${quote(file ?? wanted)}`,
      );
      return 0;
    }).finally(() => workshops.close());
  });
}

/** A file that is not a plan that proctor can read may still be notes that an agent can. */
function readSource(name: string): DraftRequest["source"] {
  const text = readTextFile(name, LIMITS.bytes);
  try {
    return { name, text, steps: parsePlan(text, { shownAs: name }).steps };
  } catch (error) {
    if (error instanceof UserError) return { name, text, steps: [] };
    throw error;
  }
}

function stepCountRemark(source: DraftRequest["source"], { steps }: Plan): string[] {
  if (!source || source.steps.length === 0) return [];
  const open = (list: Plan["steps"]) => list.filter(({ done }) => !done).length;
  if (open(source.steps) === open(steps)) return [];
  return [
    `${source.name} has ${count(open(source.steps), "step")} to do, and the draft has ${open(steps)}; see that none was lost.`,
  ];
}

function requireFolder(folder: string): void {
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw new UserError(
      `The plan cannot be written in ${folder}; choose another place with --output.`,
    );
  }
}

/** Never over an existing file: `plan.md` becomes `plan-2.md`. */
function saveAsNew(wanted: string, text: string): string {
  const { dir, name, ext } = path.parse(wanted);
  for (let copy = 1; ; copy++) {
    const file = copy === 1 ? wanted : path.join(dir, `${name}-${copy}${ext}`);
    try {
      writeFileSync(file, text, { flag: "wx" });
      return file;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
