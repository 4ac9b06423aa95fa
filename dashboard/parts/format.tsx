import type { RunSummary } from "../../src/queries/run.ts";
import { count } from "../../src/text/clip.ts";
import { formatCost } from "../../src/text/cost.ts";
import { formatDuration } from "../../src/text/duration.ts";
import { Signal, useSignal } from "../data/signal.ts";

const DAY_MS = 86_400_000;
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const minutes = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const seconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const when = (at: number) => dayAndTime.format(at);

/** As exact as an axis that covers `spanMs` needs. */
export const clock = (at: number, spanMs: number) =>
  (spanMs > DAY_MS ? dayAndTime : spanMs > 600_000 ? minutes : seconds).format(at);

export const fileName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;

/** Null when no agent said. */
export function spent({ costUsd, tokens }: Pick<RunSummary, "costUsd" | "tokens">): string | null {
  if (costUsd !== null) return formatCost(costUsd);
  return tokens === null ? null : count(tokens, "token");
}

const TICK_MS = 5000;
const ticks = new Signal(0);
const never = new Signal(0);
// One timer for all, so that a tick costs one frame.
setInterval(() => document.hidden || ticks.set(Date.now()), TICK_MS);

/** The time, renewed while `isTicking` and the tab is in view. */
export function useNow(isTicking: boolean): number {
  useSignal(isTicking ? ticks : never);
  return Date.now();
}

export function Elapsed({ from, to }: { from: number; to: number | null }) {
  const now = useNow(to === null);
  return formatDuration(Math.max(0, (to ?? now) - from));
}
