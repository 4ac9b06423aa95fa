// Runs the project's checks to see whether they read the user's checkout instead of the commit.

import type { Settings } from "../../config/settings.ts";
import { withCommandContext } from "../../context/command-context.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { defaultChecks } from "../../verify/default-checks.ts";
import { WorkspaceCache } from "../../workspace/cache.ts";
import { type Diagnosis, examine, ok, warning } from "./diagnosis.ts";

const TOPIC = "isolation";

export async function isolationFindings(
  repository: Repository,
  settings: Settings,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const commit = await resolveCommit(repository, settings.base ?? "HEAD");
  if (!commit || settings.verifiers) return [];
  return examine(TOPIC, async () => {
    const suite = settings.check ?? (await defaultChecks(repository.objects, commit, process.env));
    if (suite.length + settings.finalCheck.length === 0) return [];
    const doubts = await withCommandContext(repository.root, process.env, async (context) => {
      const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });
      const over = new AbortController();
      try {
        const either = AbortSignal.any([signal, over.signal]);
        return await workspaces
          .forSetup(settings.setup)
          .testIsolation(commit, suite, settings.finalCheck, either);
      } finally {
        over.abort();
        await workspaces.close();
      }
    });
    if (doubts === null) return [];
    if (doubts.length > 0) return doubts.map((doubt) => warning(TOPIC, doubt));
    return [ok(TOPIC, "no check was seen to read your checkout")];
  });
}
