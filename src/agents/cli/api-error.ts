// Classifies an error from a model provider as a usage limit, a bad key, an overload or a crash.
// CLIs often give no error code, so their wording is matched too. Only a CLI's own error events and
// log lines are passed in, never what a model or a tool wrote.
import type { AgentFailure } from "../../rules/claims.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { resetTimeIn } from "./reset-time.ts";

type FailureKind = AgentFailure["kind"];

export interface ApiError {
  text: string;
  /** The HTTP status, if the CLI gives it. */
  status?: number | null;
  resetsAt?: number;
  /** When a usage limit lifts. It says nothing about any other kind of failure. */
  limitResetsAt?: number;
  /** The kind of failure to assume if neither the status nor the wording identifies one. */
  otherwise?: FailureKind;
}

const READ_CHARS = 2000;

const MESSAGE_PATTERNS: [FailureKind, RegExp][] = [
  ["usage-limit", /\b(usage|rate|spend(ing)?)[ _](limit|cap)|too many requests/i],
  [
    "usage-limit",
    /\b(\d+-hour|hourly|daily|weekly|monthly|plan) (limit|cap|quota|allowance)|hit your \w* ?limit/i,
  ],
  ["usage-limit", /\bout of (extra )?usage|resource.exhausted/i],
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

const MESSAGE_PREFIXES: Partial<Record<FailureKind, string>> = {
  "usage-limit": "The agent has reached a usage limit",
  overloaded: "The agent's provider is overloaded or out of reach",
  "bad-key": "The agent's key or login was refused",
};

export function failureOfApiError(error: ApiError): AgentFailure {
  const text = printable(error.text.slice(0, READ_CHARS));
  const statedReset = resetTimeIn(text, Date.now());
  // An error that says when to come back is a limit, whatever else it says.
  const kind =
    kindOf(error.status ?? 0, text) ??
    error.otherwise ??
    ((error.limitResetsAt ?? statedReset) ? "usage-limit" : "crashed");
  const message = `${MESSAGE_PREFIXES[kind] ?? "The agent failed"}: ${oneLine(text, 400)}`;
  const isTemporary = kind === "usage-limit" || kind === "overloaded";
  const limitResetsAt = kind === "usage-limit" ? error.limitResetsAt : undefined;
  const resetsAt = isTemporary ? (error.resetsAt ?? limitResetsAt ?? statedReset) : undefined;
  return resetsAt === undefined ? { kind, message } : { kind, message, resetsAt };
}

function kindOf(status: number, text: string): FailureKind | undefined {
  if (status === 401) return "bad-key";
  if (status === 402 || status === 429) return "usage-limit";
  if (status >= 500) return "overloaded";
  // Providers also answer 400 or 403 to a wrong key or an empty account.
  return (
    MESSAGE_PATTERNS.find(([, wording]) => wording.test(text))?.[0] ??
    (status === 403 ? "bad-key" : undefined)
  );
}
