// Decides which agent may start now, given the caps on spending, providers' rate limits, and
// agents that cannot work.

import type { Caps, Settings } from "../config/settings.ts";
import { sentence } from "../text/clip.ts";
import { formatCost } from "../text/cost.ts";
import { formatDuration } from "../text/duration.ts";
import type { AgentFailure } from "./claims.ts";
import { type Breakdown, type EndedAttempt, FalseStarts } from "./false-starts.ts";
import type { RunState, Spend } from "./state.ts";

const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 15 * 60_000;

export type AgentChoice =
  | { agent: string }
  | {
      /** When to ask again, in milliseconds since 1970. */
      retryAt: number;
    }
  | {
      /** Why no agent can start until a person acts, such as by raising a cap. */
      obstacle: string;
    };

/** Limits on a run's agents that come from outside the run, such as the terms of a deal. */
export interface AgentPolicy {
  /** Why `agent` may not start now, or null if it may. */
  obstacle(agent: string, state: RunState): string | null;
  /** Asked inside the transaction that starts `agent`. If it says no, `obstacle` must say why. */
  admit(agent: string, state: RunState): boolean;
  /** Called inside the transaction that completes the run. Returns notes to show the user. */
  onCompleted(state: RunState): string[];
}

interface Backoff {
  since: number;
  until: number;
  /** How many times in a row the agent has been unavailable. */
  failures: number;
  cause: string;
}

export class Availability {
  readonly #settings: Settings;
  readonly #backoffs = new Map<string, Backoff>();
  readonly #falseStarts = new Map<string, FalseStarts>();
  /** Why an agent cannot be used, for each agent that has said so. */
  readonly #unusable = new Map<string, string>();
  readonly #policy: AgentPolicy | null;
  /** Why no agent at all may start. */
  #fatal: string | null = null;

  constructor(settings: Settings, policy: AgentPolicy | null = null) {
    this.#settings = settings;
    this.#policy = policy;
  }

  /**
   * Notes whether an agent that has just ended was unavailable. If that starts a new backoff,
   * returns the time at which the agent may be tried again.
   */
  observe(agent: string, outage: AgentFailure | null, now: number): number | null {
    const backoff = this.#backoffs.get(agent);
    if (outage?.kind === "bad-key")
      this.#fatal ??= `${sentence(outage.message)} Log in to ${agent} again, or correct its key.`;
    if (outage?.kind === "unusable") {
      const why = `${agent} cannot be used. ${sentence(outage.message)}`;
      this.#unusable.set(agent, why);
      // A reviewer has no fallback, and no work lands without it.
      if (agent === this.#settings.reviewer) this.#fatal ??= why;
      return null;
    }
    // During a backoff, ignore attempts that began before it: they do not show that the limit
    // lifted.
    if (this.#fatal || (backoff && backoff.until > now)) return null;
    if (!outage) {
      this.#backoffs.delete(agent);
      return null;
    }
    const failures = (backoff?.failures ?? 0) + 1;
    const delay = Math.min(FIRST_BACKOFF_MS * 3 ** (failures - 1), LONGEST_BACKOFF_MS);
    const until = Math.max(outage.resetsAt ?? 0, now + delay);
    this.#backoffs.set(agent, {
      since: backoff?.since ?? now,
      until,
      failures,
      cause: sentence(outage.message),
    });
    return until;
  }

  /** Lets no further agent start. */
  halt(reason: string): void {
    this.#fatal ??= reason;
  }

  /** Notes how an attempt ended. Returns the finding that its agent cannot work, while it holds. */
  observeAttempt(agent: string, ended: EndedAttempt | null, now: number): Breakdown | null {
    const starts = this.#falseStarts.get(agent) ?? new FalseStarts();
    this.#falseStarts.set(agent, starts);
    if (ended) starts.observe(ended, now);
    return starts.breakdown;
  }

  /**
   * The first agent of `names` that may start, on `step` if one is given. `elapsed` is how long the
   * run has been up.
   */
  choose(
    names: string[],
    state: RunState,
    now: number,
    step?: string,
    elapsed = state.spend.ms + Math.max(0, now - state.updatedAt),
  ): AgentChoice {
    const obstacle =
      this.#fatal ?? capReached("The run", this.#settings, { ...state.spend, ms: elapsed });
    if (obstacle) return { obstacle };

    const choices = names.map((agent) => this.#choiceFor(agent, state, now, step));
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

  #choiceFor(agent: string, state: RunState, now: number, step?: string): AgentChoice {
    const unusable = this.#unusable.get(agent);
    if (unusable) return { obstacle: unusable };
    const breakdown = this.#falseStarts.get(agent)?.breakdown;
    if (breakdown && (breakdown.step === null || breakdown.step === step))
      return { obstacle: describeBreakdown(agent, breakdown) };
    const { agents, limitWait } = this.#settings;
    const spend = state.spendByAgent.get(agent) ?? { costUsd: null, tokens: null, ms: 0 };
    const capped =
      this.#policy?.obstacle(agent, state) ??
      capReached(`The agent ${agent}`, agents[agent] ?? {}, spend);
    if (capped) return { obstacle: capped };
    const backoff = this.#backoffs.get(agent);
    if (!backoff || backoff.until <= now) return { agent };
    if (backoff.until - backoff.since <= limitWait) return { retryAt: backoff.until };
    const when = new Date(backoff.until).toISOString();
    return {
      obstacle: `${backoff.cause} The agent ${agent} cannot be tried again before ${when}, which is past the limit-wait of ${formatDuration(limitWait)}.`,
    };
  }
}

export function describeBreakdown(agent: string, { step, message }: Breakdown): string {
  const evidence =
    step === null
      ? "it failed in the same way on different steps, with no work done"
      : `it failed on ${step} before its model had answered`;
  return `The agent ${agent} cannot work: ${evidence}. That costs no attempts. ${sentence(message)}`;
}

export interface ReachedCap {
  key: "max-cost" | "max-tokens" | "max-time";
  spent: string;
  cap: string;
}

export function reachedCaps({ maxCost, maxTokens, maxTime }: Caps, spend: Spend): ReachedCap[] {
  const reached = (
    key: ReachedCap["key"],
    spent: number | null,
    cap: number | undefined,
    format: (amount: number) => string,
    unit = "",
  ) =>
    cap !== undefined && (spent ?? 0) >= cap
      ? [{ key, spent: format(spent ?? 0) + unit, cap: format(cap) }]
      : [];
  return [
    ...reached("max-cost", spend.costUsd, maxCost, formatCost),
    ...reached("max-tokens", spend.tokens, maxTokens, String, " tokens"),
    ...reached("max-time", spend.ms, maxTime, formatDuration),
  ];
}

function capReached(who: string, caps: Caps, spend: Spend): string | null {
  const [first] = reachedCaps(caps, spend);
  return first
    ? `${who} has spent ${first.spent}, and its ${first.key} is ${first.cap}. Raise that to go on.`
    : null;
}

/** A warning for each cap that cannot be enforced because `agent` does not report that figure. */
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
