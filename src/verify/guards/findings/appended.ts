// Whether an edit did nothing to a test file but give it more cases.
import type { Language } from "../layout.ts";
import { blank, type LexedSource, lex, statementEnd, tokens } from "../source.ts";
import { DIALECTS, type TestBlock } from "./dialects.ts";

const IMPORT =
  /^\s*(import|from|use|require|require_relative)\b|^(const|let|var) [^=]+= *require\(/;
const DECLARATION = /^(?:(?:const|let|var|static) +)?(\w+) *(?::[^=]+)?=/;

/**
 * New cases may come with imports, and with groups, helpers and constants under names of their own.
 */
export function onlyAppends(before: string, after: string, language: Language): boolean {
  const [old, next] = [lex(before, language), lex(after, language)];
  const oldBlocks = new Set(blocksOf(old, language).map(({ key }) => key));
  const oldWords = new Set(tokens(old.bare));
  let rest = next.code;
  for (const { key, kind, start, body, end } of blocksOf(next, language)) {
    const name = /(\w+)\s*(?:[(=][\s\S]*)?$/.exec(next.bare.slice(start, body))?.[1] ?? "";
    if (oldBlocks.has(key) || (kind === "helper" && oldWords.has(name))) continue;
    rest = rest.slice(0, start) + blank(rest.slice(start, end)) + rest.slice(end);
  }
  const kept = (source: LexedSource) =>
    statements(source).flatMap((statement) => {
      const declared = DECLARATION.exec(statement)?.[1];
      const isNew = declared !== undefined && !oldWords.has(declared);
      return isNew || IMPORT.test(statement) ? [] : tokens(statement);
    });
  return kept(old).join(" ") === kept(lex(rest, language)).join(" ");
}

/** Each is known by its own name and those of the blocks around it. */
function blocksOf(source: LexedSource, language: Language): (TestBlock & { key: string })[] {
  const open: (TestBlock & { key: string })[] = [];
  return DIALECTS[language].blocks(source).map((block) => {
    while ((open.at(-1)?.end ?? Infinity) <= block.start) open.pop();
    const name = block.name || source.code.slice(block.start, block.body);
    const keyed = { ...block, key: `${open.at(-1)?.key.slice(-1000) ?? ""}\n${name}` };
    open.push(keyed);
    return keyed;
  });
}

function statements(source: LexedSource): string[] {
  const found: string[] = [];
  for (let at = 0; at < source.code.length; ) {
    const end = statementEnd(source, at);
    found.push(source.code.slice(at, end));
    at = end + 1;
  }
  return found;
}
