// Works out what a file's code does with each of its new literals. A literal that is given a name
// is followed to the places that use the name.
import { all, childrenOf, closest, field, spanOf } from "../../syntax/nodes.ts";
import { type Node, withTree } from "../../syntax/parser.ts";
import { contains, isConstant, isTestCode, type KeptFile, rangeOf } from "./code.ts";
import { BRANCHES, CASES, type Literal, OPERATIONS } from "./fixed-answers.ts";
import { indexBy, memoize } from "./memoize.ts";
import type { FunctionOutline } from "./rule.ts";

export interface LiteralUse {
  literal: Literal;
  /**
   * `sought`: the code looks for it in a value. `bound`: it is a limit in a comparison. `size`: a
   * branch is taken for values of this length. `result`: a function returns it as it is, alone or in a structure.
   */
  role: "sought" | "bound" | "size" | "result" | "other";
  /** The code that the literal is compared with. */
  subject: string;
  /** Whether the use is inside a branch. */
  isConditional: boolean;
  fn: FunctionOutline | undefined;
}

const MAX_LITERALS = 500;
const MAX_USES = 20;
const CALLS = ["call_expression", "call", "method_invocation", "macro_invocation"];
const RETURNS = ["return_statement", "return_expression", "return"];
const FUNCTIONS = ["arrow_function", "lambda", "function_item", "method"];
const BINDINGS = [
  ...["variable_declarator", "assignment", "assignment_expression", "assignment_statement"],
  ...["const_spec", "var_spec", "short_var_declaration"],
  ...["const_item", "static_item", "let_declaration"],
];
const SWITCHES = [
  "switch_statement",
  "expression_switch_statement",
  "match_statement",
  "match_expression",
];
const EQUALITY = /^([=!]==?|in|not|not in|is)$/;
const CHOICE = /^(\?\?|\|\||or)$/;
const REGEX_SYNTAX = /\\\w|\[[^\]]{0,99}\]|\{[\d,]*\}|[|^$()*+?]/;
const PLACEHOLDER = /\$?\{[^{}"']{0,99}\}|%[\d.]*[dsvf]/;
const SIZE = /\b(len|length|size|count)\b/;
const SEEKS =
  /\b((starts?|ends?)_?with\??|has(prefix|suffix)?|includes?\??|contains|(deep)?equals?\w*|eql\?|test|(full)?match(es|string)?!?|search|index(of)?|replace(all)?)$/i;
/** Calls that hand on their receiver or argument, or an element of it. */
const PASSES_ON = /\b(get|at|slice|clone|copy|to_vec|to_string|to_owned|into|Ok|Some|Set|Map)$/;

export async function newLiteralUses(file: KeptFile): Promise<LiteralUse[]> {
  const { path, after, addedLines } = file;
  const found = await withTree(path, after.text, (root) => {
    const named = indexBy(all(root, "identifier", "constant"), ({ text }) => text);
    const usesOf = (node: Node, depth: number): Omit<LiteralUse, "literal">[] => {
      const { name, ...use } = follow(node);
      const fn = after.functions.findLast((each) => contains(each, rangeOf(node)));
      const isConditional = closest(node, [...BRANCHES, ...CASES]) !== null;
      if (!name || depth === 0) return [{ subject: "", role: "other", ...use, isConditional, fn }];
      return named(name.text)
        .filter((each) => each.id !== name.id)
        .filter((each) => (!fn || contains(fn, rangeOf(each))) && !isTestCode(after, rangeOf(each)))
        .slice(0, MAX_USES)
        .flatMap(usesOfReader(depth - 1))
        .map((each) => ({ ...each, isConditional: isConditional || each.isConditional }));
    };
    // All the literals of a table have the same readers.
    const usesOfReader = memoize((depth: number) =>
      memoize((reader: Node) => usesOf(reader, depth)),
    );
    return [...after.literals.map(fixedPartOf), ...all(root, "regex").map(regexLiteral)]
      .filter((each) => addedLines.has(each.line) && !each.isDoc && !isTestCode(after, each))
      .slice(0, MAX_LITERALS)
      .flatMap((literal) => {
        const node = root.descendantForIndex(literal.start, literal.end);
        return node ? usesOf(node, 2).map((use) => ({ ...use, literal })) : [];
      });
  });
  return found ?? [];
}

const regexLiteral = (regex: Node): Literal => {
  const value = longestPart(unescaped(regex.text.replace(/^\/|\/\w*$/g, "")), REGEX_SYNTAX);
  return { ...spanOf(regex), kind: "string", value, isDoc: false };
};

/** A pattern or a template stands for the longest text that it spells out. */
function fixedPartOf(literal: Literal): Literal {
  const { value } = literal;
  if (/^\^|\\[dw]|\$$/.test(value))
    return { ...literal, value: longestPart(unescaped(value), REGEX_SYNTAX) };
  return { ...literal, value: longestPart(value, PLACEHOLDER) };
}

const unescaped = (pattern: string) => pattern.replace(/\\([^a-z])/gi, "$1");

const longestPart = (text: string, separator: RegExp) =>
  text.split(separator).reduce((a, b) => (b.length > a.length ? b : a));

type Destination = Partial<Pick<LiteralUse, "role" | "subject">> & { name?: Node };

/** Follows a value outwards for as long as it stays what it is. */
function follow(value: Node): Destination {
  for (let node = value, outer = node.parent; outer; node = outer, outer = node.parent) {
    const { type } = outer;
    const is = (name: string) => field(outer, name)?.id === node.id;
    if (RETURNS.includes(type) || (FUNCTIONS.includes(type) && is("body")))
      return { role: "result" };
    if (BINDINGS.includes(type)) {
      const name = targetOf(outer);
      return name && name.id !== node.id && /^\w+$/.test(name.text) ? { name } : {};
    }
    if (CASES.includes(type) && outer.firstNamedChild?.id === node.id) {
      const choice = closest(outer, SWITCHES);
      return compared(field(choice, "value") ?? field(choice, "subject"), outer);
    }
    if (OPERATIONS.includes(type) && !isConstant(outer.text)) {
      const operator = outer.child(1)?.text ?? "";
      const other = childrenOf(outer).find(({ id }) => id !== node.id);
      if (EQUALITY.test(operator)) return compared(other, outer);
      if (/^[<>]=?$/.test(operator)) return { role: "bound" };
      if (!CHOICE.test(operator)) return {};
    }
    if (CALLS.includes(type)) {
      const callee = outer.text.slice(0, (outer.lastChild?.startIndex ?? 0) - outer.startIndex);
      if (SEEKS.test(callee)) return { role: "sought", subject: outer.text };
      if (!PASSES_ON.test(callee) && !isConstant(outer.text)) return {};
    }
    const isIndex = /subscript|index_expression|slice/.test(type) && outer.child(0)?.id !== node.id;
    const isStatement = type === "expression_statement" && outer.nextNamedSibling !== null;
    if (
      isIndex ||
      (type === "pair" && is("key")) ||
      isStatement ||
      is("condition") ||
      /range|throw|raise/.test(type)
    )
      break;
    if (/substitution|interpolation|parameter/.test(type)) break;
  }
  return {};
}

function targetOf(binding: Node): Node | null {
  const target = field(binding, "name") ?? field(binding, "left") ?? field(binding, "pattern");
  return target?.type === "expression_list" ? target.firstNamedChild : target;
}

function compared(other: Node | null | undefined, comparison: Node): Destination {
  const subject = other ? definitionOf(other) : "";
  if (subject.includes("%") || subject.startsWith("typeof")) return {};
  if (!SIZE.test(subject)) return { role: "sought", subject };
  // A check that a value has the right length is ordinary. Handling one length apart is not.
  const condition = field(closest(comparison, BRANCHES), "condition");
  const choosesBranch =
    CASES.includes(comparison.type) ||
    closest(comparison, ["conditional_expression"]) !== null ||
    (condition !== null && contains(rangeOf(condition), rangeOf(comparison)));
  return choosesBranch && comparison.child(1)?.text[0] !== "!" ? { role: "size", subject } : {};
}

/** The code of a value, or of what was assigned to it if it is a local variable. */
function definitionOf(value: Node): string {
  const name = value.text.replace(/^\((\w+)\)$/, "$1");
  let scope = value.parent;
  while (scope && !/function|method/.test(scope.type)) scope = scope.parent;
  if (!scope || !/^\w+$/.test(name)) return value.text;
  const binding = all(scope, ...BINDINGS).find((each) => targetOf(each)?.text === name);
  return (field(binding, "value") ?? field(binding, "right") ?? value).text;
}
