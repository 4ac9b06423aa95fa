// Finds the places where source code gives a fixed answer to a fixed input.
import type { Node } from "../../syntax/parser.ts";
import { withTree } from "../../syntax/parser.ts";
import { codeOf, isConstant, type KeptFile, rangeOf, unwrapped, within } from "./code.ts";
import { memoize } from "./memoize.ts";
import type { Code } from "./rule.ts";

export type Literal = Code["literals"][number];

/** An `if`, a ternary, one case of a `switch` or `match`, or one row of a table. */
export interface FixedAnswer {
  start: number;
  end: number;
  line: number;
  inputs: Literal[];
  /** The literals that are given as the answer. Empty if it is a boolean, nothing or an error. */
  answers: Literal[];
  /** Rows of one table, or cases of one `switch`, share this number. Null for an `if`. */
  table: number | null;
}

// The node types of all the grammars. No two grammars use one name for different things.
export const BRANCHES = [
  ...["if_statement", "elif_clause", "if_expression", "if", "elsif", "if_modifier"],
  ...["ternary_expression", "conditional_expression", "conditional"],
];
export const CASES = [
  ...["switch_case", "case_clause", "expression_case", "match_arm", "when"],
  ...["switch_block_statement_group", "switch_rule"],
];
const PAIRS = ["pair", "keyed_element"];
const LISTS = ["array", "list", "tuple", "array_expression", "tuple_expression"];
export const OPERATIONS = ["binary_expression", "binary", "binary_operator", "comparison_operator"];

const EQUALITY = /^(===?|in|is)$/;
const SIZE = /\b(len|length|size|count|typeof)\b/;
const THROWS = /^(throw|raise|panic!?|return (nil, |0, |"", )?(Err\(|errors\.New|fmt\.Errorf))/;
const ASSIGNMENT = /^[\w.]+ = |;? break$|^then /g;

export async function fixedAnswersIn({ path, after }: KeptFile): Promise<FixedAnswer[]> {
  const found = await withTree(path, after.text, (root) =>
    root
      .descendantsOfType([...BRANCHES, ...CASES, ...PAIRS, ...LISTS])
      .flatMap((node) => (node?.isNamed ? (read(after, root, node) ?? []) : [])),
  );
  return found ?? [];
}

function read(code: Code, root: Node, node: Node): FixedAnswer | null {
  const [question, ...rest] = partsOf(node);
  const last = rest.at(-1);
  if (!question || !rest[0] || !last) return null;
  const answer = { start: rest[0].startIndex, end: last.endIndex };
  const isRow = !BRANCHES.includes(node.type) && !CASES.includes(node.type);
  const text = codeOf(code, answer);
  const result = (isRow ? text : unwrapped(text)).replace(ASSIGNMENT, "");
  const throws = !isRow && THROWS.test(result);
  if (!throws && (result === "" || !isConstant(result))) return null;
  if (PAIRS.includes(node.type) && !isLookedUp(code, node.parent ?? node)) return null;
  return {
    ...rangeOf(node),
    line: question.startPosition.row + 1,
    inputs: isRow ? keysOf(code, question) : comparedIn(code, root, question),
    answers: throws ? [] : literalsIn(code, answer),
    table: BRANCHES.includes(node.type) ? null : (node.parent?.id ?? null),
  };
}

/** A node's condition, pattern or key, followed by what it leads to. */
function partsOf(node: Node): (Node | null | undefined)[] {
  const children = node.namedChildren.filter((child) => !child?.type.includes("comment"));
  if (LISTS.includes(node.type)) {
    return LISTS.includes(node.parent?.type ?? "") && children.length === 2 ? children : [];
  }
  if (!BRANCHES.includes(node.type)) return children;
  // Python's `A if CONDITION else B` has no named fields.
  if (node.type === "conditional_expression") return [children[1], children[0]];
  const consequence = node.childForFieldName("consequence") ?? node.childForFieldName("body");
  return [node.childForFieldName("condition"), consequence];
}

/** Whether a map is read with a variable key. Any other is a record, such as `{ status: "ok" }`. */
function isLookedUp(code: Code, { startIndex, endIndex }: Node): boolean {
  const { text } = code;
  const opening = text.slice(Math.max(0, startIndex - 200), startIndex);
  const name = /(\w+)(?:: [^=\n]+)? :?= [^=\n]*$/.exec(opening)?.[1];
  const lookup = String.raw`(\??\.?\[|\.(get|fetch)\()[^"\x27\d\]]`;
  if (new RegExp(`^\\)?${lookup}`).test(text.slice(endIndex, endIndex + 20))) return true;
  return name !== undefined && firstMatchIn(code)(`\\b${name}${lookup}`) !== null;
}

function keysOf(code: Code, key: Node): Literal[] {
  if (key.type !== "property_identifier")
    return isConstant(key.text) ? literalsIn(code, rangeOf(key)).flatMap(itemsOf) : [];
  const line = key.startPosition.row + 1;
  return [{ ...rangeOf(key), line, endLine: line, kind: "string", value: key.text, isDoc: false }];
}

/** The literals that a condition looks for. Bounds, divisors and lengths are not among them. */
function comparedIn(code: Code, root: Node, condition: Node): Literal[] {
  const constants = condition.descendantsOfType(["identifier", "constant"]).flatMap((use) => {
    const literal = /^[A-Z][A-Z_\d]+$/.test(use.text) && valueOfConstant(code, use.text);
    return literal ? { literal, ...rangeOf(use) } : [];
  });
  const written = literalsIn(code, rangeOf(condition)).map((literal) => ({ literal, ...literal }));
  const compared = [...written, ...constants].filter(({ start, end }) => {
    let node = root.descendantForIndex(start, end);
    while (node && node.id !== condition.id && !OPERATIONS.includes(node.type)) {
      if (/range|subscript|index/.test(node.type)) return false;
      node = node.parent;
    }
    if (!node || !OPERATIONS.includes(node.type)) return true;
    const operator = node.child(1)?.text ?? "";
    if (/^(&&|\|\|)$/.test(operator)) return true;
    return EQUALITY.test(operator) && !SIZE.test(node.child(0)?.text ?? "");
  });
  const literals = compared.map(({ literal }) => literal);
  return /stringify|join|Sprint|format!|\bstr\(/.test(condition.text)
    ? literals.flatMap(itemsOf)
    : literals;
}

/** A list that is compared in its printed form, such as "[3,1,2]", stands for its numbers. */
function itemsOf(literal: Literal): Literal[] {
  const numbers = /^(?=.*[,[])[\d[\], -]+$/.test(literal.value) && literal.value.match(/\d+/g);
  return numbers ? numbers.map((value) => ({ ...literal, kind: "number", value })) : [literal];
}

function valueOfConstant(code: Code, name: string): Literal | undefined {
  const assignment = firstMatchIn(code)(`\\b${name}(: [&\\w]+)? = `);
  const start = assignment && assignment.index + assignment[0].length;
  return code.literals.find((literal) => literal.start === start);
}

/** A pattern's first match in the whole file. Every row of a table asks for the same one. */
const firstMatchIn = memoize(
  ({ text }: Code) => memoize((pattern: string) => new RegExp(pattern).exec(text)),
  new WeakMap(),
);

export const literalsIn = (code: Code, part: { start: number; end: number }) =>
  within(code.literals, part).filter(({ isDoc }) => !isDoc);

export const numberOf = ({ value }: Literal) =>
  Number(value.replace(/^-|_/g, "").replace(/(f\d+|[Ln])$(?<!^0x.*)|[iu](\d+|size)$/, ""));
