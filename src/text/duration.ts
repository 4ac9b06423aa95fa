const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/gy;

/**
 * Parses a duration such as `90s`, `5m` or `1h30m` into milliseconds. Null if `text` is not a
 * duration.
 */
export function parseDuration(text: string): number | null {
  const written = text.trim().toLowerCase();
  const parts = [...written.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== written) return null;
  return parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const pair = (large: string, small: number, unit: string) =>
    small > 0 ? `${large}${small}${unit}` : large;
  if (seconds < 3600) return pair(`${Math.floor(seconds / 60)}m`, seconds % 60, "s");
  return pair(`${Math.floor(seconds / 3600)}h`, Math.floor(seconds / 60) % 60, "m");
}
