// Reads the JSON report that an agent may give, from a file or from its final message.

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { inspect } from "node:util";
import { codeOf } from "../errors.ts";
import type { Finding, Report } from "../rules/claims.ts";
import { clip, oneLine } from "../text/clip.ts";
import { DataTooLarge, parseJson } from "../text/data.ts";
import { printable } from "../text/printable.ts";

const MAX_REPORT_BYTES = 8 * 2 ** 20;
const SENTENCE_CHARS = 4000;
const EVIDENCE_CHARS = 16_000;
const QUOTED_CHARS = 1000;
const MAX_FILES = 200;
const PATH_CHARS = 300;
const MAX_COST_USD = 1e6;
const TITLE_CHARS = 100;
export const MAX_FINDINGS = 30;

const text = (limit: number) => (value: unknown) =>
  typeof value === "string" && value.trim() !== "" ? clip(value.trim(), limit) : undefined;

/** Reads text that is passed on to others. Models often give a list of points in its place. */
function prose(value: unknown): string | undefined {
  const points = Array.isArray(value) ? value.filter((point) => typeof point === "string") : null;
  const joined = points ? points.map((point) => `- ${point}`).join("\n") : value;
  return typeof joined === "string" ? text(SENTENCE_CHARS)(printable(joined)) : undefined;
}

/**
 * Reads "blocked" or "question". They should be text, but `true`, a list or an object also clearly
 * means that the work should not land.
 */
function objection(value: unknown): string | undefined {
  const objects = value === true || (value instanceof Object && Object.keys(value).length > 0);
  return text(SENTENCE_CHARS)(objects ? valueAsText(value) : value);
}

/** Reads "check". A command that is too long is left out, since part of one must never be run. */
function command(value: unknown): string | undefined {
  if (typeof value !== "string" || value.length > SENTENCE_CHARS) return undefined;
  return (printable(value) === value && value.trim()) || undefined;
}

/** Reads one finding, which may be given as its text alone. */
export function findingOf(value: unknown): Finding | undefined {
  const given = typeof value === "string" ? { text: value } : Object(value);
  const [title, text, check] = [prose(given.title), prose(given.text), command(given.check)];
  if (!text) return undefined;
  return { title: oneLine(title ?? text, TITLE_CHARS), text, ...(check && { check }) };
}

/** Reads all of "findings" or none, so that no finding is lost unnoticed. */
function findings(value: unknown): Report["findings"] {
  if (value === undefined) return undefined;
  if (!Array.isArray(value) || value.length > MAX_FINDINGS) return null;
  const read = value.flatMap((one) => findingOf(one) ?? []);
  return read.length === value.length ? read : null;
}

const FIELDS: { [Key in keyof Report]-?: (value: unknown) => Report[Key] } = {
  summary: prose,
  notes: prose,
  commit_message: (value) => (typeof value === "string" ? prose(value) : undefined),
  ran: text(SENTENCE_CHARS),
  exit_code: (value) => (Number.isSafeInteger(value) ? Number(value) : undefined),
  output: text(EVIDENCE_CHARS),
  diff: text(EVIDENCE_CHARS),
  files_changed: (value) =>
    Array.isArray(value)
      ? value
          .filter((file) => typeof file === "string")
          .slice(0, MAX_FILES)
          .map((file) => oneLine(file, PATH_CHARS))
      : undefined,
  no_change: text(SENTENCE_CHARS),
  question: objection,
  blocked: objection,
  test_change: text(SENTENCE_CHARS),
  unprovable: text(SENTENCE_CHARS),
  approved: (value) => value === true || undefined,
  check: command,
  findings,
  cost_usd: (value) =>
    typeof value === "number" && value >= 0 && value <= MAX_COST_USD ? value : undefined,
  unreadable: text(SENTENCE_CHARS),
};

/** Parses a report, keeping its valid fields. Anything but one JSON object is `unreadable`. */
export function parseReport(json: string): Report {
  try {
    return reportOf(parseJson(json));
  } catch (error) {
    if (error instanceof DataTooLarge) return { unreadable: error.excess };
    // Invalid JSON is an expected answer, and is reported as such.
    return { unreadable: json.trim() ? `is not valid JSON: ${quoted(json)}` : "is empty" };
  }
}

/** Builds a report from the valid fields of an untrusted value, and drops the others. */
export function reportOf(claimed: unknown): Report {
  if (typeof claimed !== "object" || claimed === null || Array.isArray(claimed))
    return { unreadable: `is not a JSON object: ${quoted(valueAsText(claimed))}` };
  const fields = Object.entries(FIELDS).map(([key, read]) => [key, read(Object(claimed)[key])]);
  const report: Report = Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  const { blocked = "", approved = true } = Object(claimed);
  const misread = (key: string, value: unknown, form: string) => ({
    ...report,
    unreadable: `gives "${key}" as ${quoted(valueAsText(value))}, where it must be ${form} or left out`,
  });
  if (report.blocked) return report;
  if (typeof blocked !== "string") return misread("blocked", blocked, "text");
  return approved === true ? report : misread("approved", approved, "true");
}

/**
 * The report in `file`. The agent controls that path, so a link is not followed and a pipe is not
 * waited on.
 */
export function readReport(file: string): Report {
  let fd: number | undefined;
  try {
    fd = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    if (!stats.isFile()) return { unreadable: "is not a regular file" };
    if (stats.size > MAX_REPORT_BYTES)
      return { unreadable: `is larger than ${MAX_REPORT_BYTES / 2 ** 20} MB` };
    const bytes = Buffer.alloc(stats.size);
    readSync(fd, bytes);
    return parseReport(new TextDecoder().decode(bytes));
  } catch (error) {
    return codeOf(error) === "ENOENT"
      ? {}
      : { unreadable: `could not be opened (${codeOf(error)})` };
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The report in the last fenced `proctor-report` block of a model's message. */
export function reportInMessage(message: string): Report {
  const [, ...blocks] = message.split(/```[ \t]*proctor-report[ \t\r]*\n/);
  if (blocks.length === 0) return misplacedReport(message);
  // A JSON string holds no line break, so a fence that ends a line cannot be part of one.
  const [block = ""] = (blocks.at(-1) ?? "").split(/```[ \t\r]*$/m, 1);
  return parseReport(block.slice(0, block.lastIndexOf("}") + 1) || block);
}

/** Whether a message ends in the report `{}`, which reads the same as no report at all. */
export function endsInEmptyReport(message: string): boolean {
  return /```[ \t]*proctor-report\s*\{\s*\}\s*```\s*$/.test(message);
}

/**
 * Looks for a "blocked" key in text that is not a proper report. If there is one, the report is
 * marked unreadable, so that the objection is not mistaken for consent.
 */
export function misplacedReport(text: string): Report {
  const at = text.search(/[{,]\s*["']blocked["']\s*:|\{\s*blocked\s*:/i);
  if (at < 0) return {};
  return {
    unreadable: `is not a \`proctor-report\` block of the final message: ${quoted(text.slice(at, at + QUOTED_CHARS))}`,
  };
}

function quoted(text: string): string {
  return oneLine(text.slice(0, 2 * QUOTED_CHARS), QUOTED_CHARS);
}

/** Formats any value as text. An agent given to the library can return values that are not JSON. */
function valueAsText(value: unknown): string {
  return inspect(value, { breakLength: Infinity });
}
