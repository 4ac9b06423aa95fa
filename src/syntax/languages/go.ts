// Go, with the test syntax of its testing package and testify.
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
  spanOf,
  spanOrEnd,
  type TestBlock,
  unquoted,
} from "../nodes.ts";
import type { NamedFunction } from "../outline.ts";

const FUNCTIONS = ["function_declaration", "method_declaration"];
const STRINGS = ["interpreted_string_literal", "raw_string_literal"];
const ASSERTION =
  /^(?!(err|fmt|errors|log|http|status)\.)[\w.]+\.(Errorf?|Fatalf?|Fail|FailNow)$|^(assert|require|check)\w*(\.\w+)?$/;

export const go: LanguageReader = {
  comments: ["comment"],
  strings: STRINGS,
  numbers: ["int_literal", "float_literal"],
  returns: ["return_statement"],
  scopes: [...FUNCTIONS, "func_literal", "for_statement"],
  read(root, text) {
    const callNodes = all(root, "call_expression");
    const calls = callNodes.map((node) =>
      callOf(node, fieldText(node, "function"), childrenOf(field(node, "arguments"))),
    );
    const functions = all(root, ...FUNCTIONS).flatMap(functionOf);
    // `t.Error(…)` fails a test, but `err.Error()`, with no arguments, only gives an error's
    // message.
    const reports = calls.filter(
      (call) => call.arguments.length > 0 || !call.callee.endsWith(".Error"),
    );
    const blocks = [...functions.flatMap(blockOf), ...callNodes.flatMap(subtestOf)];
    return {
      imports: all(root, "import_spec").map((node) => {
        const module = unquoted(fieldText(node, "path"));
        const name = fieldText(node, "name") || module.replace(/\/v\d+$/, "").replace(/^.*\//, "");
        return { ...spanOf(node), module, names: [name] };
      }),
      functions,
      declarations: all(root, "type_spec", "type_alias", "const_spec", "var_spec")
        .filter((node) => !closest(node, ["block"]))
        .flatMap((node) =>
          node
            .childrenForFieldName("name")
            .filter(({ isNamed }) => isNamed)
            .map(({ text: name }) => ({ ...spanOf(node), name, isPublic: isExported(name) })),
        ),
      calls,
      blocks,
      skips: [
        ...callsTo(calls, /\.Skip(f|Now)?$/),
        ...root.children
          .filter((node) => node.type === "comment" && /^\/\/(go:build| \+build) /.test(node.text))
          .slice(0, 1)
          .map((node) => mark(node, node.text.trim())),
      ],
      // `go test` fails a test that exits with 0.
      silencers: outsideTests(cleanExits(calls, /^os\.Exit$/, text), blocks),
      assertions: callsTo(reports, ASSERTION),
    };
  },
};

const isExported = (name: string) => /^\p{Lu}/u.test(name);

function functionOf(node: Node): NamedFunction[] {
  const [name, receiver, body] = [
    fieldText(node, "name"),
    field(node, "receiver"),
    field(node, "body"),
  ];
  if (!body) return [];
  return [
    {
      ...spanOf(node),
      name,
      owner: (receiver && all(receiver, "type_identifier")[0]?.text) ?? null,
      isPublic: isExported(name),
      isNested: false,
      parameters: childrenOf(field(node, "parameters"))
        .flatMap((each) => each.childrenForFieldName("name"))
        .flatMap(({ isNamed, text }) => (isNamed ? text : [])),
      body: spanOf(body),
      bodyIsExpression: false,
    },
  ];
}

function blockOf({ start, end, line, endLine, name, body }: NamedFunction): TestBlock[] {
  const block = { start, end, line, endLine, name, body };
  if (name === "TestMain" || name === "init") return [{ ...block, kind: "setup" }];
  return /^(Test|Example|Fuzz)(?![a-z])/.test(name) ? [{ ...block, kind: "test" }] : [];
}

function subtestOf(call: Node): TestBlock[] {
  if (!/^\w+\.Run$/.test(fieldText(call, "function"))) return [];
  const [title, callback] = childrenOf(field(call, "arguments"));
  if (!title || !callback || !STRINGS.includes(title.type)) return [];
  const body = spanOrEnd(field(callback, "body") ?? callback, call);
  return [{ ...spanOf(call), kind: "test", name: unquoted(title.text), body }];
}
