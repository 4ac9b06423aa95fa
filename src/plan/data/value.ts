import { count } from "../../text/clip.ts";
import type { Mention } from "../draft.ts";
import { LIMITS } from "../limits.ts";
import { cite, type Problems } from "../problems.ts";

/** A value of JSON or YAML, with its place in the file. It has one of `scalar`, `items` and `fields`. */
export interface Value {
  line: number;
  start: number;
  end: number;
  scalar?: unknown;
  items?: Value[];
  fields?: Map<string, Value>;
  /** Where its key starts. A field that YAML merged in from elsewhere has none. */
  keyStart?: number;
  /** How fields are written: as JSON, in YAML's braces or in YAML's lines. */
  style?: "json" | "flow" | "block";
}

/** Counts one more value of a file, and refuses the file once it has too many or they lie too deep. */
export function valueCounter(problems: Problems): (line: number, depth: number) => void {
  let values = 0;
  return (line, depth) => {
    if (depth > LIMITS.nesting)
      problems.refuse(line, `values nest more than ${LIMITS.nesting} deep; flatten them`);
    if (++values > LIMITS.values) {
      problems.refuse(
        line,
        `the plan has more than ${count(LIMITS.values, "value")}, aliases included; split it up`,
      );
    }
  };
}

export function repeatedKey(key: string): string {
  return `the key ${cite(key)} is given twice; keep one`;
}

/** A scalar as text. Anything else is empty. */
export function textOf(value: Value | undefined): string {
  return String(value?.scalar ?? "")
    .trim()
    .normalize();
}

export function isEmpty(value: Value): boolean {
  return childrenOf(value)?.every(isEmpty) ?? textOf(value) === "";
}

function childrenOf({ items, fields }: Value): Value[] | undefined {
  return fields ? [...fields.values()] : items;
}

/** The names listed under `key`. One name may stand without a list. */
export function mentionsIn(owner: Value, key: string, problems: Problems): Mention[] {
  const list = owner.fields?.get(key);
  if (!list || (!list.items && isEmpty(list))) return [];
  return (list.items ?? [list]).flatMap((value) => {
    const id = textOf(value);
    if (id === "") problems.error(value.line, `${cite(key)} must list names, like ["a", "b"]`);
    return id === "" ? [] : { id, line: value.line, key };
  });
}
