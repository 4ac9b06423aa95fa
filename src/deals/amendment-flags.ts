// Parses limits and facts as a person types them, in flags or in a form. The negotiation library
// validates the result.
import { allowsValue, type Limit, type Limits, type Terms } from "@proctor/negotiation";
import { parse, TomlError } from "smol-toml";
import { UserError } from "../errors.ts";
import type { LimitPart } from "./limit-parts.ts";
import { datesAsText } from "./toml-dates.ts";

const LIMIT_FORMS =
  "write it like price.max=4500, licence.oneOf=MIT,ISC or 'price={max=4500,ideal=3000}'";
const DATE = /^\d{4}-\d\d-\d\d$/;

/**
 * Applies `--limit` flags, and returns the limits that changed. Changing one part of a limit keeps
 * its other parts, except an ideal that now falls outside it.
 */
export function limitsFrom(changes: string[], present: Limits): Limits {
  const limits = new Map<string, Limit>();
  const idealsGiven = new Set<string>();
  for (const change of changes) {
    const [key, text] = split(change);
    const [, term = key, part] = /^(.+)\.(min|max|oneOf|ideal|weight)$/i.exec(key) ?? [];
    const name = part?.toLowerCase().replace("oneof", "oneOf");
    const value = name === "oneOf" ? parseList(text) : parseValue(text);
    if (!key || (!name && typeof value !== "object"))
      throw new UserError(`--limit ${change} is not a limit; ${LIMIT_FORMS}.`);
    if (name === "min" || name === "max") requireEnd(value, `--limit ${change}`);
    const earlier = limits.get(term) ?? (Object.hasOwn(present, term) ? present[term] : {});
    limits.set(term, (name ? { ...earlier, [name]: value } : value) as Limit);
    if (!name || name === "ideal") idealsGiven.add(term);
  }
  return Object.fromEntries(
    [...limits].map(([term, limit]) => [
      term,
      idealsGiven.has(term) ? limit : withoutUnreachableIdeal(limit),
    ]),
  );
}

/** The parts of limits that were changed in a form, by term. An empty text removes its part. */
export type LimitFields = Record<string, Partial<Record<LimitPart, string>>>;

/** As `limitsFrom`, for the fields of a form. */
export function limitsFromFields(fields: LimitFields, present: Limits): Limits {
  const changed = Object.entries(fields).map(([term, texts]) => {
    const parts = new Map<string, unknown>(
      Object.entries(Object.hasOwn(present, term) ? (present[term] as Limit) : {}),
    );
    for (const [part, typed] of Object.entries(texts)) {
      const text = typed.trim();
      if (text) parts.set(part, part === "oneOf" ? parseList(text) : parseValue(text));
      else parts.delete(part);
      if (text && (part === "min" || part === "max"))
        requireEnd(parts.get(part), `The limit on ${term}`);
    }
    const limit = Object.fromEntries(parts) as Limit;
    return [term, "ideal" in texts ? limit : withoutUnreachableIdeal(limit)];
  });
  return Object.fromEntries(changed);
}

/** Refuses what cannot be the end of a range. */
function requireEnd(value: unknown, subject: string): void {
  if (typeof value !== "number" && !DATE.test(`${value}`))
    throw new UserError(
      `${subject} needs a plain number, such as 4500 or 0.5, with no unit or comma, ` +
        "or a date, such as 2027-03-15.",
    );
}

/** Parses a TOML list, with or without its brackets, or else bare words between commas. */
function parseList(text: string): unknown {
  if (text.startsWith("[")) return parseValue(text);
  const list = parseValue(`[${text}]`);
  return Array.isArray(list) ? list : text.split(",").map(parseValue);
}

function withoutUnreachableIdeal({ ideal, ...limit }: Limit): Limit {
  // A malformed list is left for the library to report.
  if (limit.oneOf !== undefined && !Array.isArray(limit.oneOf)) return limit;
  return allowsValue(limit, ideal) ? { ...limit, ideal } : limit;
}

export function factsFrom(changes: string[]): Terms {
  const facts = changes.map((change) => {
    const [name, text] = split(change);
    if (!name || !text)
      throw new UserError(`--fact ${change} is not a fact; write it like start=March.`);
    const value = parseValue(text);
    // A version such as 3.10 must not become 3.1.
    return [
      name,
      typeof value === "string" || (typeof value !== "object" && String(value) === text)
        ? value
        : text,
    ];
  });
  return Object.fromEntries(facts);
}

function split(change: string): [key: string, value: string] {
  const at = change.indexOf("=");
  return [change.slice(0, Math.max(at, 0)).trim(), change.slice(at + 1).trim()];
}

/**
 * Parses text as a TOML value. Anything else is a string, as the shell usually strips the quotes.
 */
function parseValue(text: string): unknown {
  try {
    const { value } = parse(`value = ${text}`);
    return value instanceof Date || (typeof value !== "object" && /[#\n]/.test(text))
      ? text.trim()
      : datesAsText(value, text);
  } catch (error) {
    if (error instanceof TomlError) return text.trim();
    throw error;
  }
}
