// When each attempt and each check ran, and what the run had cost by then.

import { addUsage, type Usage } from "../rules/claims.ts";
import type { Attempt, AttemptEnd, RunState } from "../rules/state.ts";
import type { CheckResult } from "../rules/verification.ts";
import { endOf, resultsOf } from "./attempt.ts";

export interface AttemptSpan {
  step: string;
  attempt: number;
  agent: string;
  /** The timeline's row, from 1: the first agent slot that was free when the attempt began. */
  worker: number;
  startedAt: number;
  /** When the agent finished, and when the attempt had its outcome. Each is null until then. */
  returnedAt: number | null;
  endedAt: number | null;
  outcome: AttemptEnd["as"] | null;
  checks: Pick<CheckResult, "check" | "passed" | "startedAt" | "durationMs">[];
}

export interface SpendPoint {
  at: number;
  /** Totals so far. */
  costUsd: number;
  tokens: number;
}

/** One span for each attempt. If the run is not `alive`, open attempts end at its last fact. */
export function timelineOf(state: RunState, alive: boolean): AttemptSpan[] {
  const freeAt: number[] = [];
  const stoppedAt = alive ? null : state.updatedAt;
  return state.attempts.map((attempt) => {
    const { step, agent, startedAt } = attempt;
    const endedAt = endOf(attempt) ?? stoppedAt;
    const returnedAt = attempt.returnedAt ?? endedAt;
    const free = freeAt.findIndex((time) => time <= startedAt);
    const lane = free === -1 ? freeAt.length : free;
    freeAt[lane] = returnedAt ?? Infinity;
    const checks = resultsOf(attempt).map(({ check, passed, startedAt, durationMs }) => ({
      check,
      passed,
      startedAt,
      durationMs,
    }));
    const outcome = attempt.end?.as ?? null;
    return {
      step,
      attempt: attempt.number,
      agent,
      worker: lane + 1,
      startedAt,
      returnedAt,
      endedAt,
      outcome,
      checks,
    };
  });
}

/** An attempt's spend is placed when its agent ended or, if it never did, last reported it. */
export function spendOverTime({ attempts, otherSpend, updatedAt }: RunState): SpendPoint[] {
  const timeOf = (attempt: Attempt) => attempt.returnedAt ?? attempt.spentAt ?? updatedAt;
  const total = { costUsd: 0, tokens: 0 };
  return attempts
    .map((attempt) => ({ at: timeOf(attempt), ...addUsage(attempt.usage, attempt.reviewUsage) }))
    .concat(otherSpend)
    .filter(({ costUsd, tokens }) => costUsd !== null || tokens !== null)
    .sort((a, b) => a.at - b.at)
    .map((part) => {
      for (const key of ["costUsd", "tokens"] as const) total[key] += part[key] ?? 0;
      return { at: part.at, ...total };
    });
}

/** The part of a run's `total` that was spent after `since`. */
export function spentSince(since: number, spend: SpendPoint[], total: Usage): Usage {
  const before = spend.findLast(({ at }) => at <= since);
  const part = (key: keyof Usage) =>
    total[key] === null
      ? null
      : Math.max(0, Number((total[key] - (before?.[key] ?? 0)).toFixed(6)));
  return { costUsd: part("costUsd"), tokens: part("tokens") };
}
