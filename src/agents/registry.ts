import { UserError } from "../errors.ts";
import { which } from "../process/which.ts";
import type { AgentSettings } from "../rules/claims.ts";
import type { Agent } from "./agent.ts";
import { commandAgent } from "./command.ts";

/** The CLIs that have an adapter, in order of preference. */
export const KNOWN_AGENTS: readonly string[] = ["claude", "codex", "opencode", "gemini"];

/** The agent called `name`, as its `[agents.NAME]` entry sets it up. */
export function createAgent(name: string, settings: AgentSettings | undefined, env: NodeJS.ProcessEnv): Agent {
  if (settings?.command !== undefined) return commandAgent(name, settings.command);

  const kind = settings?.kind ?? name;
  if (!KNOWN_AGENTS.includes(kind)) {
    throw new UserError(
      `There is no agent called "${kind}"; use one of ${KNOWN_AGENTS.join(", ")}, or set \`command\` under [agents.${name}] in proctor.toml.`,
    );
  }
  const program = which(settings?.path ?? kind, env);
  if (program === null) {
    throw new UserError(
      settings?.path === undefined
        ? `${kind} is not on PATH; install it, or set \`path\` under [agents.${name}] in proctor.toml.`
        : `${settings.path} is not a program that can be run; correct \`path\` under [agents.${name}] in proctor.toml.`,
    );
  }
  throw new UserError(`${kind} cannot be driven by this build; use --agent-cmd.`);
}

/** The known agents on PATH, in order of preference. None is started. */
export function installedAgents(env: NodeJS.ProcessEnv): { name: string; path: string }[] {
  return KNOWN_AGENTS.flatMap((name) => {
    const path = which(name, env);
    return path === null ? [] : [{ name, path }];
  });
}
