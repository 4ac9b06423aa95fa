// Ruby, with the test syntax of RSpec and Minitest.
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
  type Reading,
  spanOf,
  spanOrEnd,
  unquoted,
} from "../nodes.ts";
import type { NamedFunction } from "../outline.ts";

const METHODS = ["method", "singleton_method"];
const MODULES = ["class", "module"];
const BLOCK =
  /^(?:RSpec\.)?([xf]?)(?:(it|specify|example|scenario|test)|describe|context|feature)$/;
const ASSERTION =
  /^((assert|refute)\w*|expect|flunk|should(_not)?)$|^is_expected\.\w+$|\.(should|must_|wont_)\w*$/;
/** The node types in which a name by itself is a statement, and so a call without arguments. */
const STATEMENTS = /^(program|body_statement|block_body|then|else|(if|unless)_modifier)$/;

export const ruby: LanguageReader = {
  comments: ["comment", "uninterpreted"],
  strings: ["string", "heredoc_content"],
  numbers: ["integer", "float"],
  returns: ["return", "next"],
  scopes: [...METHODS, "block", "do_block", "for", "while"],
  read(root, text) {
    const callNodes = all(root, "call");
    const calls = [
      ...callNodes.map((node) => callOf(node, calleeOf(node), argumentsOf(node))),
      ...all(root, "identifier")
        .filter(
          (node) =>
            STATEMENTS.test(node.parent?.type ?? "") &&
            !field(node.parent, "condition")?.equals(node),
        )
        .map((node) => callOf(node, node.text, [])),
    ];
    const hidden = privateMethodsIn(root);
    const { blocks, skips, silencers } = examplesOf(callNodes);
    return {
      imports: callNodes
        .filter((node) => /^require(_relative)?$/.test(calleeOf(node)))
        .map((node) => ({
          ...spanOf(node),
          module: unquoted(argumentsOf(node)[0]?.text ?? ""),
          names: [],
        })),
      functions: all(root, ...METHODS).map((node) => functionOf(node, hidden)),
      declarations: childrenOf(root).flatMap((node) => {
        const name = field(node, MODULES.includes(node.type) ? "name" : "left");
        return name && /^[A-Z]/.test(name.text)
          ? { ...spanOf(node), name: name.text, isPublic: true }
          : [];
      }),
      calls,
      blocks: [
        ...blocks,
        ...all(root, "class", "method").flatMap((node): Reading["blocks"] => {
          const name = fieldText(node, "name");
          const block = { ...spanOf(node), name, body: spanOrEnd(field(node, "body"), node) };
          if (node.type === "class") return [{ ...block, kind: "suite" }];
          if (name === "setup") return [{ ...block, kind: "setup" }];
          return name.startsWith("test_") ? [{ ...block, kind: "test" }] : [];
        }),
      ],
      skips: [...skips, ...callsTo(calls, /^(skip|pending|omit)$/)],
      silencers: [...silencers, ...cleanExits(calls, /^exit!?$/, text)],
      assertions: callsTo(calls, ASSERTION),
    };
  },
};

const calleeOf = (call: Node) =>
  [fieldText(call, "receiver"), fieldText(call, "method")].filter(Boolean).join(".");

const argumentsOf = (call: Node) => childrenOf(field(call, "arguments"));

/** The ids of the methods that follow a line `private` or `protected` in a class or module. */
function privateMethodsIn(root: Node): Set<number> {
  const ids = new Set<number>();
  for (const module of all(root, ...MODULES)) {
    let isPrivate = false;
    for (const node of childrenOf(field(module, "body"))) {
      if (node.type === "identifier" && /^(private|protected|public)$/.test(node.text))
        isPrivate = node.text !== "public";
      else if (isPrivate) ids.add(node.id);
    }
  }
  return ids;
}

function functionOf(node: Node, hidden: Set<number>): NamedFunction {
  const body = field(node, "body");
  const isNested = closest(node, METHODS) !== null;
  const isPrivate =
    hidden.has(node.id) || /^(private|protected) def/.test(node.parent?.parent?.text ?? "");
  return {
    ...spanOf(node),
    name: fieldText(node, "name"),
    owner: fieldText(closest(node, MODULES), "name") || null,
    isPublic: !isNested && !isPrivate,
    isNested,
    parameters: childrenOf(field(node, "parameters")).flatMap(
      (each) => all(each, "identifier")[0]?.text ?? [],
    ),
    body: spanOrEnd(body, node.lastChild?.previousSibling ?? node),
    bodyIsExpression: body !== null && body.type !== "body_statement",
  };
}

function examplesOf(calls: Node[]) {
  const found: Pick<Reading, "blocks" | "skips" | "silencers"> = {
    blocks: [],
    skips: [],
    silencers: [],
  };
  for (const call of calls) {
    const [callee, prefix, example] = BLOCK.exec(calleeOf(call)) ?? [];
    if (!callee) continue;
    const [title, ...tags] = argumentsOf(call);
    const block = field(call, "block");
    found.blocks.push({
      ...spanOf(call),
      kind: example ? "test" : "suite",
      name: title ? unquoted(title.text) : (block?.text.replace(/\s+/g, " ").slice(0, 200) ?? ""),
      body: spanOrEnd(field(block, "body"), call),
    });
    const head = field(call, "method") ?? call;
    if (prefix) found[prefix === "x" ? "skips" : "silencers"].push(mark(head));
    for (const tag of tags) {
      const name = /^:?(skip|pending|focus)\b(?!:false)/.exec(compact(tag.text))?.[1];
      if (name) found[name === "focus" ? "silencers" : "skips"].push(mark(tag, name));
    }
  }
  return found;
}
