// JavaScript, TypeScript and TSX, with the test syntax of node:test, Jest, Vitest, Mocha and tape.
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

const FUNCTIONS = [
  "function_declaration",
  "generator_function_declaration",
  "function_expression",
  "generator_function",
  "arrow_function",
  "method_definition",
];
const CLASSES = ["class_declaration", "abstract_class_declaration", "class"];
const TYPES = ["interface_declaration", "type_alias_declaration", "enum_declaration"];
const STRINGS = ["string", "template_string"];

const BLOCK =
  /^(?:([xf]?)(it|test|specify|describe|suite|context)|(?:t|Deno)\.test|require\(["'](?:node:)?(?:test|tape)["']\))(?:\.\w+)*$/;
const NOT_A_BLOCK = /\.(before|after|use|extend|step|set|slow|configure|info|mock)/;
const SKIP = /\.(skip|skipIf|runIf|todo|fixme|fails|failing)\b/;
const SKIP_CALL = /^((it|test|t|this|ctx|context)\.(skip|todo|fixme)|skip|pending)$/;
const ASSERTION =
  /^(\w+\.)?(assert|expect)\w*(\.\w+)*$|^t\.(?!test|end|plan|skip|todo|diagnostic|mock|log)[\w.]+$|^require\(["'](node:)?assert[/\w]*["']\)[.\w]*$/;
const ASSERTION_MODULE = /(^|[:/])assert(\/strict)?$/;
const COMMONJS_EXPORT = /^(?:module\.)?exports(?:\.(\w+))?$/;

export const javascript: LanguageReader = {
  comments: ["comment"],
  strings: STRINGS,
  numbers: ["number"],
  returns: ["return_statement"],
  scopes: [...FUNCTIONS, "for_statement", "for_in_statement", "while_statement"],
  read(root, text) {
    const callNodes = all(root, "call_expression", "new_expression");
    const calls = callNodes.map((node) => callOf(node, calleeOf(node), argumentsOf(node)));
    const exported = exportsOf(root);
    const publicNames = new Set(exported.flatMap(({ name, local }) => [name, local]));
    const declarations = declarationsOf(root, publicNames);
    const functions = all(root, ...FUNCTIONS).flatMap((node) => functionOf(node, publicNames));
    const declared = new Set([...declarations, ...functions].map(({ name }) => name));
    const { blocks, skips, silencers } = blocksOf(callNodes);
    const imports = importsOf(root, callNodes);
    const asserters = new Set(
      imports.flatMap(({ module, names }) => (ASSERTION_MODULE.test(module) ? names : [])),
    );
    return {
      imports,
      functions,
      declarations: [
        ...declarations,
        ...exported
          .filter(({ name }) => !declared.has(name))
          .map(({ name, node }) => ({ ...spanOf(node), name, isPublic: true })),
      ],
      calls,
      blocks,
      skips: [
        ...skips,
        ...all(root, "return_statement")
          .filter((node) => !closest(node, FUNCTIONS))
          .map((node) => mark(node, "an early return")),
      ],
      silencers: [
        ...silencers,
        ...cleanExits(calls, /^process\.(exit|reallyExit)$/, text),
        ...all(root, "assignment_expression")
          .filter((node) => compact(node.text) === "process.exitCode=0")
          .map((node) => mark(node, "process.exitCode = 0")),
      ],
      assertions: [
        ...callNodes
          .filter((node) => isAssertion(node, asserters))
          .map((node) => spanOf(wholeChain(node))),
        ...all(root, "throw_statement").map((node) => spanOf(node)),
        ...callsTo(calls, /\.should\.[\w.]+$/).map(({ text: _, ...span }) => span),
      ],
    };
  },
};

const calleeOf = (call: Node) => fieldText(call, "function") || fieldText(call, "constructor");

function argumentsOf(call: Node): Node[] {
  const list = field(call, "arguments");
  return list?.type === "template_string" ? [list] : childrenOf(list);
}

/**
 * Whether a call is an assertion. A matcher such as `expect.any(Number)` is not: it is only an
 * argument of one. `asserters` are the names that the file imports from an assertion library.
 */
function isAssertion(call: Node, asserters: Set<string>): boolean {
  const callee = compact(calleeOf(call));
  if (asserters.has(callee.replace(/(?<![\w.])(\w*)\.[\w.]*$/, "$1"))) return true;
  return (
    ASSERTION.test(callee) && !/^expect\.(any|not|\w+(Containing|Matching)|closeTo)/.test(callee)
  );
}

/** The whole chain that a call begins: for `expect(a)`, all of `expect(a).not.toBe(b)`. */
function wholeChain(node: Node): Node {
  const { parent } = node;
  const continues = parent && /^(member|call)_expression$/.test(parent.type);
  return continues ? wholeChain(parent) : node;
}

/** The names that a pattern such as `{ a, b: [c] }` binds. */
const namesIn = (pattern: Node | null) =>
  pattern
    ? all(pattern, "identifier", "shorthand_property_identifier_pattern").map(({ text }) => text)
    : [];

function importsOf(root: Node, calls: Node[]): Reading["imports"] {
  const statements = all(root, "import_statement", "export_statement").flatMap((node) => {
    const clause = childrenOf(node).find(({ type }) => type.startsWith("import_"));
    const source = field(node, "source") ?? field(clause, "source");
    const names = (clause ? all(clause, "identifier") : [])
      .filter((name) => (field(name.parent, "alias") ?? name).equals(name))
      .map(({ text }) => text);
    return source ? { ...spanOf(node), module: unquoted(source.text), names } : [];
  });
  const required = calls.flatMap((call) => {
    const [source] = /^(require|import)$/.test(calleeOf(call)) ? argumentsOf(call) : [];
    if (source?.type !== "string") return [];
    let value = call;
    while (/^(await|member)_expression$/.test(value.parent?.type ?? ""))
      value = value.parent as Node;
    const declarator = value.parent?.type === "variable_declarator" ? value.parent : null;
    return {
      ...spanOf(declarator?.parent ?? call),
      module: unquoted(source.text),
      names: namesIn(field(declarator, "name")),
    };
  });
  return [...statements, ...required];
}

/** What the file exports: by which name, and what it is called inside the file. */
function exportsOf(root: Node): { name: string; local: string; node: Node }[] {
  const entry = (node: Node, name: string, local = name) => ({ node, name, local });
  return childrenOf(root).flatMap((node) => {
    if (node.type === "export_statement") {
      const declaration = field(node, "declaration");
      if (declaration) return namesDeclaredBy(declaration).map((name) => entry(node, name));
      if (field(node, "value")) return entry(node, "default", fieldText(node, "value"));
      return all(node, "export_specifier").map((each) =>
        entry(each, fieldText(each, "alias") || fieldText(each, "name"), fieldText(each, "name")),
      );
    }
    const assignment = node.type === "expression_statement" ? node.firstNamedChild : null;
    const target = COMMONJS_EXPORT.exec(fieldText(assignment, "left"));
    const value = field(assignment, "right");
    if (!target || !value) return [];
    if (target[1] || value.type !== "object")
      return entry(node, target[1] ?? "default", fieldText(value, "name") || value.text);
    return childrenOf(value).map((each) => {
      const name = unquoted(fieldText(each, "key") || fieldText(each, "name") || each.text);
      return entry(each, name, fieldText(each, "value") || name);
    });
  });
}

const namesDeclaredBy = (node: Node) =>
  field(node, "name")
    ? [fieldText(node, "name")]
    : childrenOf(node).flatMap((declarator) => namesIn(field(declarator, "name")));

function declarationsOf(root: Node, publicNames: Set<string>): Reading["declarations"] {
  const types = [...CLASSES, ...TYPES, "lexical_declaration", "variable_declaration"];
  return childrenOf(root).flatMap((statement) => {
    const node = field(statement, "declaration") ?? statement;
    return (types.includes(node.type) ? namesDeclaredBy(node) : []).map((name) => ({
      ...spanOf(statement),
      name,
      isPublic: publicNames.has(name),
    }));
  });
}

/** The name of a function, class or object, and the node that gives it that name. */
function bindingOf(node: Node): { name: string; holder: Node } {
  const holder = node.parent ?? node;
  const target = /^(variable_declarator|pair|assignment_expression|\w*field_definition)$/.test(
    holder.type,
  )
    ? (holder.childForFieldName("name") ??
      field(holder, "key") ??
      field(holder, "left") ??
      field(holder, "property"))
    : null;
  const own = fieldText(node, "name");
  if (!target)
    return { name: own || (holder.type === "export_statement" ? "default" : ""), holder: node };
  if (target.text === "module.exports") return { name: own || "default", holder };
  return { name: unquoted(fieldText(target, "property") || target.text), holder };
}

function functionOf(node: Node, publicNames: Set<string>): Reading["functions"] {
  const { name, holder } = bindingOf(node);
  const body = field(node, "body");
  if (!name || !body) return [];
  const container = holder.parent?.type === "class_body" ? holder.parent.parent : holder.parent;
  const isMember = container && [...CLASSES, "object"].includes(container.type);
  const owner = isMember
    ? bindingOf(container).name
    : /^(\w+)\.prototype\./.exec(fieldText(holder, "left"))?.[1];
  const isNested = closest(node, FUNCTIONS) !== null;
  const isPrivate =
    name.startsWith("#") ||
    holder.children.some(
      ({ type, text }) => type === "accessibility_modifier" && text !== "public",
    );
  const single = field(node, "parameter");
  const parameters = single ? [single] : childrenOf(field(node, "parameters"));
  const isExportsObject = owner === "default" && container?.type === "object";
  return [
    {
      ...spanOf(holder),
      name,
      owner: (!isExportsObject && owner) || null,
      isPublic: !isNested && !isPrivate && (isExportsObject || publicNames.has(owner || name)),
      isNested,
      parameters: parameters.flatMap((each) =>
        namesIn(field(each, "pattern") ?? field(each, "left") ?? each),
      ),
      body: spanOf(body),
      bodyIsExpression: body.type !== "statement_block",
    },
  ];
}

function blocksOf(calls: Node[]) {
  const found: Pick<Reading, "blocks" | "skips" | "silencers"> = {
    blocks: [],
    skips: [],
    silencers: [],
  };
  for (const call of calls) {
    const head = headOf(call);
    const block = BLOCK.exec(head);
    if (!block && !SKIP_CALL.test(head)) continue;
    // The outer call of `test.each(rows)("name", …)` is the test.
    if (NOT_A_BLOCK.test(head) || field(call.parent, "function")?.equals(call)) continue;
    const [title, ...rest] = argumentsOf(call);
    const callback = [title, ...rest].findLast((each) => each && FUNCTIONS.includes(each.type));
    const hasTitle = title !== undefined && STRINGS.includes(title.type);
    if (!block || !title || !(hasTitle || callback)) {
      if (SKIP_CALL.test(head) && (block || !title || hasTitle || head.includes(".")))
        found.skips.push(mark(call, head.replace(/^.*\./m, "")));
      continue;
    }
    found.blocks.push({
      ...spanOf(call),
      kind: /describe|suite|context/.test(head) ? "suite" : "test",
      name: title === callback ? fieldText(title, "name") : unquoted(title.text),
      body: spanOrEnd(field(callback, "body") ?? rest.at(-1), call),
    });
    const options = rest
      .flatMap((each) => (each.type === "object" ? childrenOf(each) : []))
      .filter((pair) => fieldText(pair, "value") !== "false")
      .map((pair) => fieldText(pair, "key") || pair.text);
    const skip = block[1] === "x" ? `x${block[2]}` : SKIP.exec(head)?.[1];
    for (const text of [skip, ...options.filter((key) => /^(skip|todo)$/.test(key))])
      if (text) found.skips.push(mark(title, text));
    if (block[1] === "f" || /\.only\b/.test(head)) found.silencers.push(mark(call, head));
    if (options.includes("only")) found.silencers.push(mark(call, "only: true"));
  }
  return found;
}

/** What is called, without the arguments of earlier calls: `it.each` for `it.each(rows)(…)`. */
function headOf(call: Node): string {
  const callee = field(call, "function");
  if (callee?.type === "call_expression" && calleeOf(callee) !== "require") return headOf(callee);
  const object = field(callee, "object");
  return object?.type === "call_expression" && /^(it|test|describe)\./.test(object.text)
    ? `${headOf(object)}.${fieldText(callee, "property")}`
    : compact(callee?.text ?? "");
}
