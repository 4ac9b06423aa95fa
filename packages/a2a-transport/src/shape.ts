// Small validators for JSON shapes. The SDK's codecs validate nothing: they turn a wrong value into
// a default or a string.
import { violation } from "./errors.ts";
import { isObject } from "./json.ts";

/** A validator. Returns what is wrong, such as `.status.state is missing`, or undefined. */
export type Shape = (value: unknown) => string | undefined;

export function requireShape(shape: Shape, value: unknown, name = "result"): void {
  const problem = shape(value);
  if (problem) throw violation(`broke the protocol: ${name}${problem}`);
}

export const anything: Shape = () => undefined;
export const string: Shape = (value) =>
  typeof value === "string" ? undefined : " is not a string";
export const boolean: Shape = (value) =>
  typeof value === "boolean" ? undefined : " is not true or false";
export const integer: Shape = (value) =>
  Number.isInteger(value) ? undefined : " is not a whole number";
export const struct: Shape = (value) => (isObject(value) ? undefined : " is not an object");
export const identifier: Shape = (value) => (value === "" ? " is empty" : string(value));

export const base64: Shape = (value) =>
  typeof value === "string" && /^[\w+/-]*={0,2}$/.test(value) ? undefined : " is not base64";

export function among(...values: unknown[]): Shape {
  const known = new Set(values);
  return (value) => (known.has(value) ? undefined : " is not a known value");
}

export function list(item: Shape): Shape {
  return (value) => {
    if (!Array.isArray(value)) return " is not a list";
    for (let index = 0; index < value.length; index++) {
      const problem = item(value[index]);
      if (problem) return `[${index}]${problem}`;
    }
    return undefined;
  };
}

export const strings = list(string);

/** An object with any member names. The peer chooses those, so errors do not quote them. */
export function mapOf(item: Shape): Shape {
  const items = list(item);
  return (value) => (isObject(value) ? items(Object.values(value)) : struct(value));
}

/** An object whose `kind` says which shape it has. */
export function byKind(shapes: Record<string, Shape>): Shape {
  const known = new Map<unknown, Shape>(Object.entries(shapes));
  return (value) => {
    if (!isObject(value)) return struct(value);
    const shape = known.get(value.kind);
    return shape ? shape(value) : ".kind is not one that belongs here";
  };
}

type Fields = Record<string, Shape>;

/**
 * An object as ProtoJSON reads it: null means absent, `task_id` means `taskId`, and unknown
 * members are let through. Exactly one of `oneOf` must be there.
 */
export function object(
  {
    required = {},
    optional = {},
    oneOf = {},
  }: { required?: Fields; optional?: Fields; oneOf?: Fields },
  spellings = protoSpellings,
): Shape {
  // Each field has a bit, so that one pass over an object's members finds all that are missing or
  // doubled.
  const fields = Object.entries({ ...required, ...optional, ...oneOf }).map(
    ([name, shape], index) => {
      return { name, shape, bit: 1 << index };
    },
  );
  const bitsOf = (group: Fields) =>
    fields.reduce((bits, { name, bit }) => (name in group ? bits | bit : bits), 0);
  const requiredBits = bitsOf(required);
  const choiceBits = bitsOf(oneOf);
  const bySpelling = new Map(
    fields.flatMap((field) => spellings(field.name).map((name) => [name, field] as const)),
  );

  return (value) => {
    if (!isObject(value)) return struct(value);
    let seen = 0;
    for (const name in value) {
      const field = bySpelling.get(name);
      const member = value[name];
      if (!field || member === null) continue;
      const problem = seen & field.bit ? " is given in two spellings" : field.shape(member);
      if (problem) return `.${field.name}${problem}`;
      seen |= field.bit;
    }
    const missing = requiredBits & ~seen;
    if (missing) return `.${fields.find(({ bit }) => bit & missing)?.name} is missing`;
    const chosen = seen & choiceBits;
    if (choiceBits && (!chosen || chosen & (chosen - 1))) {
      return ` must have exactly one of ${Object.keys(oneOf).join(", ")}`;
    }
    return undefined;
  };
}

function protoSpellings(name: string): string[] {
  return [name, name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}
