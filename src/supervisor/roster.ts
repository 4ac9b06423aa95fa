import type { Agent, Job } from "../agents/agent.ts";
import { createAgent, installedAgents, KNOWN_AGENTS } from "../agents/registry.ts";
import { UserError } from "../errors.ts";
import type { Plan, Step } from "../plan/plan.ts";
import type { Settings } from "../rules/settings.ts";

/** The name of the agent that `--agent-cmd` gives. */
const COMMAND = "command";

/** The agents that a run may use. */
export class Roster {
  readonly main: string;
  readonly #settings: Settings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #agents = new Map<string, Agent>();

  constructor(settings: Settings, env: NodeJS.ProcessEnv) {
    this.#settings = settings;
    this.#env = env;
    const main = settings.agentCmd
      ? COMMAND
      : (settings.agent ?? installedAgents(env)[0]?.name ?? Object.keys(settings.agents)[0]);
    if (!main) {
      throw new UserError(
        `No coding agent is on PATH; install one of ${KNOWN_AGENTS.join(", ")}, or give a command with --agent-cmd.`,
      );
    }
    this.main = main;
    this.named(main);
    if (settings.reviewer) this.named(settings.reviewer);
  }

  /** Throws if there is no such agent, or it is not installed. */
  named(name: string): Agent {
    const { agentCmd, agents } = this.#settings;
    const settings =
      name === COMMAND && agentCmd ? { command: agentCmd } : Object.hasOwn(agents, name) ? agents[name] : undefined;
    const agent = this.#agents.get(name) ?? createAgent(name, settings, this.#env);
    this.#agents.set(name, agent);
    return agent;
  }

  /** Refuses a plan that names an agent which cannot be had, before anything is spent on it. */
  vet(plan: Plan, planPath: string): void {
    for (const step of plan.steps.filter(({ done }) => !done)) {
      try {
        this.named(this.nameFor(step));
      } catch (error) {
        throw error instanceof UserError ? new UserError(`${planPath}:${step.line}: ${error.message}`) : error;
      }
    }
  }

  nameFor(step: Step): string {
    return step.agent ?? this.main;
  }

  limitsFor(agent: Agent): Job["limits"] {
    const { stall, timeout, agents } = this.#settings;
    return { stallMs: stall ?? agents[agent.name]?.stall ?? agent.capabilities.stallMs, timeoutMs: timeout };
  }
}
