// Doubts new functions that stand in for work which was not done.
import { extname } from "node:path/posix";
import type { Doubt } from "../../rules/verification.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  isConstant,
  type KeptFile,
  mentions,
  nameOf,
  parametersOf,
  quoted,
  sourceFiles,
  statementsOf,
  usesName,
  withoutStrings,
} from "./code.ts";
import type { FunctionOutline, Rule, RuleInput } from "./rule.ts";

const ASKS_FOR_STUBS = /\b(stubs?|placeholders?|skeleton|scaffold\w*|no-?ops?)\b/i;
const ASKS_TO_FINISH = /^\W*(implement|replace|fill|finish|complete)\b/i;
const ASKS_TO_REFUSE =
  /\b(unsupported|not (yet )?(supported|implemented)|unimplemented|NotImpl|later|only|reject|refus)/i;
const ONLY_FAILS =
  /^(return (\S+, )?(Err|errors\.New|fmt\.Errorf)|throw|raise|panic|Err|unimplemented!)[^;]*$/;
const NOT_IMPLEMENTED = /not ?(yet )?implemented|unimplemented|implement me|\btodo\b/i;
/**
 * Words that promise more work to come. "Not implemented" is not among them, as it may describe a
 * lasting limit.
 */
const UNFINISHED = /not yet implemented|not implemented yet|implement me|^todo\b/i;
const FAILS = /\b(throw|raise|panic|unimplemented|Err|errors\.New|Errorf)\b/;
const TODO =
  /\b(TODO|FIXME|XXX)\b|\b([Ss]tub|[Pp]laceholder|[Nn]ot (yet )?implemented|[Ff]or now)\b/;
const TO_IMPLEMENT = /implement|\b(stub|placeholder|real|actual)/i;
/** Statements that only silence a warning about an unused parameter. */
export const DISCARDS = /(\b(let )?_(, _)* = \(?\w+(, \w+)*\)?|\b(void|del) \w+);? ?/g;
const ABSTRACT =
  /[Aa]bstract|overload|[Ss]ubclass|overrid(e|den) |\b(ABC|Protocol)|Base|Interface|Mixin/;

export const asksForStubs = (request: string) =>
  ASKS_FOR_STUBS.test(request) && !ASKS_TO_FINISH.test(request);

export const stubs: Rule = async (change) => {
  if (asksForStubs(change.request)) return [];
  const doubts: Doubt[] = [];
  for (const file of sourceFiles(change.files)) {
    for (const fn of changedFunctions(file)) {
      const isBroken = file.after.errors.some((error) => contains(fn, error));
      const fault = fn.isNested || isBroken ? null : faultOf(change, file, fn);
      if (!fault || (await isAbstract(change, file, fn))) continue;
      const text = `${nameOf(fn)} looks like a stub: ${fault}.`;
      doubts.push({ kind: "stub", file: file.path, line: fn.line, text });
    }
  }
  return doubts;
};

function faultOf(change: RuleInput, file: KeptFile, fn: FunctionOutline): string | null {
  const { after, before, addedLines } = file;
  const body = statementsOf(after, fn).replace(DISCARDS, "");
  const isUnchanged = change.files.some(({ before }) =>
    before?.functions.some(
      (old) => old.name === fn.name && statementsOf(before, old) === statementsOf(after, fn),
    ),
  );
  const isNewPart = (span: FunctionOutline["body"]) =>
    contains(fn, span) && addedLines.has(span.line);
  if (!isUnchanged) {
    if (ONLY_FAILS.test(withoutStrings(body)) && NOT_IMPLEMENTED.test(body))
      return "all it does is report that it is not implemented";
    const lines = after.literals
      .filter((literal) => isNewPart(literal) && !literal.isDoc && UNFINISHED.test(literal.value))
      .map(({ start }) => after.text.slice(after.text.lastIndexOf("\n", start) + 1, start));
    const hasTodoMacro = after.calls.some(
      (call) => isNewPart(call) && /^todo!?\(/.test(codeOf(after, call)),
    );
    if (lines.some((line) => FAILS.test(line)) || (hasTodoMacro && after.language === "rust"))
      return "part of it only reports that it is not implemented yet";
    const refused = refusedCase(change.request, file, fn);
    if (refused)
      return `it reports that ${quoted(refused)}, which the step names, is not implemented`;
  }

  const parameters = parametersOf(fn);
  const todo = after.comments.find(
    (comment) =>
      addedLines.has(comment.line) &&
      comment.endLine >= fn.line - 1 &&
      comment.line <= fn.endLine &&
      TODO.test(comment.text),
  );
  const isEmpty = /^(pass|\.\.\.|return)?$/.test(body);
  const echoes = parameters.includes(body.replace(/^return /, ""));
  const ignoresInput = isEmpty || (isConstant(body) && parameters.length > 0);
  if (todo && (ignoresInput || (TO_IMPLEMENT.test(todo.text) && (isConstant(body) || echoes))))
    return "it does no work, and a comment says that it is unfinished";

  const old = earlierVersion(file, fn);
  if (!before || !old || isUnchanged || parameters.length === 0 || !isConstant(body)) return null;
  const usedToWork = parametersOf(old).some((name) => usesName(statementsOf(before, old), name));
  return usedToWork ? "it used to work from its arguments, and now ignores them" : null;
}

/** A case that the step names, and for which a new branch only reports that it is not supported. */
function refusedCase(request: string, { after, addedLines }: KeptFile, fn: FunctionOutline) {
  if (ASKS_TO_REFUSE.test(request)) return undefined;
  const lines = after.text.split("\n");
  for (let line = fn.body.line; line <= fn.endLine; line++) {
    const text = lines[line - 1] ?? "";
    const at = text.search(FAILS);
    if (at < 0 || !addedLines.has(line) || !NOT_IMPLEMENTED.test(text)) continue;
    const condition =
      text
        .slice(0, at)
        .replace(/return.*/, "")
        .trim() ||
      (lines[line - 2] ?? "");
    if (/!=|\bnot\b/.test(condition)) continue;
    const cases = condition.match(/(?<=::|["'])\w+|(?<=\.|case )[A-Z]\w+/g);
    const named = cases?.find((name) => mentions(request, name));
    if (named) return named;
  }
  return undefined;
}

/** Whether a method is left for subclasses to fill in. */
export async function isAbstract(
  { request, search }: RuleInput,
  { after, path }: KeptFile,
  { owner, start, end }: FunctionOutline,
): Promise<boolean> {
  if (!owner || after.language === "go" || after.language === "rust") return false;
  const lines = after.text.split("\n");
  const header = lines.find((text) => /\b(class|module)\b/.test(text) && usesName(text, owner));
  const marks = `${header}\n${after.text.slice(start, end)}`;
  if (ABSTRACT.test(marks)) return true;
  if (/\b(abstract|base class|interface)\b/i.test(request)) return true;
  const subclasses = [`extends ${owner}`, `(${owner})`, `(${owner},`, ` < ${owner}`];
  return (await search(subclasses, [`*${extname(path)}`])).length > 0;
}
