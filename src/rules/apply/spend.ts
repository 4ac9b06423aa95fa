import type { Usage } from "../claims.ts";
import type { RunState, Spend } from "../state.ts";

export const UNKNOWN: Usage = { tokens: null, costUsd: null };

export function spendOf(state: RunState, agent: string): Spend {
  const spend = state.spendByAgent.get(agent) ?? { ...UNKNOWN, ms: 0 };
  state.spendByAgent.set(agent, spend);
  return spend;
}

/**
 * Records an agent's usage. Agents report running totals, so each report replaces the one before.
 */
export function recordUsage(spend: Spend, before: Usage, after: Usage): void {
  for (const key of ["tokens", "costUsd"] as const) {
    const now = after[key];
    if (now !== null)
      spend[key] = Number(((spend[key] ?? 0) + now - (before[key] ?? 0)).toFixed(9));
  }
}
