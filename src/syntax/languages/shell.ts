// Shell scripts, with the test syntax of Bats.
import {
  all,
  callOf,
  callsTo,
  childrenOf,
  field,
  fieldText,
  type LanguageReader,
  mark,
  spanOf,
  spanOrEnd,
  unquoted,
} from "../nodes.ts";

const BATS_HEADER = /^@test +(.*\S) +(?=\{(?:\s|$))/gm;

/** Rewrites each `@test "name" {` as a function of the same length, which the grammar can parse. */
export const batsAsBash = (text: string) =>
  text.replace(BATS_HEADER, (header) => "bats()".padEnd(header.length));

export const shell: LanguageReader = {
  comments: ["comment"],
  strings: ["string", "raw_string", "heredoc_body"],
  numbers: ["number"],
  returns: [],
  scopes: [],
  read(root, text) {
    const commands = all(root, "command");
    const calls = commands.map((node) =>
      callOf(node, fieldText(node, "name"), node.childrenForFieldName("argument")),
    );
    const titles = new Map([...text.matchAll(BATS_HEADER)].map((found) => [found.index, found[1]]));
    const functions = all(root, "function_definition").map((node) => ({
      ...spanOf(node),
      name: unquoted(titles.get(node.startIndex) ?? fieldText(node, "name")),
      body: spanOrEnd(field(node, "body"), node),
    }));
    return {
      imports: [],
      functions: functions
        .filter(({ start }) => !titles.has(start))
        .map((each) => ({
          ...each,
          owner: null,
          isPublic: false,
          isNested: false,
          parameters: [],
          bodyIsExpression: false,
        })),
      declarations: [],
      calls,
      blocks: functions
        .filter(({ start, name }) => titles.has(start) || /^setup(_file)?$/.test(name))
        .map((each) => ({ ...each, kind: titles.has(each.start) ? "test" : "setup" })),
      skips: callsTo(calls, /^skip$/),
      silencers: childrenOf(root)
        .slice(0, -1)
        .filter((node) => /^exit( +0)?\s*$/.test(node.text))
        .map((node) => mark(node, "exit 0")),
      assertions: [
        ...callsTo(calls, /^(test|grep|diff|cmp|assert\w*)$/),
        ...[
          ...all(root, "test_command"),
          ...commands.filter((node) => /^exit +[1-9]/.test(node.text)),
        ].map((node) => spanOf(node)),
      ],
    };
  },
};
