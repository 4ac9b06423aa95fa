// Rust, with its built-in test attributes and those of common crates.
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
import type { Call, NamedFunction, Span } from "../outline.ts";

const DECLARATIONS = [
  "struct_item",
  "enum_item",
  "union_item",
  "trait_item",
  "type_item",
  "const_item",
  "static_item",
  "mod_item",
  "macro_definition",
];
const TEST = /^#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/;
const TEST_ONLY = /^#\[cfg\((all\()?test\b/;
const SKIP = /^#\[(ignore|should_panic)\b|^#!?\[cfg\((?!test\))|^#\[cfg_attr\(.*\bignore\b/;
const ASSERTION = /assert\w{0,99}!$|^panic!$|\.(unwrap|expect)_err$/;

export const rust: LanguageReader = {
  comments: ["line_comment", "block_comment"],
  strings: ["string_literal", "raw_string_literal", "char_literal"],
  numbers: ["integer_literal", "float_literal"],
  returns: ["return_expression"],
  scopes: [
    "function_item",
    "closure_expression",
    "for_expression",
    "while_expression",
    "loop_expression",
  ],
  read(root, text) {
    const calls = [
      ...all(root, "call_expression").map((node) =>
        callOf(node, fieldText(node, "function"), childrenOf(field(node, "arguments"))),
      ),
      ...all(root, "macro_invocation").map((node) => ({
        ...callOf(node, `${fieldText(node, "macro")}!`, []),
        arguments: argumentsIn(node.lastNamedChild),
      })),
      ...all(root, "token_tree")
        .filter((node) => !closest(node, ["attribute"]))
        .flatMap(callsIn),
    ];
    const items = all(root, "function_item", "mod_item");
    const isTestOnly = (node: Node) => hasAttribute(node, TEST_ONLY) || hasAttribute(node, TEST);
    return {
      imports: all(root, "use_declaration").map((node) => {
        const argument = fieldText(node, "argument");
        const names = [...argument.matchAll(/\b(\w+)\s*(?=[,}]|$)/g)].map(([, name = ""]) => name);
        return { ...spanOf(node), module: argument.replace(/::[{*][\s\S]*| as \w+$/, ""), names };
      }),
      functions: all(root, "function_item").map(functionOf),
      declarations: childrenOf(root)
        .filter(({ type }) => DECLARATIONS.includes(type))
        .map((node) => ({
          ...withAttributes(node),
          name: fieldText(node, "name"),
          isPublic: isPub(node),
        })),
      calls,
      blocks: [...items.flatMap(blockOf), ...all(root, "token_tree").flatMap(testsIn)],
      skips: all(root, "attribute_item", "inner_attribute_item")
        .filter(
          (node) =>
            SKIP.test(compact(node.text)) && (node.type !== "attribute_item" || !isOnData(node)),
        )
        .map((node) => mark(node, /^#!?\[\w+/.exec(compact(node.text))?.[0])),
      silencers: cleanExits(calls, /(^|::)exit$/, text),
      assertions: callsTo(calls, ASSERTION),
      testOnly: all(root, "function_item", "impl_item", "use_declaration", ...DECLARATIONS)
        .filter(isTestOnly)
        .map(withAttributes),
    };
  },
};

function attributesOf(item: Node): Node[] {
  const found: Node[] = [];
  for (let node = item.previousNamedSibling; node; node = node.previousNamedSibling) {
    if (node.type === "attribute_item") found.unshift(node);
    else if (!node.isExtra) break;
  }
  return found;
}

/** Whether an attribute is on an import, a type or a constant, where it switches no test off. */
function isOnData(attribute: Node): boolean {
  let item: Node | null = attribute;
  while (item && (item.isExtra || item.type === "attribute_item")) item = item.nextNamedSibling;
  return /^(use_declaration|field_declaration|extern_crate_declaration|macro_definition|(struct|enum|type|const|static|impl|trait)_item)$/.test(
    item?.type ?? "",
  );
}

const hasAttribute = (item: Node, pattern: RegExp) =>
  attributesOf(item).some(({ text }) => pattern.test(text.replace(/\s/g, "")));

const withAttributes = (item: Node) => spanOf(attributesOf(item)[0] ?? item, item);

const isPub = (item: Node) => item.firstNamedChild?.text === "pub";

function functionOf(node: Node): NamedFunction {
  const outer = closest(node, ["impl_item", "trait_item", "function_item"]);
  const isNested = closest(node, ["function_item"]) !== null;
  const owner = outer?.type === "trait_item" ? fieldText(outer, "name") : fieldText(outer, "type");
  const isOfTrait =
    field(outer, "trait") !== null || (outer?.type === "trait_item" && isPub(outer));
  return {
    ...withAttributes(node),
    name: fieldText(node, "name"),
    owner: owner.replace(/<[\s\S]*/, "") || null,
    isPublic: !isNested && (isPub(node) || isOfTrait),
    isNested,
    parameters: childrenOf(field(node, "parameters")).flatMap((each) => {
      const pattern = field(each, "pattern");
      return pattern ? all(pattern, "identifier").map(({ text }) => text) : [];
    }),
    body: spanOrEnd(field(node, "body"), node),
    bodyIsExpression: false,
  };
}

function blockOf(node: Node): TestBlock[] {
  const kind = node.type === "mod_item" ? "suite" : "test";
  if (kind === "test" && !hasAttribute(node, TEST)) return [];
  return [
    {
      ...withAttributes(node),
      kind,
      name: fieldText(node, "name"),
      body: spanOrEnd(field(node, "body"), node),
    },
  ];
}

/** The tests among a macro's tokens, as in `proptest! { #[test] fn holds(n in 0..9) { … } }`. */
function testsIn({ children }: Node): TestBlock[] {
  const tests: TestBlock[] = [];
  let attribute: Node | undefined;
  let name: string | undefined;
  for (const [at, token] of children.entries()) {
    const next = children[at + 1];
    if (token.type === "#" && TEST.test(`#${next?.text}`)) attribute ??= token;
    else if (attribute && token.type === "fn") name ??= next?.text;
    else if (attribute && name && token.firstChild?.type === "{") {
      tests.push({ ...spanOf(attribute, token), kind: "test", name, body: spanOf(token) });
      attribute = name = undefined;
    }
  }
  return tests;
}

/** A macro's arguments are only tokens to the grammar, so they are split here at their commas. */
function argumentsIn(tokens: Node | null): Span[] {
  const groups: Node[][] = [[]];
  for (const token of tokens?.children.slice(1, -1) ?? []) {
    if (token.type === ",") groups.push([]);
    else if (!token.isExtra) groups.at(-1)?.push(token);
  }
  return groups.flatMap((group) => (group[0] ? spanOf(group[0], group.at(-1)) : []));
}

/** The calls among a macro's tokens, such as `add(2, 3)` in `assert_eq!(add(2, 3), 5)`. */
function callsIn({ children }: Node): Call[] {
  return children.flatMap((token, at) => {
    if (token.type !== "token_tree") return [];
    const isMacro = children[at - 1]?.type === "!";
    let first = at - (isMacro ? 2 : 1);
    if (children[first]?.type !== "identifier" || !(isMacro || token.firstChild?.type === "("))
      return [];
    while (/^(\.|::)$/.test(children[first - 1]?.type ?? ""))
      first -= children[first - 2]?.type === "identifier" ? 2 : 1;
    const path = children.slice(first, at);
    return {
      ...spanOf(path[0] ?? token, token),
      callee: path.map(({ text }) => text).join(""),
      arguments: argumentsIn(token),
    };
  });
}
