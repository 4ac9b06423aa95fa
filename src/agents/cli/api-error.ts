// Whose fault an error is. Only a CLI's own error events and log lines come here, never what a model or tool wrote.
import type { AgentFailure } from "../../rules/claims.ts";
import { oneLine } from "../../text/clip.ts";
import { parseDuration } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";

type Kind = AgentFailure["kind"];

export interface ApiError {
  text: string;
  /** The HTTP status, if the CLI gives it. */
  status?: number | null;
  resetsAt?: number;
  /** What it counts as if neither the status nor the wording says. */
  otherwise?: Kind;
}

const READ_CHARS = 2000;

const WORDING: [Kind, RegExp][] = [
  ["usage-limit", /\b(usage|rate|spend(ing)?) (limit|cap)|hit your \w* ?limit|too many requests/i],
  [
    "usage-limit",
    /quota exceeded|(exceeded|exhausted) your|insufficient.quota|credit balance|out of credits/i,
  ],
  [
    "bad-key",
    /(invalid|incorrect|missing) (x-)?api.key|api key (is )?(not valid|missing|invalid|expired)/i,
  ],
  ["bad-key", /not logged in|(sign|log) in again|run \/login|^missing environment variable/i],
  [
    "overloaded",
    /overloaded|at capacity|high demand|stream disconnected|fetch failed|(cannot|unable to) connect/i,
  ],
];

const OPENINGS: Partial<Record<Kind, string>> = {
  "usage-limit": "The agent has reached a usage limit",
  overloaded: "The agent's provider is overloaded or out of reach",
  "bad-key": "The agent's key or login was refused",
};

export function failureOfApiError(error: ApiError): AgentFailure {
  const text = printable(error.text.slice(0, READ_CHARS));
  const kind = kindOf(error.status ?? 0, text) ?? error.otherwise ?? "crashed";
  const message = `${OPENINGS[kind] ?? "The agent failed"}: ${oneLine(text, 400)}`;
  const lifts = kind === "usage-limit" || kind === "overloaded";
  const resetsAt = lifts
    ? (error.resetsAt ?? resetAfterWait(text) ?? resetAtClockTime(text))
    : undefined;
  return resetsAt === undefined ? { kind, message } : { kind, message, resetsAt };
}

function kindOf(status: number, text: string): Kind | undefined {
  if (status === 401) return "bad-key";
  if (status === 402 || status === 429) return "usage-limit";
  if (status >= 500) return "overloaded";
  // Providers also answer 400 or 403 to a wrong key or an empty account.
  return (
    WORDING.find(([, wording]) => wording.test(text))?.[0] ??
    (status === 403 ? "bad-key" : undefined)
  );
}

/** "Please retry in 23.5s", "Your quota will reset after 3h2m1s". */
function resetAfterWait(text: string): number | undefined {
  const [, wait = ""] =
    /(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+(?:ms|[smhd]))+)\b/i.exec(text) ?? [];
  const waitMs = parseDuration(wait);
  return waitMs === null ? undefined : Date.now() + Math.ceil(waitMs);
}

/** Codex's "try again at 3:05 PM" or "at Jan 2nd, 2027 3:05 PM", which is local time with the seconds cut off. */
function resetAtClockTime(text: string): number | undefined {
  const [, day, year, time] =
    /try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i.exec(text) ?? [];
  const minute = Date.parse(`${day ? `${day} ${year}` : new Date().toDateString()} ${time}`);
  return time === undefined || Number.isNaN(minute) ? undefined : minute + 60_000;
}
