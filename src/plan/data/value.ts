import { count } from "../../text/clip.ts";
import type { IdReference } from "../draft.ts";
import { LIMITS } from "../limits.ts";
import { cite, type Problems } from "../problems.ts";

/**
 * A value of JSON or YAML, with its place in the file. It has one of `scalar`, `items` and
 * `fields`.
 */
export interface DataValue {
  line: number;
  start: number;
  end: number;
  scalar?: unknown;
  items?: DataValue[];
  fields?: Map<string, DataValue>;
  /**
   * The offset of this field's key. Unset for a field that YAML's `<<` merged in from elsewhere.
   */
  keyStart?: number;
  /** How an object's fields are written: as JSON, or in YAML's flow or block style. */
  style?: "json" | "flow" | "block";
}

/**
 * Returns a function to call for each value parsed. It refuses a file with too many values, or
 * values nested too deeply.
 */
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
export function textOf(value: DataValue | undefined): string {
  return String(value?.scalar ?? "")
    .trim()
    .normalize();
}

export function isEmpty(value: DataValue): boolean {
  return childrenOf(value)?.every(isEmpty) ?? textOf(value) === "";
}

function childrenOf({ items, fields }: DataValue): DataValue[] | undefined {
  return fields ? [...fields.values()] : items;
}

/** The step ids listed under `key`. A single id need not be in a list. */
export function referencesIn(owner: DataValue, key: string, problems: Problems): IdReference[] {
  const list = owner.fields?.get(key);
  if (!list || (!list.items && isEmpty(list))) return [];
  return (list.items ?? [list]).flatMap((value) => {
    const id = textOf(value);
    if (id === "") problems.error(value.line, `${cite(key)} must list names, like ["a", "b"]`);
    return id === "" ? [] : { id, line: value.line, fieldName: key };
  });
}
