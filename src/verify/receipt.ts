// A receipt is the `Proctor-` trailers in a landed commit's message, which name its checks.
// The trailers travel with any clone, and are all that `proctor audit` needs.
import type { Check } from "../plan/plan.ts";
import { checkId } from "../rules/checks.ts";
import { isTrailers, MAX_LINE } from "../rules/commit-message.ts";
import { oneLine } from "../text/clip.ts";
import { inert } from "../text/inert.ts";

const REQUIRED = ["Run", "Step", "Attempt", "Agent"];
const REPEATABLE = ["Check", "File", "Hidden", "Known-Red"];
const KEYS = [...REQUIRED, "Merged", "Setup", ...REPEATABLE];

/** Stands for the step in the receipt of a merge or a squash. No step can have this id. */
export const MERGE_STEP = "(merge)";

export interface Receipt {
  run: string;
  step: string;
  attempt: number;
  agent: string;
  /** For a merge or a squash, the commit that it brings in. */
  merged?: string;
  checks: Check[];
  /**
   * In a receipt that was read back, the ids of its hidden checks. They are not among `checks`,
   * since a receipt does not hold their commands.
   */
  hidden?: string[];
  /** Commands among `checks` that were known to fail, through no fault of this step. */
  red: string[];
  /** The `--setup` command, if one was given. */
  setup: string | null;
}

export function withReceipt(message: string, receipt: Receipt): string {
  const trailers = [
    ["Run", receipt.run],
    ["Step", receipt.step],
    ["Attempt", String(receipt.attempt)],
    ["Agent", receipt.agent],
    ...(receipt.merged ? [["Merged", receipt.merged]] : []),
    ...(receipt.setup === null ? [] : [["Setup", receipt.setup]]),
    ...receipt.checks.map(trailerOf),
    ...receipt.red.map((command) => ["Known-Red", command]),
  ];
  const lines = trailers.map(([key = "", value = ""]) => `${trailer(key, value)}\n`).join("");
  // A template may end in trailers of its own, and git reads only the last paragraph.
  const text = message.trim().replace(/^(?=Proctor-[\w-]+: )/gm, "> ");
  return `${text}${endsInTrailers(text) ? "\n" : "\n\n"}${lines}`;
}

function trailerOf(check: Check): string[] {
  if (check.kind === "file") return ["File", check.path];
  return [check.hidden ? "Hidden" : "Check", checkId(check)];
}

function endsInTrailers(text: string): boolean {
  const [, ...body] = text.split(/\n{2,}/);
  return isTrailers(body.at(-1) ?? "");
}

/** Why the receipt in `message` cannot be trusted to list all of its checks, or null if it can. */
export function flawInReceipt(message: string): string | null {
  const lines = message.trimEnd().split(/\n(?! )/); // An indented line continues a trailer.
  const paragraph = lines.lastIndexOf("") + 1;
  const first = lines.findIndex((line, at) =>
    (at < paragraph ? /^Proctor-[\w-]+: / : /^Proctor-/).test(line),
  );
  if (first < 0) return "It has no receipt, so proctor never verified it.";
  const flaw = (what: string) => `Its receipt cannot be read: ${what}.`;
  if (first < paragraph)
    return flaw("it is not all in the message's last paragraph, as when commits were squashed");

  const keys = new Set<string>();
  for (const line of lines.slice(first)) {
    if (/^(?!Proctor-)[\w-]+: /.test(line)) continue; // Such as a sign-off that was added later.
    const [, key = "", value = ""] = line.match(/^Proctor-([\w-]+): (.+)$/s) ?? [];
    // Receipts of version 0.1.0 have each value on one line, however long.
    const isAsWritten = trailer(key, decode(value)) === line || encode(decode(value)) === value;
    const isWellFormed = key === "Attempt" ? /^\d+$/.test(value) : isAsWritten;
    if (!KEYS.includes(key) || !isWellFormed)
      return flaw(`proctor does not write the line \`${oneLine(line)}\``);
    if (keys.has(key) && !REPEATABLE.includes(key)) return flaw(`it has Proctor-${key} twice`);
    keys.add(key);
  }
  const missing = REQUIRED.find((key) => !keys.has(key));
  return missing ? flaw(`it lacks Proctor-${missing}`) : null;
}

export function readReceipt(message: string): Receipt | null {
  const paragraph = message.trimEnd().split("\n\n").at(-1) ?? "";
  const trailers = [...paragraph.matchAll(/^Proctor-([\w-]+): ([^\n]*(?:\n [^\n]*)*)$/gm)];
  const all = (key: string) =>
    trailers.filter(([, name]) => name === key).map(([, , value = ""]) => decode(value));
  const [run, step, attempt, agent, setup] = ["Run", "Step", "Attempt", "Agent", "Setup"].map(
    (key) => all(key)[0],
  );
  if (run === undefined || step === undefined || agent === undefined) return null;
  const checks = [
    ...all("Check").map((command): Check => ({ kind: "command", command })),
    ...all("File").map((path): Check => ({ kind: "file", path })),
  ];
  return {
    run,
    step,
    attempt: Number(attempt),
    agent,
    ...(all("Merged").length > 0 && { merged: all("Merged")[0] }),
    checks,
    ...(all("Hidden").length > 0 && { hidden: all("Hidden") }),
    red: all("Known-Red"),
    setup: setup ?? null,
  };
}

/** Writes one trailer, folded so that no line is too long for commitlint. */
function trailer(key: string, value: string): string {
  const start = `Proctor-${key}: `;
  // Git is asked to search for these, so they stay as they are.
  if (key === "Run" || key === "Step") return start + encode(value);
  const isInert = inert(value) === value;
  if (isInert && encode(value) === value) {
    const lines = [start.trimEnd()];
    for (const [at, word] of value.split(/(?<=\S) (?=\S)/).entries()) {
      const longer = `${lines.at(-1)} ${word}`;
      if (at > 0 && longer.length > MAX_LINE) lines.push(` ${word}`);
      else lines[lines.length - 1] = longer;
    }
    if (lines.every(({ length }) => length <= MAX_LINE)) return lines.join("\n");
  }
  // A command must be kept exactly, so what a forge would obey in it is escaped and not reworded.
  const json = isInert ? asJson(value) : asJson(value).replace(/[#![:*/]|(?<=gh)-/gi, escaped);
  const pieces = (start + json).match(
    new RegExp(`.{1,${MAX_LINE - 2}}(?<![\\ud800-\\udbff])`, "g"),
  );
  return (pieces ?? []).join("\\\n ");
}

/**
 * A value that a trailer cannot hold, such as one with a line break, is written as a JSON string.
 */
function encode(value: string): string {
  return /^$|^["\s]|\s$|[\p{Cc}\u2028\u2029]/u.test(value) ? asJson(value) : value;
}

const asJson = (value: string) => JSON.stringify(value).replace(/[\u2028\u2029]/g, escaped);
const escaped = (character: string) =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

function decode(value: string): string {
  if (!value.startsWith('"')) return value.replaceAll("\n ", " ");
  try {
    return JSON.parse(value.replaceAll("\\\n ", ""));
  } catch {
    return value; // Somebody has edited it. `flawInReceipt` says so.
  }
}
