// Formats times, costs and file names, and keeps elapsed times ticking.
import type { RunSummary } from "../../src/queries/run.ts";
import { count } from "../../src/text/clip.ts";
import { formatCost } from "../../src/text/cost.ts";
import { formatDuration } from "../../src/text/duration.ts";
import { Signal, useSignal } from "../data/signal.ts";

const DAY_MS = 86_400_000;
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const minutes = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const seconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const formatDateTime = (at: number) => dayAndTime.format(at);

/** Formats a time for an axis that covers `spanMs`: the shorter the span, the finer the time. */
export const formatAxisTime = (at: number, spanMs: number) =>
  (spanMs > DAY_MS ? dayAndTime : spanMs > 600_000 ? minutes : seconds).format(at);

/** Formats the cost, or else the token count. Returns null if no agent reported either. */
export function formatSpend({
  costUsd,
  tokens,
}: Pick<RunSummary, "costUsd" | "tokens">): string | null {
  if (costUsd !== null) return formatCost(costUsd);
  return tokens === null ? null : count(tokens, "token");
}

/** A timer that all components share, so that a tick causes one render however many use it. */
function ticksEvery(ms: number): Signal<number> {
  const ticks = new Signal(0);
  setInterval(() => document.hidden || ticks.set(Date.now()), ms);
  return ticks;
}

const [often, seldom, never] = [ticksEvery(5000), ticksEvery(20_000), new Signal(0)];

/**
 * Returns the current time, and re-renders while something that began at `since` goes on: often in
 * its first minute, then less often. With null, it never re-renders.
 */
export function useNow(since: number | null): number {
  const now = Date.now();
  useSignal(since === null ? never : now - since < 60_000 ? often : seldom);
  return now;
}

export function Elapsed({ from, to }: { from: number; to: number | null }) {
  const now = useNow(to === null ? from : null);
  return formatDuration(Math.max(0, (to ?? now) - from));
}
