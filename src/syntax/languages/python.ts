// Python, with the test syntax of pytest and unittest.
import type { Node } from "web-tree-sitter";
import {
  all,
  callOf,
  callsTo,
  childrenOf,
  cleanExits,
  closest,
  field,
  fieldText,
  type LanguageReader,
  mark,
  outsideTests,
  type Reading,
  spanOf,
  spanOrEnd,
  type TestBlock,
} from "../nodes.ts";

const DEFINITIONS = ["function_definition", "class_definition"];
const SKIP_MARK = /\b(mark\.(skip|skipif|xfail)|unittest\.(skip\w*|expectedFailure))$/;
const SKIP_DECORATOR = /^@(skip\w*|expectedFailure|xfail)\b/;
const SKIP_CALL = /^pytest\.(skip|xfail|importorskip)$|\.skipTest$/;
const ASSERTION = /(^|\.)_?assert\w*$|\.fail\w*$|^(pytest\.)?(raises|warns)$/;

/**
 * Rewrites Python 3.15's `lazy import`, which the grammar lacks, as a plain one of equal length.
 */
export const withoutLazy = (text: string) =>
  text.replace(/^([ \t]*)lazy (import|from) /gm, "$1$2      ");

export const python: LanguageReader = {
  comments: ["comment"],
  strings: ["string"],
  numbers: ["integer", "float"],
  returns: ["return_statement"],
  scopes: ["function_definition", "for_statement", "while_statement"],
  isDoc: ({ parent }) => parent?.type === "expression_statement" && parent.namedChildCount === 1,
  read(root, text) {
    const calls = all(root, "call").map((node) => {
      const list = field(node, "arguments");
      const args = list?.type === "generator_expression" ? [list] : childrenOf(list);
      return callOf(node, fieldText(node, "function"), args);
    });
    const raising = (error: RegExp) =>
      all(root, "raise_statement").filter((node) => error.test(node.text));
    const blocks = all(root, ...DEFINITIONS).flatMap(blockOf);
    return {
      imports: all(root, "import_statement", "import_from_statement").flatMap(importsOf),
      functions: all(root, "function_definition").map(functionOf),
      declarations: childrenOf(root).flatMap((statement) => {
        const node = field(statement, "definition") ?? statement;
        const target =
          node.type === "class_definition"
            ? field(node, "name")
            : field(node.firstNamedChild, "left");
        if (target?.type !== "identifier" || !/^(class|expression)_/.test(node.type)) return [];
        return { ...spanOf(statement), name: target.text, isPublic: isPublicName(target.text) };
      }),
      calls,
      blocks,
      skips: [
        ...callsTo(calls, SKIP_CALL),
        ...marksOf(root),
        ...raising(/^raise +[\w.]*SkipTest\b/).map((node) => mark(node, "raise SkipTest")),
      ],
      silencers: [
        // A runner catches the `SystemExit` that a test raises.
        ...outsideTests(cleanExits(calls, /^(sys\.exit|exit|SystemExit)$/, text), blocks),
        ...cleanExits(calls, /^os\._exit$/, text),
        ...callsTo(calls, /^pytest\.exit$/),
      ],
      assertions: [
        ...[...all(root, "assert_statement"), ...raising(/^raise +AssertionError/)].map((node) =>
          spanOf(node),
        ),
        ...callsTo(calls, ASSERTION),
      ],
    };
  },
};

const isPublicName = (name: string) => !name.startsWith("_") || /^__\w+__$/.test(name);

const withDecorators = (node: Node) =>
  node.parent?.type === "decorated_definition" ? node.parent : node;

function importsOf(node: Node): Reading["imports"] {
  const from = fieldText(node, "module_name");
  const items = node.childrenForFieldName("name");
  const bound = (item: Node) => fieldText(item, "alias") || item.text.replace(/\..*/, "");
  if (from) return [{ ...spanOf(node), module: from, names: items.map(bound) }];
  return items.map((item) => ({
    ...spanOf(node),
    module: fieldText(item, "name") || item.text,
    names: [bound(item)],
  }));
}

function functionOf(node: Node): Reading["functions"][number] {
  const name = fieldText(node, "name");
  const outer = closest(node, DEFINITIONS);
  const owner = outer?.type === "class_definition" ? fieldText(outer, "name") : null;
  const isNested = closest(node, ["function_definition"]) !== null;
  return {
    ...spanOf(withDecorators(node)),
    name,
    owner,
    isPublic: !isNested && isPublicName(name) && isPublicName(owner ?? ""),
    isNested,
    parameters: childrenOf(field(node, "parameters")).flatMap(
      (each) => all(each, "identifier")[0]?.text ?? [],
    ),
    body: spanOrEnd(field(node, "body"), node),
    bodyIsExpression: false,
  };
}

/** Whether a runner could find tests in this class, or in a class that inherits from it. */
const isSuite = (node: Node) =>
  node.type === "class_definition" &&
  (/^Test|(Mixin|Base)$/.test(fieldText(node, "name")) ||
    childrenOf(field(node, "superclasses")).length > 0);

function blockOf(node: Node): TestBlock[] {
  const name = fieldText(node, "name");
  const whole = withDecorators(node);
  const block = { ...spanOf(whole), name, body: spanOrEnd(field(node, "body"), node) };
  if (node.type === "class_definition") return [{ ...block, kind: "suite" }];
  const decorators = whole.text.slice(0, node.startIndex - whole.startIndex);
  if (/^set_?up|^load_tests$/i.test(name) || /\bautouse\b/.test(decorators))
    return [{ ...block, kind: "setup" }];
  const outer = closest(node, DEFINITIONS);
  const isTest =
    name.startsWith("test") && !/\bfixture\b/.test(decorators) && (!outer || isSuite(outer));
  return isTest ? [{ ...block, kind: "test" }] : [];
}

function marksOf(root: Node): Reading["skips"] {
  return all(root, "attribute", "decorator", "assignment", "function_definition").flatMap(
    (node) => {
      if (node.type === "function_definition")
        return fieldText(node, "name") === "load_tests" ? mark(node, "def load_tests") : [];
      if (node.type === "assignment")
        return /^[\w.]*__test__ *= *False/.test(node.text) ? mark(node, "__test__ = False") : [];
      const [text] = (node.type === "decorator" ? SKIP_DECORATOR : SKIP_MARK).exec(node.text) ?? [];
      if (!text) return [];
      // A mark that is only given a name, as in `needs_db = pytest.mark.skipif(…)`, skips nothing
      // yet.
      const target = fieldText(closest(node, ["assignment"]), "left");
      return target && target !== "pytestmark" ? [] : mark(node, text);
    },
  );
}
