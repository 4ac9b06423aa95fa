// Java, with the test syntax of JUnit and TestNG.
import type { Node } from "web-tree-sitter";
import {
  all,
  callOf,
  callsTo,
  childrenOf,
  cleanExits,
  closest,
  compact,
  field,
  fieldText,
  type LanguageReader,
  mark,
  spanOf,
  spanOrEnd,
  type TestBlock,
} from "../nodes.ts";

const METHODS = ["method_declaration", "constructor_declaration"];
const TYPES = [
  "class_declaration",
  "interface_declaration",
  "enum_declaration",
  "record_declaration",
];
const SKIP = /^@[\w.]*?(Disabled\w*|Enabled\w+|Ignore)\b|\benabled=false(?=[,)])/;

export const java: LanguageReader = {
  comments: ["line_comment", "block_comment"],
  strings: ["string_literal", "character_literal"],
  numbers: ["decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"],
  returns: ["return_statement"],
  scopes: [
    ...METHODS,
    "lambda_expression",
    "for_statement",
    "enhanced_for_statement",
    "while_statement",
  ],
  read(root, text) {
    const calls = all(root, "method_invocation", "object_creation_expression").map((node) => {
      const callee = ["object", "name", "type"]
        .map((name) => fieldText(node, name))
        .filter(Boolean);
      return callOf(node, callee.join("."), childrenOf(field(node, "arguments")));
    });
    return {
      imports: all(root, "import_declaration").map((node) => {
        const path = node.firstNamedChild;
        const names = node.text.includes("*") ? [] : [fieldText(path, "name")];
        return { ...spanOf(node), module: path?.text ?? "", names };
      }),
      functions: all(root, ...METHODS)
        .filter((node) => field(node, "body"))
        .map((node) => ({
          ...spanOf(node),
          name: fieldText(node, "name"),
          owner: fieldText(closest(node, TYPES), "name") || null,
          isPublic: hasModifier(node, /^public$/),
          isNested: closest(node, METHODS) !== null,
          parameters: childrenOf(field(node, "parameters")).flatMap(
            (each) => all(each, "identifier").at(-1)?.text ?? [],
          ),
          body: spanOrEnd(field(node, "body"), node),
          bodyIsExpression: false,
        })),
      declarations: childrenOf(root)
        .filter(({ type }) => TYPES.includes(type))
        .map((node) => ({
          ...spanOf(node),
          name: fieldText(node, "name"),
          isPublic: hasModifier(node, /^public$/),
        })),
      calls,
      blocks: all(root, "class_declaration", "method_declaration").flatMap(blockOf),
      skips: [
        ...all(root, "annotation", "marker_annotation").flatMap((node) => {
          const [skip] = SKIP.exec(compact(node.text)) ?? [];
          return skip ? mark(node, skip) : [];
        }),
        ...callsTo(calls, /(^|\.)assume(True|False|That)$|^Assumptions\.abort$/),
      ],
      silencers: cleanExits(calls, /^System\.exit$/, text),
      assertions: [
        ...callsTo(calls, /(^|\.)(assert\w*|verify\w*|fail)$/),
        ...all(root, "assert_statement").map((node) => spanOf(node)),
      ],
    };
  },
};

/** Annotations count as modifiers. */
const hasModifier = ({ firstChild }: Node, pattern: RegExp) =>
  firstChild?.type === "modifiers" && firstChild.children.some(({ text }) => pattern.test(text));

function blockOf(node: Node): TestBlock[] {
  const name = fieldText(node, "name");
  const block = { ...spanOf(node), name, body: spanOrEnd(field(node, "body"), node) };
  if (node.type === "class_declaration") return [{ ...block, kind: "suite" }];
  if (hasModifier(node, /^@Before/)) return [{ ...block, kind: "setup" }];
  const isTest =
    hasModifier(node, /^@[\w.]*Test(Factory|Template)?\b/) ||
    (name.startsWith("test") && /\bTestCase$/.test(fieldText(closest(node, TYPES), "superclass")));
  return isTest && !hasModifier(node, /^private$/) ? [{ ...block, kind: "test" }] : [];
}
