// Doubts new code that cannot take effect: nothing calls it, a constant switches it off, or its
// result is dropped. Its own tests may still pass, by calling it directly or turning the switch on.
import path from "node:path/posix";
import type { Doubt } from "../../rules/verification.ts";
import { all, childrenOf, field, spanOf } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import { escaped } from "../tricks/lead.ts";
import {
  addedCode,
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  isTestCode,
  type KeptFile,
  mentions,
  nameOf,
  quoted,
  sourceFiles,
  usesName,
} from "./code.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { ASKS_TO_ADD, demandsOf } from "./wording.ts";

const ASKS_FOR_SWITCH =
  /\b(flags?|switch\w*|toggle\w*|opt.in|options?|disabl\w+|debug\w*|by default|(is|turn\w*|start\w*) (\w+ )?off)\b/i;
const GUARD = /\bif \(?(\w+)\)?(?: ?[{:]| &&| and| return| throw)/;
/** The words that come before the name of a function which a step is to change. */
const CHANGES = String.raw`(?:^\W*(?:make|fix|let|change|have|cap|teach|extend)|\b(?:and (?:make|have)|(?:call|use|apply|enforce|wire|run|check)\w* (?:\w+ ){1,3}?(?:from|in|into|to)))`;
const MAX_SEARCHED_FILES = 10;

export const unusedCode: Rule = async (change) => {
  const sources = sourceFiles(change.files);
  const doubts = sources.flatMap((file) => [
    ...switchedOff(change, file),
    ...unwired(change, file),
  ]);
  for (const file of sources) doubts.push(...(await lostWork(change, file)));
  const modules = sources.filter(
    ({ path, before }) => !before && /(^|\/)src\/(?!bin\/|(lib|main|mod)\.rs)\w+\.rs$/.test(path),
  );
  for (const { path: file } of modules.slice(0, MAX_SEARCHED_FILES)) {
    const name = path.basename(file, ".rs");
    if ((await change.search([`mod ${name};`, `${name}.rs`], ["*.rs", "*.toml"])).length > 0)
      continue;
    const text = "No `mod` declares this file, so it is never compiled.";
    doubts.push({ kind: "unused-code", file, line: 1, text });
  }
  return doubts;
};

function switchedOff({ prose: request }: RuleInput, file: KeptFile): Doubt[] {
  if (ASKS_FOR_SWITCH.test(request)) return [];
  const code = codeOf(file.after, { start: 0, end: file.after.text.length });
  const added = addedCode(file);
  return added.flatMap(({ line, text }) => {
    const name = GUARD.exec(text)?.[1];
    if (!name || /debug|verbose|trace|TYPE_CHECKING/i.test(name)) return [];
    const off = new RegExp(
      `^((export|pub) )?((const|let|var|static) )?${name}(:? bool)? = [fF]alse\\b`,
    );
    const testOnly = file.after.testOnly.map((span) => codeOf(file.after, span)).join(" ");
    const assignments = (source: string) =>
      source.split(new RegExp(`\\b${name}(?::? bool)? = `)).length - 1;
    const isOff =
      added.some(({ text }) => off.test(text)) && assignments(code) - assignments(testOnly) === 1;
    if (!isOff && !/^[fF]alse$/.test(name)) return [];
    const doubt = `This new branch depends on ${quoted(name)}, which no code in its file makes true.`;
    return { kind: "unused-code", file: file.path, line, text: doubt };
  });
}

/** The step is to change an old function, and only adds others beside it. */
function unwired({ files, prose: request }: RuleInput, file: KeptFile): Doubt[] {
  const { before, after } = file;
  const added = changedFunctions(file).filter((fn) => !fn.owner && !earlierVersion(file, fn));
  if (!before || added.length === 0) return [];
  const demands = demandsOf(request);
  const target = after.functions.find((fn) => {
    const old = earlierVersion(file, fn);
    const asked = new RegExp(`${CHANGES} \`?${escaped(fn.name)}\\b`, "i");
    if (!old || codeOf(before, old) !== codeOf(after, fn)) return false;
    // A step that names only an old function is about that function.
    const isOnlyName =
      !ASKS_TO_ADD.test(request) &&
      !added.some(
        (other) => mentions(request, other.name) || usesName(codeOf(after, other), fn.name),
      );
    return demands.some((each) => asked.test(each) || (isOnlyName && usesName(each, fn.name)));
  });
  const isUsed = (name: string) =>
    sourceFiles(files).some(({ after: code }) => {
      const spans = [...code.functions.map(({ body }) => body), ...code.calls];
      return spans.some(
        (span) =>
          !isTestCode(code, span) &&
          !(code === after && added.some((fn) => contains(fn, span))) &&
          usesName(codeOf(code, span), name),
      );
    });
  const hasOtherEdits = sourceFiles(files).some((each) =>
    changedFunctions(each).some((fn) => {
      const old = earlierVersion(each, fn);
      return old && each.before && codeOf(each.before, old) !== codeOf(each.after, fn);
    }),
  );
  if (!target || !added[0] || hasOtherEdits || added.some(({ name }) => isUsed(name))) return [];
  const text = `The step is to change ${nameOf(target)}, which is as it was and never calls the new ${nameOf(added[0])}.`;
  return [{ kind: "unused-code", file: file.path, line: added[0].line, text }];
}

/** In a function that the step names, a statement after a return, or a value that is never read. */
async function lostWork({ prose }: RuleInput, file: KeptFile): Promise<Doubt[]> {
  const { path, after, addedLines } = file;
  const named = changedFunctions(file).filter(({ name }) => usesName(prose, name));
  if (named.length === 0 || after.errors.length > 0) return [];
  const read = (root: Node) =>
    all(root, "return_statement", "assignment", "variable_declarator").flatMap((node) => {
      const span = spanOf(node);
      const fn = named.find(({ body }) => contains(body, span));
      const isNew = addedLines.has(span.line) || addedLines.has(span.endLine + 1);
      const fault = fn && isNew && lossAt(node, codeOf(after, fn));
      if (!fault) return [];
      return { kind: "unused-code", file: path, line: span.line, text: `${nameOf(fn)} ${fault}.` };
    });
  return (await withTree(path, after.text, read)) ?? [];
}

function lossAt(node: Node, functionCode: string): string | null {
  if (node.type === "return_statement") {
    const isBlock = /block|statement_list/.test(node.parent?.type ?? "");
    const next = childrenOf(node.parent).find(({ startIndex }) => startIndex >= node.endIndex);
    const isDead = isBlock && next && !/function|label|empty/.test(next.type);
    return isDead ? "has code after a return, which never runs" : null;
  }
  const name = (field(node, "left") ?? field(node, "name"))?.text ?? "";
  const value = field(node, "right") ?? field(node, "value");
  if (!/^[a-z]\w*$/i.test(name) || !value || /\b(locals|class)\b/.test(functionCode)) return null;
  const isRead = functionCode.split(new RegExp(`\\b${name}\\b`)).length > 2;
  return isRead ? null : `works out ${quoted(name)} and never uses it`;
}
