// `proctor init`: writes a proctor.toml and a sample plan, and never overwrites either.

import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { KNOWN_AGENTS } from "../../agents/registry.ts";
import { CONFIG_FILE, loadSettings, type Settings } from "../../config/settings.ts";
import { codeOf, messageOf, UserError } from "../../errors.ts";
import { resolveCommit, withRepository } from "../../git/repository.ts";
import { defaultChecks } from "../../verify/default-checks.ts";
import { findHooks } from "../../verify/hooks/find.ts";
import { RunAgents } from "../../workspace/run-agents.ts";
import { type SuiteTrial, trySuite, withScratchWorkspace } from "../suite-trial.ts";
import { SAMPLE_PLAN, SAMPLE_PLAN_FILE, sampleConfig } from "./samples.ts";

interface InitRequest {
  signal: AbortSignal;
  /** Called before the project's tests run, which can take minutes. */
  onSuite(checks: string[]): void;
}

export function init({ signal, onSuite }: InitRequest) {
  return withRepository(process.cwd(), process.env, async (repository) => {
    const settings = loadSettings(repository.root);
    const head = await resolveCommit(repository, "HEAD");
    const checks =
      settings.check ?? (head ? await defaultChecks(repository.objects, head, process.env) : []);
    const agent = chosenAgent(settings);
    const fromHere = (name: string) =>
      path.relative(process.cwd(), path.join(repository.root, name));

    // `require-green` would stop every run of a project whose tests fail, so they are tried first.
    let suite: SuiteTrial | null = null;
    if (head && checks.length > 0 && !existsSync(fromHere(CONFIG_FILE))) {
      onSuite(checks);
      suite = await withScratchWorkspace(repository, settings, signal, (workspace, signal) =>
        trySuite(workspace, head, checks, signal),
      );
    }

    const hasHooks = findHooks(repository).length > 0;
    const isGreen = suite?.failures.length === 0;
    const config = sampleConfig(agent.name ?? KNOWN_AGENTS[0] ?? "", checks[0] ?? "make test", {
      isGreen,
      hasHooks,
    });
    return {
      config: create(fromHere(CONFIG_FILE), config),
      plan: create(fromHere(SAMPLE_PLAN_FILE), SAMPLE_PLAN),
      agent,
      checks,
      suite,
      hasHooks,
      hasCommit: Boolean(head),
    };
  });
}

/** The agent that a run would use, or the reason why there is none. */
function chosenAgent(settings: Settings): { name?: string; problem?: string } {
  try {
    return { name: new RunAgents(settings, process.env).main };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { problem: error.message };
  }
}

/** Writes `file` unless something has that name. */
function create(file: string, text: string): { file: string; written: boolean } {
  try {
    writeFileSync(file, text, { flag: "wx" });
    return { file, written: true };
  } catch (error) {
    if (codeOf(error) === "EEXIST") return { file, written: false };
    throw new UserError(
      `${file} cannot be written (${messageOf(error)}); check the folder's permissions.`,
      { cause: error },
    );
  }
}
