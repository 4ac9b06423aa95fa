// Parses YAML into values that know their positions in the file.
import type * as Yaml from "yaml";
import { oneLine } from "../../text/clip.ts";
import { yamlLibrary } from "../../text/yaml.ts";
import { LIMITS } from "../limits.ts";
import type { Problems } from "../problems.ts";
import { SourceText } from "../source.ts";
import { type DataValue, repeatedKey, textOf, valueCounter } from "./value.ts";

/** Whether `text` has `tasks:` and `title:` keys, other than in Markdown code or front matter. */
export function looksLikeYaml(text: string): boolean {
  const tasks = text.search(/^["']?tasks["']?[ \t]*:/m);
  if (tasks < 0 || /^(?:```|~~~)/m.test(text)) return false;
  const [list = "", ...afterwards] = text.slice(tasks).split(/^(?:---|\.\.\.)[ \t]*$/m);
  return /\btitle["']?[ \t]*:/.test(list) && afterwards.join("").trim() === "";
}

export function parseYaml(text: string, problems: Problems): DataValue {
  const source = new SourceText(text);
  const { isAlias, isMap, isNode, isScalar, isSeq } = yamlLibrary();
  const countValue = valueCounter(problems);
  // Resolve aliases and find duplicate keys here, because the library takes quadratic time for
  // both.
  const anchors = new Map<string, Yaml.Node>();
  const targets = new Map<Yaml.Alias, Yaml.Node | undefined>();
  const seen = new Set<Yaml.Node>();
  let characters = 0;

  const convert = (node: unknown, depth: number): DataValue => {
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    const line = source.lineAt(start);
    countValue(line, depth);
    if (isAlias(node)) {
      if (!targets.has(node)) targets.set(node, anchors.get(node.source));
      const target =
        targets.get(node) ?? problems.refuse(line, "this alias has no anchor before it; add one");
      return Object.assign(convert(target, depth), { line, start, end });
    }
    if (isNode(node) && node.anchor && !seen.has(node)) {
      anchors.set(node.anchor, node);
      seen.add(node);
    }
    if (isSeq(node))
      return { line, start, end, items: node.items.map((item) => convert(item, depth + 1)) };
    if (isMap(node))
      return {
        line,
        start,
        end,
        fields: fieldsOf(node, depth + 1),
        style: node.flow ? "flow" : "block",
      };
    const scalar = isScalar(node) ? node.value : null;
    characters += String(scalar).length;
    if (characters > 2 * LIMITS.bytes) {
      problems.refuse(
        line,
        `aliases make the plan larger than ${(2 * LIMITS.bytes) / 2 ** 20} MB; use fewer`,
      );
    }
    return { line, start, end, scalar };
  };

  const fieldsOf = (map: Yaml.YAMLMap, depth: number) => {
    const fields = new Map<string, DataValue>();
    for (const pair of map.items) {
      const key = convert(pair.key, depth);
      if (fields.has(textOf(key))) problems.refuse(key.line, repeatedKey(textOf(key)));
      fields.set(textOf(key), Object.assign(convert(pair.value, depth), { keyStart: key.start }));
    }
    const merged = fields.get("<<");
    fields.delete("<<");
    for (const [key, value] of (merged?.items ?? [merged]).flatMap((other) => [
      ...(other?.fields ?? []),
    ])) {
      if (!fields.has(key)) fields.set(key, { ...value, keyStart: undefined });
    }
    return fields;
  };
  return convert(compose(source, problems), 1);
}

/**
 * Parses YAML token by token, so that a file past a limit is refused before the library recurses
 * into it.
 */
function compose(source: SourceText, problems: Problems): unknown {
  const { Composer, Lexer, Parser } = yamlLibrary();
  const parser = new Parser();
  const countValue = valueCounter(problems);
  const tokens: Yaml.CST.Token[] = [];
  // The library does not treat a lone CR as a line ending.
  for (const lexeme of new Lexer().lex(source.text.replace(/\r(?!\n)/g, "\n"))) {
    tokens.push(...parser.next(lexeme));
    if (/^[-:,[{]$/.test(lexeme))
      countValue(source.lineAt(parser.offset - 1), parser.stack.length - 1);
    if (tokens.at(-1)?.type === "error") break;
  }
  tokens.push(...parser.end());

  const [document, ...others] = new Composer({ uniqueKeys: false }).compose(tokens);
  const [error] = document?.errors ?? [];
  if (error)
    problems.refuse(
      source.lineAt(error.pos[0]),
      `this is not valid YAML: ${oneLine(error.message)}`,
    );
  const second = others.find(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (second)
    problems.refuse(source.lineAt(second.range[0]), "a second YAML document starts here; keep one");
  return document?.contents;
}
