// Which agent may start now: caps on spending, and rests after a provider's limit.

import type { Caps, Settings } from "../config/settings.ts";
import { sentence } from "../text/clip.ts";
import { formatCost } from "../text/cost.ts";
import { formatDuration } from "../text/duration.ts";
import type { AgentFailure } from "./claims.ts";
import type { RunState, Spend } from "./state.ts";

const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 15 * 60_000;

export type Choice =
  | { agent: string }
  | {
      /** In milliseconds since 1970. */
      retryAt: number;
    }
  | {
      /** Only a person can lift this. */
      obstacle: string;
    };

interface Rest {
  since: number;
  until: number;
  /** Failures in a row. */
  strikes: number;
  cause: string;
}

export class Availability {
  readonly #settings: Settings;
  readonly #rests = new Map<string, Rest>();
  readonly #obstacleOf: (agent: string) => string | null;
  #halt: string | null = null;

  /** `obstacleOf` knows of what the run's own facts do not show, such as a deal. */
  constructor(settings: Settings, obstacleOf: (agent: string) => string | null = () => null) {
    this.#settings = settings;
    this.#obstacleOf = obstacleOf;
  }

  /** Takes in how an agent ended. Returns when it may be tried again, if that is news. */
  observe(agent: string, excuse: AgentFailure | null, now: number): number | null {
    const rest = this.#rests.get(agent);
    if (excuse?.kind === "bad-key")
      this.#halt ??= `${sentence(excuse.message)} Log in to ${agent} again, or correct its key.`;
    if (excuse?.kind === "unusable")
      this.#halt ??= `${agent} cannot be used. ${sentence(excuse.message)}`;
    // Attempts that were already under way say nothing about whether the limit has lifted.
    if (this.#halt || (rest && rest.until > now)) return null;
    if (!excuse) {
      this.#rests.delete(agent);
      return null;
    }
    const strikes = (rest?.strikes ?? 0) + 1;
    const backoff = Math.min(FIRST_BACKOFF_MS * 3 ** (strikes - 1), LONGEST_BACKOFF_MS);
    const until = Math.max(excuse.resetsAt ?? 0, now + backoff);
    this.#rests.set(agent, {
      since: rest?.since ?? now,
      until,
      strikes,
      cause: sentence(excuse.message),
    });
    return until;
  }

  /** The first agent of `chain` that may start. */
  choose(chain: string[], state: RunState, now: number): Choice {
    const elapsed = state.spend.ms + Math.max(0, now - state.updatedAt);
    const obstacle =
      this.#halt ?? capReached("The run", this.#settings, { ...state.spend, ms: elapsed });
    if (obstacle) return { obstacle };

    const choices = chain.map((agent) => this.#standing(agent, state, now));
    const ready = choices.find((choice) => "agent" in choice);
    const waits = choices.flatMap((choice) => ("retryAt" in choice ? choice.retryAt : []));
    if (ready) return ready;
    if (waits.length === 0)
      return {
        obstacle: choices
          .flatMap((choice) => ("obstacle" in choice ? choice.obstacle : []))
          .join(" "),
      };
    return {
      retryAt: Math.min(
        ...waits,
        now + (this.#settings.maxTime ?? Number.POSITIVE_INFINITY) - elapsed,
      ),
    };
  }

  #standing(agent: string, state: RunState, now: number): Choice {
    const { agents, limitWait } = this.#settings;
    const spend = state.spendByAgent.get(agent) ?? { costUsd: null, tokens: null, ms: 0 };
    const capped =
      this.#obstacleOf(agent) ?? capReached(`The agent ${agent}`, agents[agent] ?? {}, spend);
    if (capped) return { obstacle: capped };
    const rest = this.#rests.get(agent);
    if (!rest || rest.until <= now) return { agent };
    if (rest.until - rest.since <= limitWait) return { retryAt: rest.until };
    const when = new Date(rest.until).toISOString();
    return {
      obstacle: `${rest.cause} The agent ${agent} cannot be tried again before ${when}, which is past the limit-wait of ${formatDuration(limitWait)}.`,
    };
  }
}

function capReached(
  who: string,
  { maxCost, maxTokens, maxTime }: Caps,
  { costUsd, tokens, ms }: Spend,
): string | null {
  const reached = (spent: string, key: string, cap: string) =>
    `${who} has spent ${spent}, and its ${key} is ${cap}. Raise that to go on.`;
  if (maxCost !== undefined && (costUsd ?? 0) >= maxCost)
    return reached(formatCost(costUsd ?? 0), "max-cost", formatCost(maxCost));
  if (maxTokens !== undefined && (tokens ?? 0) >= maxTokens)
    return reached(`${tokens} tokens`, "max-tokens", String(maxTokens));
  if (maxTime !== undefined && ms >= maxTime)
    return reached(formatDuration(ms), "max-time", formatDuration(maxTime));
  return null;
}

/** A warning for each cap that covers `agent` and that it gives no figure for. */
export function unenforceableCaps(
  settings: Settings,
  agent: string,
  reports: { cost: boolean | null; tokens: boolean | null },
): string[] {
  const has = (cap: keyof Caps) =>
    settings[cap] !== undefined || settings.agents[agent]?.[cap] !== undefined;
  const warning = (figure: "cost" | "tokens", key: string) =>
    reports[figure] === null
      ? `${key} can be enforced for ${agent} only if it reports its ${figure}; max-time always can.`
      : `${key} cannot be enforced for ${agent}, which reports no ${figure}; max-time can.`;
  return [
    ...(settings.agents[agent]?.deal && !reports.cost ? [warning("cost", "The deal's price")] : []),
    ...(has("maxCost") && !reports.cost ? [warning("cost", "max-cost")] : []),
    ...(has("maxTokens") && !reports.tokens ? [warning("tokens", "max-tokens")] : []),
  ];
}
