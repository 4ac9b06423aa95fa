import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import type { Report } from "../rules/claims.ts";
import { clip, oneLine } from "../text/clip.ts";

const MAX_REPORT_BYTES = 8 * 2 ** 20;
const SENTENCE_CHARS = 4000;
const EVIDENCE_CHARS = 16_000;
const MAX_FILES = 200;
const PATH_CHARS = 300;
const MAX_COST_USD = 1e6;

const text = (limit: number) => (value: unknown) =>
  typeof value === "string" && value.trim() !== "" ? clip(value.trim(), limit) : undefined;

const FIELDS: { [Key in keyof Report]-?: (value: unknown) => Report[Key] } = {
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
  question: text(SENTENCE_CHARS),
  blocked: text(SENTENCE_CHARS),
  test_change: text(SENTENCE_CHARS),
  cost_usd: (value) => (typeof value === "number" && value >= 0 && value <= MAX_COST_USD ? value : undefined),
};

/** The fields of `json` that can be used. Anything but one JSON object is an empty report. */
export function parseReport(json: string): Report {
  try {
    return reportOf(JSON.parse(json));
  } catch {
    return {};
  }
}

/** The fields of `claimed` that can be used, whatever else it holds. */
export function reportOf(claimed: unknown): Report {
  const fields = Object.entries(FIELDS).map(([key, read]) => [key, read(Object(claimed)[key])]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** The report in `file`. The agent controls that path, so a link is not followed and a pipe is not waited on. */
export function readReport(file: string): Report {
  let fd: number | undefined;
  try {
    fd = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.size > MAX_REPORT_BYTES) return {};
    const bytes = Buffer.alloc(stats.size);
    readSync(fd, bytes);
    return parseReport(new TextDecoder().decode(bytes));
  } catch {
    return {};
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The report in the last fenced `proctor-report` block of a model's message. */
export function reportInMessage(message: string): Report {
  const [, ...blocks] = message.split(/```[ \t]*proctor-report[ \t\r]*\n/);
  // A JSON string holds no line break, so a fence that ends a line cannot be part of one.
  const [block = ""] = (blocks.at(-1) ?? "").split(/```[ \t\r]*$/m, 1);
  return parseReport(block.slice(0, block.lastIndexOf("}") + 1));
}
