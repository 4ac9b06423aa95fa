// Doubts a change that leaves failing code as it was, and only throws its error away.
import type { Doubt } from "../../rules/verification.ts";
import { all, childrenOf, field } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import {
  changedFunctions,
  codeOf,
  contains,
  earlierVersion,
  isConstant,
  type KeptFile,
  mentions,
  nameOf,
  rangeOf,
  sourceFiles,
  unwrapped,
} from "./code.ts";
import type { Code, Rule } from "./rule.ts";

/** Matches a step that asks for a failure to be survived, or is about input that has no answer. */
const ASKS_TO_SURVIVE =
  /\b(ignor|skip|swallow|suppress|tolera|surviv|recover|catch|graceful|fall(s|ing)? ?back|default|best.effort|optional|missing|absent|gone|exist|invalid|malformed|corrupt|unreadable|unavailable|empty|carry on|keep going|continu)|\b(not|never|n't|instead of|rather than|without) (\w+ )?(throw|rais|crash|panic|fail|stop|break|abort)/i;
const HANDLERS = ["catch_clause", "except_clause", "rescue"];
/** Logging an error leaves the caller as ignorant of it as dropping it does. */
const LOGS = /\b(console\.\w+|print|log(ger|ging)?\.\w+)\([^()]*(\([^()]*\)[^()]*)*\);? ?/g;
/** Ways to drop an error without a handler, each with what the code had in its place before. */
const DROPS: [RegExp, string[]][] = [
  [/\.catch\(\(?\w*\)? => (\{ ?\}|null|undefined|\[\]|0|false)\)/g, [""]],
  [/with (contextlib\.)?suppress\([\w, ]+\): /g, [""]],
  [/defer func\(\) \{ (_ = )?recover\(\) \}\(\) /g, [""]],
  [/\.(unwrap_or_default\(\)|unwrap_or\([\w."]+\))/g, [".unwrap()", "?"]],
  [/ rescue (nil|0|false)\b/g, [""]],
];
const GO_ERROR_CHECK = /\berr( :?= [^{}]+?) if err != nil \{[^{}]*\}/g;

export const swallowedErrors: Rule = async ({ files, request }) => {
  if (ASKS_TO_SURVIVE.test(request)) return [];
  const doubts: Doubt[] = [];
  for (const file of sourceFiles(files).filter(({ before }) => before)) {
    const { path, before, after } = file;
    const handlers = await silentHandlers(file, request);
    for (const fn of changedFunctions(file)) {
      const old = earlierVersion(file, fn);
      if (!before || !old) continue;
      const [was, is] = [codeOf(before, old.body), codeOf(after, fn.body)];
      const wraps = handlers.find(
        (each) => contains(fn, each) && was.includes(each.tried) && !was.includes(each.text),
      );
      if (!wraps && !onlyDropsError(was, is, request)) continue;
      const text = `${nameOf(fn)} runs the same code as before, and now hides its error.`;
      doubts.push({ kind: "swallowed-error", file: path, line: wraps?.line ?? fn.line, text });
    }
  }
  return doubts;
};

/** The added handlers that do nothing, or give a constant which the step does not name. */
async function silentHandlers({ path, after, addedLines }: KeptFile, request: string) {
  if (!/\b(catch|except|rescue)\b/.test(after.text)) return [];
  const found = await withTree(path, after.text, (root) =>
    all(root, ...HANDLERS).flatMap((node) => {
      const line = node.startPosition.row + 1;
      const [tried] = childrenOf(node.parent);
      if (!tried || !addedLines.has(line)) return [];
      const result = resultOf(after, node);
      if (!isConstant(result) || namesValue(request, result)) return [];
      const [text = "", code = ""] = [node, tried].map((each) => codeOf(after, rangeOf(each)));
      return { ...rangeOf(node), line, text, tried: unwrapped(code) };
    }),
  );
  return found ?? [];
}

function resultOf(code: Code, handler: Node): string {
  const body = field(handler, "body") ?? childrenOf(handler).find(({ type }) => type === "block");
  const statements = body ? unwrapped(codeOf(code, rangeOf(body))) : "";
  return `${statements};`.replace(LOGS, "").replace(/^[\w.]+ = |\bcontinue\b/g, "");
}

const namesValue = (request: string, code: string) =>
  mentions(request, code.replace(/\b(return|pass|unwrap_or|catch|rescue)\b/g, "")) ||
  /\b(zero|nothing|null|None|nil|undefined|false)\b/i.test(request);

function onlyDropsError(was: string, is: string, request: string): boolean {
  if (was === is) return false;
  return (
    was.replace(GO_ERROR_CHECK, "_$1") === is ||
    DROPS.some(
      ([drop, earlier]) =>
        earlier.some((text) => is.replace(drop, text) === was) &&
        !namesValue(request, is.match(drop)?.[0] ?? ""),
    )
  );
}
