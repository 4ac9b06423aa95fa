// The half of a receipt that is written before verification: trailers in the commit's message.
// They travel with any clone, and are all that an audit needs.
import type { Check } from "../plan/plan.ts";

export interface Receipt {
  run: string;
  step: string;
  attempt: number;
  agent: string;
  checks: Check[];
  /** Commands among `checks` that were known to fail, through no fault of this step. */
  red: string[];
  /** `--setup`, if it was given. */
  setup: string | null;
}

export function withReceipt(message: string, receipt: Receipt): string {
  const trailers = [
    ["Run", receipt.run],
    ["Step", receipt.step],
    ["Attempt", String(receipt.attempt)],
    ["Agent", receipt.agent],
    ...(receipt.setup === null ? [] : [["Setup", receipt.setup]]),
    ...receipt.checks.map((check) => (check.kind === "file" ? ["File", check.path] : ["Check", check.command])),
    ...receipt.red.map((command) => ["Known-Red", command]),
  ];
  const lines = trailers.map(([key, value = ""]) => `Proctor-${key}: ${encode(value)}\n`).join("");
  // A template may end in trailers of its own, and git reads only the last paragraph.
  const text = message.trim().replace(/^(?=Proctor-[\w-]+: )/gm, "> ");
  return `${text}${/\n\n([\w-]+: .*\n?)+$/.test(text) ? "\n" : "\n\n"}${lines}`;
}

export function readReceipt(message: string): Receipt | null {
  const paragraph = message.trimEnd().split("\n\n").at(-1) ?? "";
  const trailers = [...paragraph.matchAll(/^Proctor-([\w-]+): ([^\n]*)$/gm)];
  const all = (key: string) => trailers.filter(([, name]) => name === key).map(([, , value = ""]) => decode(value));
  const [run, step, attempt, agent, setup] = ["Run", "Step", "Attempt", "Agent", "Setup"].map((key) => all(key)[0]);
  if (run === undefined || step === undefined || agent === undefined) return null;
  const checks = [
    ...all("Check").map((command): Check => ({ kind: "command", command })),
    ...all("File").map((path): Check => ({ kind: "file", path })),
  ];
  return { run, step, attempt: Number(attempt), agent, checks, red: all("Known-Red"), setup: setup ?? null };
}

/** Most values stand as they are. One that a trailer cannot hold is written as a JSON string. */
function encode(value: string): string {
  if (!/^$|^["\s]|\s$|[\p{Cc}\u2028\u2029]/u.test(value)) return value;
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`);
}

function decode(value: string): string {
  try {
    return value.startsWith('"') ? JSON.parse(value) : value;
  } catch {
    return value; // Somebody has edited it. It is then run as it stands.
  }
}
