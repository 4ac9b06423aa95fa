// Doubts public functions, classes and constants that a step deletes without being asked to.
import type { Span } from "../../syntax/outline.ts";
import { few } from "../../text/clip.ts";
import {
  codeOf,
  contains,
  isTestCode,
  mentions,
  moduleName,
  quoted,
  usesName,
  wordsOf,
} from "./code.ts";
import type { Code, ParsedFile, Rule } from "./rule.ts";

/** Matches a step that asks for code to be deleted. Such a step need not list what it deletes. */
const ASKS_TO_DELETE =
  /(^[^\w\n]*|[.,:;] |\b(and|then) )(remov|delet|drop|deprecat|replac|rewrit|revert|inlin|retir|prun|unexport)|\b(dead code|unused|private|rid of)\b/im;
const ORDERS_BY_NAME =
  /^(?:remove|delete|drop) (?:the )?(?:deprecated |unused |old )?([\w`()]+(?:(?:, | and )[\w`()]+)*)(?: functions?| helpers?)?(?:[.,;]\s|\.?$| from )/i;
const NOT_PUBLIC = /(^|\/)(internal|examples?|bench\w*|scripts?|docs?|setup|_[a-z]\w*)[/.]/;
/** Files that only pass on the names of others. */
const REEXPORT_FILE = /(^|\/)(index\.\w+|__init__\.py|mod\.rs|lib\.rs)$/;
/** Two definitions that share this much of their words are one definition, renamed. */
const RENAME_SIMILARITY = 0.6;

type Definition = Span & { name: string; isPublic: boolean; owner?: string | null };

export const deletedCode: Rule = ({ files, request }) => {
  if (ASKS_TO_DELETE.test(request) && !namesWhatGoes(request, files)) return [];
  const sources = files.filter(({ role }) => role === "source");
  return sources.flatMap((file) => {
    const { path, before, after } = file;
    if (!before || NOT_PUBLIC.test(path) || /^package main$/m.test(before.text)) return [];
    if (after ? after.errors.length > 0 : mentions(request, moduleName(path))) return [];
    const missing = missingFrom(after, before);
    const deleted = missing
      .filter((inner) => !missing.some((outer) => outer !== inner && isInside(inner, outer)))
      .filter(
        ({ name, isPublic }) => isPublic && /^[A-Za-z]/.test(name) && !mentions(request, name),
      )
      .filter(({ name }) => !sources.some((other) => accountsFor(other, file, name)))
      .filter((definition) => !isRenamed(before, definition, sources))
      .sort((a, b) => a.start - b.start);
    if (!deleted[0]) return [];
    const names = few([...new Set(deleted.map(({ name }) => quoted(name)))], 3).join(", ");
    const text = `The change deletes public code that the step does not mention: ${names}.`;
    return { kind: "deleted-code", file: path, line: deleted[0].line, text };
  });
};

/** Whether the step orders nothing to go but definitions that it names, as "Remove `toCsv`" does. */
function namesWhatGoes(request: string, files: ParsedFile[]): boolean {
  const [, list] = ORDERS_BY_NAME.exec(request.trim()) ?? [];
  const defined = files.flatMap(({ before }) => (before ? definitionsIn(before) : []));
  const names = list?.match(/\w+/g)?.filter((word) => word !== "and");
  return names?.every((word) => defined.some(({ name }) => name === word)) ?? false;
}

const isInside = (inner: Definition, outer: Definition) =>
  contains(outer, inner) ? outer.name !== inner.name : outer.name === inner.owner;

function definitionsIn(code: Code): Definition[] {
  const functions = code.functions.filter(({ isNested }) => !isNested);
  return [...code.declarations, ...functions].filter((span) => !isTestCode(code, span));
}

/** The definitions of `code` whose names `other` does not define. */
function missingFrom(other: Code | null, code: Code): Definition[] {
  const names = new Set(other ? definitionsIn(other).map(({ name }) => name) : []);
  return definitionsIn(code).filter(({ name }) => !names.has(name));
}

/**
 * Whether `other` shows that `name` has not just vanished from `file`: it was moved or re-exported,
 * or its callers were changed to do without it.
 */
function accountsFor(other: ParsedFile, file: ParsedFile, name: string): boolean {
  const uses = (code: Code | null) =>
    code !== null && usesName(codeOf(code, { start: 0, end: code.text.length }), name);
  if (uses(other.after) && (other === file || !uses(other.before))) return true;
  return (
    other !== file && !REEXPORT_FILE.test(other.path) && other.after !== null && uses(other.before)
  );
}

function isRenamed(before: Code, old: Definition, sources: ParsedFile[]): boolean {
  const wordsIn = (code: Code, definition: Definition) =>
    new Set(wordsOf(codeOf(code, definition).replace(definition.name, "")));
  const oldWords = wordsIn(before, old);
  return sources.some(({ before, after }) =>
    (after ? missingFrom(before, after) : []).some((added) => {
      const newWords = after ? [...wordsIn(after, added)] : [];
      const shared = newWords.filter((word) => oldWords.has(word)).length;
      return shared >= RENAME_SIMILARITY * Math.max(oldWords.size, newWords.length);
    }),
  );
}
