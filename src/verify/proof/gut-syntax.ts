// How to gut a function in each language. The old body stays, behind an early return, so that its
// imports are still used and its types still check. Before it returns, the function leaves a mark:
// a folder under `$PROCTOR_MARKS`, which shows that the gutted code was built, loaded and called.
import { childrenOf, field, fieldText } from "../../syntax/nodes.ts";
import type { Language, Node } from "../../syntax/parser.ts";
import type { TextEdit } from "../../text/edits.ts";

export interface GutSyntax {
  /** The grammar's node types for functions that can be gutted. */
  functions: string[];
  gut(node: Node, body: Node, mark: number, path: string): TextEdit[];
  /** What a file with gutted functions needs besides, such as an import. */
  prepare?(root: Node, text: string): TextEdit[];
}

const afterBrace = (body: Node, text: string): TextEdit => ({ start: body.startIndex + 1, text });

const javascript: GutSyntax = {
  functions: [
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
  ],
  gut(_, body, mark, path) {
    const marked =
      "(() => { try { const marks = process.env.PROCTOR_MARKS; " +
      `if (marks) (process.getBuiltinModule ?? require)("fs").mkdirSync(marks + "/${mark}"); ` +
      "} catch {} return true; })()";
    const nothing = /\.[cm]?tsx?$/.test(path) ? "undefined as never" : "undefined";
    if (body.type !== "statement_block")
      return [
        { start: body.startIndex, text: `${marked} ? (${nothing}) : (` },
        { start: body.endIndex, text: ")" },
      ];
    const text = `;if (${marked}) return ${nothing};`;
    const superCall = childrenOf(body).find((each) => each.text.startsWith("super("));
    return [superCall ? { start: superCall.endIndex, text } : afterBrace(body, text)];
  },
  prepare: (_, text) => [
    {
      start: text.startsWith("#!") ? text.indexOf("\n") + 1 : 0,
      text: "// @ts-nocheck\n/* eslint-disable */\n",
    },
  ],
};

const python: GutSyntax = {
  functions: ["function_definition", "lambda"],
  gut(node, body, mark) {
    const marks = '__import__("os").environ.get("PROCTOR_MARKS")';
    const marked = `${marks} and __import__("os").makedirs(${marks} + "/${mark}", exist_ok=True)`;
    if (node.type === "lambda")
      return [{ start: body.startIndex, end: body.endIndex, text: `(${marked}) or None` }];
    const text = `${marked}; return`;
    // The docstring stays first, as it may hold doctests.
    const [first] = childrenOf(body);
    if (first?.type === "expression_statement" && first.firstNamedChild?.type === "string")
      return [{ start: first.endIndex, text: `; ${text}` }];
    const { startIndex: start } = first ?? body;
    const indent = node.text.slice(0, start - node.startIndex).replace(/^[\s\S]*\n/, "");
    return [{ start, text: text + (indent.trim() ? "; " : `\n${indent}`) }];
  },
  prepare: (_, text) => [
    { start: text.length, text: "\n# flake8: noqa\n# ruff: noqa\n# mypy: ignore-errors\n" },
  ],
};

const go: GutSyntax = {
  functions: ["function_declaration", "method_declaration", "func_literal"],
  gut(node, body, mark) {
    const marked =
      'if marks := proctoros.Getenv("PROCTOR_MARKS"); marks != "" ' +
      `{ proctoros.Mkdir(marks+"/${mark}", 0700) }`;
    // Once the results have names, a bare `return` gives their zero values.
    const result = field(node, "result");
    const names =
      result?.type === "parameter_list"
        ? childrenOf(result)
            .filter((each) => !field(each, "name"))
            .map((each) => ({ start: each.startIndex, text: "_ " }))
        : result && [
            { start: result.startIndex, end: result.endIndex, text: `(_ ${result.text})` },
          ];
    return [...(names ?? []), afterBrace(body, `${marked}; if true { return };`)];
  },
  prepare: (root) =>
    childrenOf(root)
      .filter(({ type }) => type === "package_clause")
      .map(({ endIndex }) => ({ start: endIndex, text: '; import proctoros "os"' })),
};

const RUST_DEFAULT =
  /^(\(\)|bool|char|[iuf]\d+|[iu]size|String|PathBuf|&('\w+ )?(str|\[.*\])|(Option|Vec|VecDeque|(Hash|BTree)(Map|Set))<.*>)$/s;

/** An empty value of a type. No value can be made of an unknown type, so that panics. */
function rustValue(type: string): string | null {
  if (RUST_DEFAULT.test(type)) return "Default::default()";
  const [, success] = /^(?:\w+::)*Result<\s*(\(\)|[^,<>]+(?:<[^<>]*>)?)\s*[,>]/.exec(type) ?? [];
  return success && RUST_DEFAULT.test(success) ? "Ok(Default::default())" : null;
}

const rust: GutSyntax = {
  functions: ["function_item"],
  gut(node, body, mark) {
    const isConst = /\bconst\b/.test(
      childrenOf(node).find(({ type }) => type === "function_modifiers")?.text ?? "",
    );
    if (isConst) return [afterBrace(body, "if true { panic!() }")];
    const value = rustValue(fieldText(node, "return_type") || "()");
    const marked =
      'extern crate std; if let Some(marks) = std::env::var_os("PROCTOR_MARKS") ' +
      `{ let _ = std::fs::create_dir(std::path::Path::new(&marks).join("${mark}")); }`;
    return [afterBrace(body, `if true { ${marked} ${value ? `return ${value}` : "panic!()"}; }`)];
  },
};

const JAVA_VALUES: Record<string, string> = {
  void_type: "",
  boolean_type: "false",
  integral_type: "0",
  floating_point_type: "0",
};

/** Constructors are left alone, since one that returns early does not set its final fields. */
const java: GutSyntax = {
  functions: ["method_declaration"],
  gut(node, body, mark) {
    const marks = 'System.getenv("PROCTOR_MARKS")';
    const marked = `if (${marks} != null) new java.io.File(${marks}, "${mark}").mkdir();`;
    const value = JAVA_VALUES[field(node, "type")?.type ?? ""] ?? "null";
    return [afterBrace(body, `${marked} if (true) return ${value};`)];
  },
};

const ruby: GutSyntax = {
  functions: ["method", "singleton_method"],
  gut(_, body, mark) {
    const marked = `(::Dir.mkdir(::ENV.fetch("PROCTOR_MARKS") + "/${mark}") rescue nil)`;
    return body.type === "body_statement"
      ? [{ start: body.startIndex, text: `${marked}; return nil; ` }]
      : [{ start: body.startIndex, end: body.endIndex, text: `(${marked}; nil)` }];
  },
};

export const GUT_SYNTAX: Partial<Record<Language, GutSyntax>> = {
  javascript,
  python,
  go,
  rust,
  java,
  ruby,
};
