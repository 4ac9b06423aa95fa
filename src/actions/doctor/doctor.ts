// `proctor doctor`: finds out whether a run could start here, and what to do if not.

import { existsSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { CONFIG_FILE, type Flags, loadSettings, type Settings } from "../../config/settings.ts";
import { gitVersion, type Repository, withRepository } from "../../git/repository.ts";
import { checkFindings } from "./checks.ts";
import { type Diagnosis, examine, ok } from "./diagnosis.ts";
import { agentFindings, nodeFinding, sandboxFindings, storeFindings } from "./machine.ts";
import { projectFindings } from "./project.ts";
import { serviceFindings } from "./services.ts";

/**
 * Examines the machine and the repository. A test that depends on something already found broken is
 * skipped, so one cause is reported once.
 */
export async function diagnose(flags: Flags, signal: AbortSignal): Promise<Diagnosis[]> {
  const git = await examine("git", async () => [ok("git", await gitVersion(process.env))]);
  const machine = [nodeFinding(), ...git, ...(await storeFindings())];
  const place =
    git[0]?.status === "ok"
      ? await examine("repository", () =>
          withRepository(process.cwd(), process.env, (repository) =>
            repositoryFindings(repository, flags, signal),
          ),
        )
      : [];
  if (place[0]?.status === "ok") return [...machine, ...place];
  // No proctor.toml can exist under the null device, so this loads the default settings.
  return [
    ...machine,
    ...place,
    ...(await agentFindings(loadSettings(os.devNull, flags), process.cwd())),
  ];
}

async function repositoryFindings(
  repository: Repository,
  flags: Flags,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const { root } = repository;
  const withSettings = async (settings: Settings) => {
    const found = await Promise.all([
      agentFindings(settings, root),
      projectFindings(repository, settings),
      sandboxFindings(settings),
    ]);
    const source = existsSync(path.join(root, CONFIG_FILE)) ? CONFIG_FILE : "the defaults";
    const findings = [ok("settings", source), ...found.flat()];
    const canRunChecks = found
      .slice(1)
      .every((group) => group.every(({ status }) => status !== "problem"));
    if (!canRunChecks) return findings;
    const services = await serviceFindings(repository, settings, signal);
    findings.push(...services);
    if (services.some(({ status }) => status === "problem")) return findings;
    return [...findings, ...(await checkFindings(repository, settings, signal))];
  };
  return [
    ok("repository", root),
    ...(await examine("settings", () => withSettings(loadSettings(root, flags)))),
  ];
}
