import { CONFIG_FILE, type Settings } from "../config/settings.ts";
import type { Repository } from "../git/repository.ts";
import { readKnownSecrets } from "../verify/credentials/known.ts";
import { Guards } from "../verify/guards/guards.ts";
import { Suite } from "../verify/suite.ts";
import type { VerifyTools } from "../verify/tools.ts";
import type { Workspace } from "./workspace.ts";

interface VerifyToolsOptions extends Pick<VerifyTools, "commit" | "planChecks" | "commands"> {
  repository: Repository;
  workspace: Workspace;
  settings: Settings;
  /** The commit whose tests are guarded. */
  base: string;
  /** The plan's path in the repository, if there is a plan. */
  planPath?: string;
}

/** Builds what the gates work with, for a run and for `proctor prove` alike. */
export function createVerifyTools(options: VerifyToolsOptions): VerifyTools {
  const { repository, workspace, settings, base, planPath, commit, planChecks, commands } = options;
  const knownSecrets = readKnownSecrets(repository, settings.copy, workspace.env);
  knownSecrets.catch(() => {}); // The credentials gate awaits this, and gets the error.
  return {
    repository,
    merger: workspace.merger,
    checks: workspace.checks,
    guards: new Guards({ repository, base, ...settings.guards }),
    suite: new Suite(repository, workspace.checks),
    commit,
    planChecks,
    commands,
    protectedFiles: planPath ? [planPath, CONFIG_FILE] : [CONFIG_FILE],
    setup: settings.setup ?? null,
    knownSecrets,
    proofRuns: settings.proofRuns,
    testEdits: settings.testEdits,
  };
}
