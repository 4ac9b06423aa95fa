// Runs the project's checks in a worktree, to see whether they pass there, and whether they read
// the user's checkout instead.

import type { Settings } from "../../config/settings.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { defaultChecks } from "../../verify/default-checks.ts";
import { type SuiteTrial, trySuite, withScratchWorkspace } from "../suite-trial.ts";
import { type Diagnosis, examine, ok, problem, warning } from "./diagnosis.ts";

export async function checkFindings(
  repository: Repository,
  settings: Settings,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const commit = await resolveCommit(repository, settings.base ?? "HEAD");
  if (!commit || settings.verifiers) return [];
  return examine("isolation", async () => {
    const suite = settings.check ?? (await defaultChecks(repository.objects, commit, process.env));
    if (suite.length + settings.finalCheck.length === 0) return [];
    return withScratchWorkspace(repository, settings, signal, async (workspace, signal) => {
      const doubts = await workspace.testIsolation(commit, suite, settings.finalCheck, signal);
      const trial = suite.length > 0 && (await trySuite(workspace, commit, suite, signal));
      return [...(trial ? suiteFindings(trial, settings) : []), ...isolationFindings(doubts)];
    });
  });
}

function suiteFindings({ failures, advice }: SuiteTrial, { requireGreen }: Settings): Diagnosis[] {
  if (failures.length === 0) return [ok("suite", "passes in a worktree")];
  const finding = requireGreen
    ? (text: string) => problem("suite", `${text}\nUnder require-green, no agent would start.`)
    : (text: string) => warning("suite", `${text}\nA run completes only if a step makes it pass.`);
  return [...failures.map(finding), ...advice.map((text) => warning("copy", text))];
}

function isolationFindings(doubts: string[] | null): Diagnosis[] {
  if (doubts === null) return [];
  if (doubts.length > 0) return doubts.map((doubt) => warning("isolation", doubt));
  return [ok("isolation", "no check was seen to read your checkout")];
}
