// Lines that a change alters only by switching off their types, as `as any` does.
import { asksFor, escaped, type Finder, type Lead, removedText } from "./lead.ts";
import { newCode } from "./matches.ts";

const TYPESCRIPT =
  /\bas (unknown|any|never) as [\w.]+(<[^<>]*>)?(\[\])*|\bas (any|never)\b|<any>|: any\b/;
const PYTHON = /\b(typing\.)?cast\(Any, |(:|->) (typing\.)?Any\b/;

const bare = (code: string) => code.replace(/[()\s]/g, "");

export const findCasts: Finder = async (file, search) => {
  const pattern = /\.[cm]?tsx?$/.test(file.path) ? TYPESCRIPT : /\.py$/.test(file.path) && PYTHON;
  if (!pattern || asksFor(search, /\b(cast\w*|type assertions?|(as|to) `?any)\b/i)) return [];
  const matches = await newCode(file, search, pattern);
  return matches
    .filter(({ line }, at) => matches[at - 1]?.line !== line)
    .flatMap(({ line, lineText, lineStart }): Lead[] => {
      // A cast is added to the old line, and an annotation takes the place of another.
      const parts = lineText.replace(new RegExp(pattern, "g"), "\0").split("\0");
      const before = new RegExp(`^${parts.map(bare).map(escaped).join("(?:(?::|->)[^=]+)?")}$`);
      const text =
        parts.length > 4 ? undefined : removedText(file).find((old) => before.test(bare(old)));
      if (text === undefined) return [];
      const edit = { start: lineStart, end: lineStart + lineText.length, text };
      return [
        {
          kind: "suppression",
          file: file.path,
          line,
          what: "a cast that switches off type checking",
          edit,
        },
      ];
    });
};
