// Gives steps their attempts back when it turns out that their agent cannot work at all.
import { describeBreakdown } from "../../rules/availability.ts";
import type { Fact } from "../../rules/facts.ts";
import type { Breakdown, EndedAttempt } from "../../rules/false-starts.ts";
import { type Attempt, recordOf, runningAttempts } from "../../rules/state.ts";
import type { ActiveRun } from "../active-run.ts";

/**
 * Notes how `attempt` ended, and returns the finding that its agent cannot work once that is sure.
 * It is not sure while the agent has other attempts under way, since one of them may yet succeed.
 * `ended` is null for an attempt that says nothing about the agent, such as a canceled one.
 */
export function confirmedBreakdown(
  { lease, availability }: ActiveRun,
  { agent, serial }: Attempt,
  ended: EndedAttempt | null,
): Breakdown | null {
  const breakdown = availability.observeAttempt(agent, ended, Date.now());
  if (!breakdown) return null;
  const isStillAtWork = runningAttempts(lease.state).some(
    (other) => other.agent === agent && other.serial !== serial,
  );
  return isStillAtWork ? null : breakdown;
}

export function refundAttempts(
  { lease, settings }: ActiveRun,
  agent: string,
  breakdown: Breakdown,
): void {
  const refunds = breakdown.attempts
    .filter(({ step, number }) => {
      const { end } = recordOf(lease.state, step).attempts[number - 1] ?? {};
      return end?.as === "refused";
    })
    .map(({ step, number }): Fact => ({ type: "attempt.refunded", step, attempt: number }));
  if (refunds.length > 0) lease.record(...refunds);
  // Without a fallback the run ends, and gives these words as its reason.
  const fallbacks = settings.agents[agent]?.fallback ?? settings.fallback;
  if (fallbacks.some((name) => name !== agent)) lease.warn(describeBreakdown(agent, breakdown));
}
