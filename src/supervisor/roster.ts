import type { Agent, Job } from "../agents/agent.ts";
import { createAgent, installedAgents, KNOWN_AGENTS } from "../agents/registry.ts";
import { UserError } from "../errors.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { unenforceableCaps } from "../rules/availability.ts";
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
    for (const name of [...this.chainFor({ agent: null }), settings.reviewer ?? main]) this.named(name);
  }

  /** Throws if there is no such agent, or it is not installed. */
  named(name: string): Agent {
    const { agentCmd, agents } = this.#settings;
    const own = Object.hasOwn(agents, name) ? agents[name] : undefined;
    const agent =
      this.#agents.get(name) ??
      createAgent(name, name === COMMAND && agentCmd ? { ...own, command: agentCmd } : own, this.#env);
    this.#agents.set(name, agent);
    return agent;
  }

  /** Refuses a plan that names an agent which cannot be had, before anything is spent on it. */
  vet(plan: Plan, planPath: string): void {
    for (const step of plan.steps.filter(({ done }) => !done)) {
      try {
        for (const name of this.chainFor(step)) this.named(name);
      } catch (error) {
        throw error instanceof UserError ? new UserError(`${planPath}:${step.line}: ${error.message}`) : error;
      }
    }
  }

  /** A step's agent, and then those that may stand in. One that the plan chose has only its own fallbacks. */
  chainFor({ agent }: Pick<Step, "agent">): string[] {
    const first = agent ?? this.main;
    return [first, ...(this.#settings.agents[first]?.fallback ?? (agent ? [] : this.#settings.fallback))];
  }

  limitsFor(agent: Agent): Job["limits"] {
    const { stall, timeout, agents } = this.#settings;
    return { stallMs: stall ?? agents[agent.name]?.stall ?? agent.capabilities.stallMs, timeoutMs: timeout };
  }

  capWarnings(): string[] {
    return [...this.#agents].flatMap(([name, { capabilities }]) =>
      unenforceableCaps(this.#settings, name, { cost: capabilities.reportsCost, tokens: capabilities.reportsTokens }),
    );
  }
}
