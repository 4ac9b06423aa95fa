// `proctor log --hidden`: runs hidden checks again, to show a person what they print. Their output
// is never stored, since an agent could then come across it.
import { withRemembered } from "../config/remembered.ts";
import { loadSettings } from "../config/settings.ts";
import { requirePerson } from "../context/caller.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun, stepNamed } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { describeCheck } from "../plan/plan.ts";
import { attemptsOf, resultsOf } from "../queries/attempt.ts";
import { checkId, hiddenChecksIn } from "../rules/checks.ts";
import { recordOf } from "../rules/state.ts";
import { WorkspaceCache } from "../workspace/cache.ts";

interface HiddenOutput {
  check: string;
  command: string;
  commit: string;
  /** Null if the check passed. */
  fault: string | null;
  output: string;
}

/** Runs the hidden checks that concern a step, on its attempt `number` or else on its latest. */
export async function hiddenOutput(
  context: CommandContext,
  id: string,
  number: string | undefined,
  signal: AbortSignal,
): Promise<HiddenOutput[]> {
  const { store, repository } = context;
  const journal = latestRun(context);
  requirePerson(store, journal);
  const { state } = journal;
  const step = stepNamed(journal, id);
  const attempt = attemptsOf(journal, id, number).at(-1);
  const results = attempt ? resultsOf(attempt) : [];
  const wanted = new Set([
    ...[...step.checks, ...recordOf(state, step.id).owes].map(checkId),
    ...results.map(({ check }) => check),
  ]);
  const checks = hiddenChecksIn(state.plan).filter((check) => wanted.has(checkId(check)));
  if (checks.length === 0) throw new UserError(`No hidden check concerns ${step.id}.`);

  const commit = results[0]?.commit ?? attempt?.work?.commit ?? attempt?.base ?? state.tip;
  const [base = commit] = (await repository.objects.commit(commit)).parents;
  const { settings } = withRemembered(loadSettings(repository.root, {}), state.options);
  const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });
  try {
    const { checkRunner } = workspaces.forSetup(state.options?.setup);
    const outputs: HiddenOutput[] = [];
    for (const check of checks) {
      const { command } = check;
      const { fault, output } = await checkRunner.run({
        commit,
        base,
        command,
        hidden: true,
        signal,
      });
      outputs.push({ check: describeCheck(check), command, commit, fault, output });
    }
    return outputs;
  } finally {
    await workspaces.close();
  }
}
