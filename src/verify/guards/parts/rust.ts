// The guarded parts of a Rust source file: the tests inside it.
import { outlineOf } from "../../../syntax/outline.ts";
import { blanked } from "../text.ts";
import { spanFormat, type TextPart, tidy, wholeFile } from "./part.ts";

const MENTIONS_TESTS = /#\[[^\]\n]{0,200}test|\bmod tests?\b|#!\[cfg\(/;
const LEAVES_FILE_OUT = /^#!\[cfg\((?:not\(test\)|any\(\)|false)\)\]/gm;

export const rustSource = spanFormat("rust", async (text) => {
  if (!MENTIONS_TESTS.test(text)) return [];
  const outline = await outlineOf("lib.rs", text);
  if (!outline) return wholeFile(text);
  const { suites, tests, testOnly, errors, comments, literals } = outline;

  const switches = [...blanked(text, [...comments, ...literals]).matchAll(LEAVES_FILE_OUT)];
  const parts = switches.map(({ 0: attribute, index: start }): TextPart => {
    return {
      key: "cfg",
      start,
      end: start + attribute.length,
      text: attribute,
      after: null,
      whenNew: "override",
    };
  });
  const onlyForTests = new Set(testOnly.map(({ start }) => start));
  const items = [
    ...suites
      .filter(({ name, start }) => /^tests?$/.test(name) || onlyForTests.has(start))
      .map((each) => ({ ...each, key: `mod ${each.name}` })),
    ...tests.map((each) => ({ ...each, key: `fn ${each.name}` })),
    // Tests must stay guarded where the grammar cannot parse the code around them.
    ...errors
      .filter(({ start, end }) => MENTIONS_TESTS.test(text.slice(start, end)))
      .map((each) => ({ ...each, key: "unparsed" })),
  ];
  for (const { key, start, end } of items.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= (parts.at(-1)?.end ?? 0))
      parts.push({ key, start, end, text: tidy(text.slice(start, end)), whenNew: "addition" });
  }
  return parts;
});
