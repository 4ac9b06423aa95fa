// Creates agents from their names and settings, and finds those that are installed.
import { UserError } from "../errors.ts";
import { which } from "../process/which.ts";
import type { AgentSettings } from "../rules/claims.ts";
import { remoteAgent } from "./a2a/agent.ts";
import { type AcpProgram, acpAgent } from "./acp/agent.ts";
import type { Agent } from "./agent.ts";
import type { Adapter } from "./cli/adapter.ts";
import { claude } from "./cli/claude.ts";
import { codex } from "./cli/codex.ts";
import { cliAgent } from "./cli/driver.ts";
import { gemini } from "./cli/gemini.ts";
import { opencode } from "./cli/opencode.ts";
import { commandAgent } from "./command.ts";

const ADAPTERS = new Map<string, Adapter>(Object.entries({ claude, codex, opencode, gemini }));

/** The CLIs that have an adapter, in order of preference. */
export const KNOWN_AGENTS: readonly string[] = [...ADAPTERS.keys()];

/** The agent called `name`, as its `[agents.NAME]` entry sets it up. */
export function createAgent(
  name: string,
  settings: AgentSettings | undefined,
  env: NodeJS.ProcessEnv,
): Agent {
  if (settings?.kind === "acp")
    return acpAgent(name, acpProgram(name, settings, env), settings, ADAPTERS);
  if (settings?.command !== undefined)
    return commandAgent(name, settings.command, settings.subagents);
  if (settings?.endpoint !== undefined) return remoteAgent(name, settings, env);

  const kind = settings?.kind ?? name;
  const adapter = ADAPTERS.get(kind);
  if (!adapter) {
    throw new UserError(
      `There is no agent called "${kind}"; use one of ${KNOWN_AGENTS.join(", ")}, or set \`command\`, \`endpoint\` or \`kind = "acp"\` under [agents.${name}] in proctor.toml.`,
    );
  }
  return cliAgent(name, adapter, findProgram(name, kind, settings, env), settings ?? {});
}

/** The command and arguments that start an agent of the kind "acp". */
export function acpProgram(
  name: string,
  settings: AgentSettings,
  env: NodeJS.ProcessEnv,
): AcpProgram {
  if (settings.command !== undefined) return { command: "/bin/sh", args: ["-c", settings.command] };
  return { command: findProgram(name, name, settings, env), args: settings.args ?? [] };
}

function findProgram(
  name: string,
  usual: string,
  settings: AgentSettings | undefined,
  env: NodeJS.ProcessEnv,
): string {
  const program = which(settings?.path ?? usual, env);
  if (program === null) {
    throw new UserError(
      settings?.path === undefined
        ? `${usual} is not on PATH; install it, or set \`path\` under [agents.${name}] in proctor.toml.`
        : `${settings.path} is not a program that can be run; correct \`path\` under [agents.${name}] in proctor.toml.`,
    );
  }
  return program;
}

/** The known agents on PATH, in order of preference. None is started. */
export function installedAgents(env: NodeJS.ProcessEnv): { name: string; path: string }[] {
  return KNOWN_AGENTS.flatMap((name) => {
    const path = which(name, env);
    return path === null ? [] : [{ name, path }];
  });
}
