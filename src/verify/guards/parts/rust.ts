import { type LexedSource, lex } from "../source.ts";
import { spanFormat, type TextPart, tidy } from "./part.ts";

export interface Item {
  kind: string;
  name: string;
  attributes: string;
  start: number;
  /** Just after its name. */
  body: number;
  end: number;
}

const ATTRIBUTE_OR_ITEM = /#\[|\b(?:pub(?:\([\w: ]*\))?\s+)?(?:async\s+)?(mod|fn)\s+(\w+)/g;

export const isTestFunction = ({ kind, attributes }: Item) =>
  kind === "fn" &&
  /#\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/.test(attributes);

/** Modules and functions at any depth, each with its attributes. */
export function itemsOf({ bare, close }: LexedSource): Item[] {
  const items: Item[] = [];
  const opening = /[{;]|$/g;
  let attributes = { start: 0, end: 0 };
  for (const { 0: header, 1: kind, 2: name = "", index } of bare.matchAll(ATTRIBUTE_OR_ITEM)) {
    if (index < attributes.end) continue;
    const start = attributes.start + bare.slice(attributes.start, attributes.end).search(/\S|$/);
    const isAttached =
      attributes.end > attributes.start && bare.slice(attributes.end, index).trim() === "";
    attributes = { start: isAttached ? start : index, end: kind ? index : close(index + 1) };
    if (!kind) continue;
    opening.lastIndex = index;
    const end = close(opening.exec(bare)?.index ?? index);
    const body = index + header.length;
    items.push({
      kind,
      name,
      attributes: bare.slice(attributes.start, index),
      start: attributes.start,
      body,
      end,
    });
    attributes = { start: index, end: index };
  }
  return items;
}

/** The tests inside a source file. */
export const rustSource = spanFormat("rust", (text) => {
  const source = lex(text, "rust");
  const spans: TextPart[] = [];
  for (const { 0: attribute, index: start } of source.bare.matchAll(
    /^#!\[cfg\((?:not\(test\)|any\(\)|false)\)\]/gm,
  )) {
    spans.push({
      key: "cfg",
      start,
      end: start + attribute.length,
      text: attribute,
      after: null,
      whenNew: "override",
    });
  }
  for (const item of itemsOf(source)) {
    const { kind, name, attributes, start, end } = item;
    const isTestModule =
      kind === "mod" && (/^tests?$/.test(name) || /cfg\((?:all\()?test\b/.test(attributes));
    if (!(isTestModule || isTestFunction(item)) || start < (spans.at(-1)?.end ?? 0)) continue;
    spans.push({
      key: `${kind} ${name}`,
      start,
      end,
      text: tidy(text.slice(start, end)),
      whenNew: "addition",
    });
  }
  return spans;
});
