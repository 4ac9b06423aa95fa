// Parses JSON into values that know their positions in the file.
import { printParseErrorCode, visit } from "jsonc-parser";
import type { Problems } from "../problems.ts";
import { type DataValue, repeatedKey, valueCounter } from "./value.ts";

export function looksLikeJson(text: string): boolean {
  return /^(?:\s|\/\/.*[\r\n]|\/\*(?:[^*]|\*(?!\/)){0,10000}\*\/){0,10000}\{\s*["}/]/.test(text);
}

/**
 * Parses JSON, allowing comments and trailing commas. `linesBefore` offsets the line numbers of
 * JSON that is embedded in another file.
 */
export function parseJson(text: string, problems: Problems, linesBefore = 0): DataValue {
  const countValue = valueCounter(problems);
  const file: DataValue = { line: linesBefore + 1, start: 0, end: text.length, items: [] };
  const open = [file];
  let key = { name: "", start: 0 };

  const add = (
    content: Partial<DataValue>,
    start: number,
    length: number,
    row: number,
  ): DataValue => {
    const value = {
      line: linesBefore + row + 1,
      start,
      end: start + length,
      keyStart: key.start,
      ...content,
    };
    countValue(value.line, open.length);
    const { items, fields } = open.at(-1) ?? file;
    if (fields?.has(key.name)) problems.error(value.line, repeatedKey(key.name));
    fields?.set(key.name, value);
    items?.push(value);
    return value;
  };
  const close = (start: number) => {
    (open.pop() ?? file).end = start + 1;
  };
  visit(
    text,
    {
      onObjectBegin: (...[at, length, row]) =>
        void open.push(add({ fields: new Map(), style: "json" }, at, length, row)),
      onArrayBegin: (...[at, length, row]) => void open.push(add({ items: [] }, at, length, row)),
      onLiteralValue: (scalar, at, length, row) => void add({ scalar }, at, length, row),
      onObjectProperty: (name, start) => {
        key = { name, start };
      },
      onObjectEnd: close,
      onArrayEnd: close,
      onError: (code, _at, _length, row) => {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        problems.refuse(
          linesBefore + row + 1,
          `this is not valid JSON (${cause.toLowerCase()}); correct it`,
        );
      },
    },
    { allowTrailingComma: true },
  );
  return file.items?.[0] ?? file;
}
