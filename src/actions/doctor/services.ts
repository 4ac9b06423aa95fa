// Starts and stops the project's services once, in a worktree of the base.
import type { Settings } from "../../config/settings.ts";
import { withCommandContext } from "../../context/command-context.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { WorkspaceCache } from "../../workspace/cache.ts";
import { type Diagnosis, examine, ok, warning } from "./diagnosis.ts";

const TOPIC = "services";

export async function serviceFindings(
  repository: Repository,
  settings: Settings,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const names = Object.keys(settings.services);
  if (names.length === 0 || settings.verifiers) return [];
  const commit = await resolveCommit(repository, settings.base ?? "HEAD");
  if (!commit) return [];
  return examine(TOPIC, () =>
    withCommandContext(repository.root, process.env, async (context) => {
      const warnings: Diagnosis[] = [];
      const onWarning = (text: string) => void warnings.push(warning(TOPIC, text));
      const workspaces = new WorkspaceCache({ ...context, settings, env: process.env, onWarning });
      try {
        await workspaces.forSetup(settings.setup).trySetup(commit, signal, "no run could start");
      } finally {
        await workspaces.close();
      }
      return [ok(TOPIC, `${names.join(", ")} started`), ...warnings];
    }),
  );
}
