// Strict JSON parsing, which refuses duplicate members and deep nesting, and access to the source
// text of a member.
import { violation } from "./errors.ts";
import type { Decoded } from "./types.ts";

export type JsonObject = Record<string, unknown>;

const MAX_DEPTH = 128;
/** A value can take twenty times more memory than its text, so a limit on bytes is not enough. */
const MAX_VALUES = 1_000_000;

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const encoder = new TextEncoder();

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Parses JSON, refusing duplicate members and deep nesting. `depth` is how deeply `text` is already
 * nested in the peer's message.
 */
export function parseStrictly(text: string, depth = 0): unknown {
  // Each level takes two characters, so a short text cannot be too deep, and may need no scan.
  const isShort = text.length <= 2 * (MAX_DEPTH - depth);
  const atMost = isShort ? colonsIn(text) : countMembersInText(text, depth);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw violation("sent text that is not one JSON value");
  }
  // JSON.parse keeps only one of two members with the same name, so with a duplicate the value has
  // fewer members than the text.
  const kept = countMembersInValue(value);
  if (kept !== atMost && kept !== countMembersInText(text, depth))
    throw violation("sent JSON with a duplicate member");
  return value;
}

/** Pairs `value` with the source bytes of `json`, or of its member `name`, computed on demand. */
export function decoded<T>(value: T, json: string, name?: string): Decoded<T> {
  return { value, raw: () => encoder.encode(name ? memberSource(json, name) : json.trim()) };
}

function colonsIn(text: string): number {
  let colons = 0;
  for (let at = text.indexOf(":"); at !== -1; at = text.indexOf(":", at + 1)) colons++;
  return colons;
}

/** Counts the object members in JSON text. Also refuses too many values, or too deep a nesting. */
function countMembersInText(text: string, startDepth: number): number {
  let members = 0;
  let values = 0;
  let depth = startDepth;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if ((code === COMMA || code === OPEN_OBJECT || code === OPEN_ARRAY) && ++values > MAX_VALUES)
      throw violation(`sent JSON with more than ${MAX_VALUES} values`);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) members++;
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
    else if ((code === OPEN_OBJECT || code === OPEN_ARRAY) && ++depth > MAX_DEPTH) {
      throw violation(`sent JSON nested more than ${MAX_DEPTH} deep`);
    }
  }
  return members;
}

function countMembersInValue(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let members = 0;
  if (Array.isArray(value)) for (const item of value) members += countMembersInValue(item);
  else for (const name in value) members += 1 + countMembersInValue((value as JsonObject)[name]);
  return members;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** The source text of the member `name`. `json` must be a valid object that has that member. */
function memberSource(json: string, name: string): string {
  let depth = 0;
  let lastString = 0;
  let start = 0;
  let at = 0;
  for (; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) {
      lastString = at;
      at = closingQuote(json, at);
    } else if (depth === 1 && start && (code === COMMA || code === CLOSE_OBJECT)) break;
    else if (depth === 1 && code === COLON && JSON.parse(json.slice(lastString, at)) === name)
      start = at + 1;
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
  }
  return json.slice(start, at).trim();
}
