import type { Agent, Job } from "../agents/agent.ts";
import { createAgent, installedAgents, KNOWN_AGENTS } from "../agents/registry.ts";
import type { Settings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import { ANY_AGENT, workersAgent } from "../fleet/agent.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { isToRun } from "../plan/plan.ts";
import { unenforceableCaps } from "../rules/availability.ts";
import { agentsOf, mustDifferFrom } from "../rules/eligibility.ts";
import type { RunState } from "../rules/state.ts";

/** The name of the agent that `--agent-cmd` gives. */
export const COMMAND = "command";

/** The agents that a run may use. */
export class RunAgents {
  readonly main: string;
  readonly #settings: Settings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #agents = new Map<string, Agent>();

  constructor(settings: Settings, env: NodeJS.ProcessEnv, custom?: Agent) {
    this.#settings = settings;
    this.#env = env;
    if (custom) this.#agents.set(custom.name, custom);
    if (settings.temporal && settings.agentCmd)
      throw new UserError(
        "With --temporal each worker runs its own agent; give --agent-cmd to `proctor worker` instead.",
      );
    const main = settings.temporal
      ? (settings.agent ?? ANY_AGENT)
      : settings.agentCmd
        ? COMMAND
        : (settings.agent ?? installedAgents(env)[0]?.name ?? Object.keys(settings.agents)[0]);
    if (!main) {
      throw new UserError(
        `No coding agent is on PATH; install one of ${KNOWN_AGENTS.join(", ")}, or give a command with --agent-cmd.`,
      );
    }
    this.main = main;
    if (settings.agents[settings.reviewer ?? ""]?.deal)
      throw new UserError(
        `${settings.reviewer} is hired for steps under a deal, so choose another reviewer.`,
      );
    for (const name of [...this.#withFallbacks(null), settings.reviewer ?? main]) this.named(name);
  }

  /** For a start that gives no work to agents, on a machine that may have none installed. */
  static none(settings: Settings, env: NodeJS.ProcessEnv): RunAgents {
    const onlyAFailure = { agentCmd: "false", agents: {}, fallback: [], reviewer: undefined };
    return new RunAgents({ ...settings, ...onlyAFailure }, env);
  }

  /** The agent called `name`. Throws if there is no such agent, or it is not installed. */
  named(name: string): Agent {
    const { agentCmd, agents } = this.#settings;
    const own = Object.hasOwn(agents, name) ? agents[name] : undefined;
    if (this.#settings.temporal && !own?.endpoint) return workersAgent(name);
    const agent =
      this.#agents.get(name) ??
      createAgent(
        name,
        name === COMMAND && agentCmd ? { ...own, command: agentCmd } : own,
        this.#env,
      );
    this.#agents.set(name, agent);
    return agent;
  }

  /** Refuses a plan that names an agent which cannot be had, before anything is spent on it. */
  validate(plan: Plan, planPath: string): void {
    for (const step of plan.steps.filter(isToRun)) {
      try {
        const choices = this.#choicesFor(step, plan);
        for (const name of choices) this.named(name);
        if (choices.length === 0) {
          throw new UserError(
            `This step is for ${step.providers.join(" or ")} alone; install one, or set it up under [agents.NAME] in proctor.toml.`,
          );
        }
        const rival = mustDifferFrom(plan, step).find(
          (other) =>
            !other.done && new Set([...choices, ...this.#choicesFor(other, plan)]).size < 2,
        );
        if (rival) {
          throw new UserError(
            `This step and ${rival.id} must have different agents, and there is only ${choices[0]}; add another under [agents.NAME] in proctor.toml.`,
          );
        }
      } catch (error) {
        throw error instanceof UserError
          ? new UserError(`${planPath}:${step.line}: ${error.message}`, { cause: error })
          : error;
      }
    }
  }

  /**
   * The agents that may take a step now, in order of preference. If another step must have a
   * different agent and has only one choice, that agent is left out.
   */
  eligibleFor(step: Step, state: RunState): string[] {
    const taken = new Set(
      mustDifferFrom(state.plan, step).flatMap((rival) => {
        const choices = rival.done ? [] : this.#choicesFor(rival, state.plan);
        return [...agentsOf(state, rival), ...(choices.length === 1 ? choices : [])];
      }),
    );
    return this.#choicesFor(step, state.plan).filter((name) => !taken.has(name));
  }

  #choicesFor(step: Step, plan: Plan): string[] {
    const { agent, providers } = step;
    const usual = this.#withFallbacks(agent);
    if (providers.length === 0 && mustDifferFrom(plan, step).length === 0) return usual;
    const { agents } = this.#settings;
    const others = agent
      ? []
      : [...Object.keys(agents), ...providers].filter((name) => this.#exists(name));
    const allowed = (name: string) =>
      providers.length === 0 ||
      [name, agents[name]?.kind].some((word) => providers.includes(word ?? name));
    return [...new Set([...usual, ...others])].filter(allowed);
  }

  #exists(name: string): boolean {
    try {
      return Boolean(this.named(name));
    } catch (error) {
      if (error instanceof UserError) return false;
      throw error;
    }
  }

  /**
   * An agent followed by its fallbacks. An agent that the plan names gets only its own fallbacks,
   * not the run's.
   */
  #withFallbacks(agent: string | null): string[] {
    const first = agent ?? this.main;
    return [
      first,
      ...(this.#settings.agents[first]?.fallback ?? (agent ? [] : this.#settings.fallback)),
    ];
  }

  limitsFor(agent: Agent): Job["limits"] {
    const { stall, timeout, agents } = this.#settings;
    return {
      stallMs: stall ?? agents[agent.name]?.stall ?? agent.capabilities.stallMs,
      timeoutMs: timeout,
    };
  }

  /** Warnings about settings that the agents of `plan` cannot honour. */
  warnings(plan: Plan): string[] {
    const { fanout, reviewer } = this.#settings;
    const stepAgents = new Set(
      plan.steps.flatMap((step) => (isToRun(step) ? this.#choicesFor(step, plan) : [])),
    );
    const uncapped = [...new Set([...stepAgents, ...(reviewer ? [reviewer] : [])])].flatMap(
      (name) => {
        const { reportsCost, reportsTokens } = this.named(name).capabilities;
        return unenforceableCaps(this.#settings, name, {
          cost: reportsCost,
          tokens: reportsTokens,
        });
      },
    );
    const fanOutWarnings =
      fanout === "native"
        ? [...stepAgents].flatMap((name) => fanOutWarning(this.named(name)) ?? [])
        : [];
    return [...uncapped, ...fanOutWarnings];
  }
}

function fanOutWarning({ name, capabilities }: Agent): string | null {
  if (!capabilities.subagents)
    return `${name} has no subagents, so despite fanout native it is started once for each step.`;
  return capabilities.omitsSubagentSpend
    ? `${name} does not report what its subagents spend, so with fanout native its figures are too low, and neither max-cost nor max-tokens can be enforced; max-time can.`
    : null;
}
