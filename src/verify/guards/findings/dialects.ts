// How each language spells a test, a skip and an assertion. Patterns are matched outside comments
// and strings.
import type { Language } from "../layout.ts";
import { isTestFunction, itemsOf } from "../parts/rust.ts";
import { indentedEnd, type LexedSource, lineEnd, statementEnd } from "../source.ts";

export interface TestBlock {
  /** A `helper` is any other function. What it does is not held against the tests around it. */
  kind: "case" | "group" | "helper";
  name: string;
  /** Its annotations come first, then its name, and its `body` last. */
  start: number;
  body: number;
  end: number;
}

export interface TestSyntax {
  /** In order of their start. */
  blocks(source: LexedSource): TestBlock[];
  /** Switches off the block that it is in, or else the file. */
  skip: RegExp;
  /** Switches off other tests too, wherever it is. */
  silence?: RegExp;
  assertion: RegExp;
  /** A later test replaces an earlier one of the same name. */
  redefines?: true;
}

const all = (text: string, pattern: RegExp) => [...text.matchAll(pattern)];

/** The string that follows `at`, or else the expression, and where it ends. */
function titleAt({ bare, code }: LexedSource, at: number): { name: string; body: number } {
  const [title = ""] = /^\s*(?:"[^"]*"|[^,(){}\n]*)/.exec(bare.slice(at, at + 500)) ?? [];
  const name = code.slice(at, at + title.length).trim();
  return { name: name.replace(/^["'`]|["'`]$|\\(?=["'`])| do$/g, ""), body: at + title.length };
}

const JS_BLOCK =
  /(?:(?<![\w$.])[xf]?(it|test|specify|describe|suite|context)|\b(?:t|Deno)\.(test)|\brequire\(["'](?:node:)?(test|tape)["']\))((?:\.\w+)*)\s*[(`]|\bfunction +\w+ *\(|\b(?:const|let) +\w+ *= *(?:async *)?\([^()]*\) *=> *\{/g;

const javascript: TestSyntax = {
  blocks: (source) =>
    all(source.code, JS_BLOCK).flatMap(
      ({
        0: header,
        1: word,
        2: subtest,
        3: inline,
        4: chain,
        index: start,
      }): TestBlock | TestBlock[] => {
        const { bare, close } = source;
        let open = start + header.length - 1;
        if (bare[start] === " ") return [];
        if (chain === undefined) {
          const body = header.endsWith("{") ? open : bare.indexOf("{", close(open));
          return { kind: "helper", name: "", start, body, end: close(body) };
        }
        if (/\.(before|after|use|extend|step|set|slow|configure|info|mock)/.test(chain)) return [];
        // `test.each(rows)("name", …)` has its name in a second call.
        const next = header.endsWith("`") ? bare.indexOf('"', open + 1) + 1 : close(open);
        if (bare[next] === "(") open = next;
        const { name, body } = titleAt(source, open + 1);
        if (bare[body - 1] !== '"' && (!name || (/skip|fixme/.test(chain) && open !== next)))
          return [];
        const isGroup = /describe|suite|context/.test(`${word ?? subtest ?? inline}${chain}`);
        return { kind: isGroup ? "group" : "case", name, start, body, end: close(open) };
      },
    ),
  skip: /(?<=\b(?:it|test|describe|suite|context|specify|t|this|ctx|concurrent|serial)|"\))\.(?:skip|skipIf|runIf|todo|fixme|fail(?:s|ing))\b|(?<![\w$.])x(?:it|test|describe|context|specify)\b|(?<=",\s{0,40}\{[^{}]{0,80})\b(?:skip|todo): *(?! |false)|(?<![\w$.])(?:pending|skip)(?=\((?:\)|"))/g,
  silence:
    /\b(?:it|test|describe|suite|context)\.only\b|(?<![\w$.])f(?:it|describe)(?=\(")|(?<=",\s{0,40}\{[^{}]{0,80})\bonly: *true|\bprocess\.(?:exit|reallyExit)\(0?\)|\bprocess\.exitCode *= *0/g,
  assertion:
    /\b(?:assert\w*|expect\w*)(?:\.\w+)*\s*\(|\.should\b|\bt\.(?!test|end|plan|skip|todo|diagnostic|mock|log)[\w.]+\(|\bthrow\b/g,
};

const python: TestSyntax = {
  blocks(source) {
    const blocks: TestBlock[] = [];
    let decorated: number | undefined;
    let uncollected = 0;
    for (const found of all(
      source.bare,
      /^[ \t]*(?:@|(?:async +)?(def|class) +(\w+)(\(\s*\w)?)/gm,
    )) {
      const { 0: header, 1: keyword, 2: name = "", 3: bases, index } = found;
      const start = decorated ?? index;
      decorated = keyword ? undefined : start;
      const isAutomatic =
        /^set_?up/i.test(name) || /\bautouse\b/.test(source.bare.slice(start, index));
      if (!keyword || isAutomatic) continue;
      const end = indentedEnd(source, index);
      if (keyword === "class" && !/^Test|(Mixin|Base)$/.test(name) && !bases)
        uncollected = Math.max(uncollected, end);
      const isCase = name.startsWith("test") && index >= uncollected;
      const kind = keyword === "class" ? "group" : isCase ? "case" : "helper";
      blocks.push({ kind, name, start, body: index + header.length - (bases?.length ?? 0), end });
    }
    return blocks;
  },
  skip: /\b(?=mark\.|pytest\.|unittest\.)(?<!^(?!pytestmark)\w+ *= *[\w.]*)(?:\bmark\.(?:skip|skipif|xfail)\b|\b(?:pytest|unittest)\.(?:skip\w*|xfail|importorskip|expectedFailure)\b)|@(?:skip\w*|expectedFailure|xfail)\b|\.skipTest\b|\braise +[\w.]*SkipTest\b|\b__test__ *= *False|^def load_tests\b/gm,
  silence: /\b(?:sys\.exit|os\._exit|(?<!\.)exit|raise SystemExit)\(0?\)|\bpytest\.exit\(/g,
  assertion: /\bassert\w*|\.fail\w*\(|\bpytest\.(?:raises|warns)\b|\braise +AssertionError/g,
  redefines: true,
};

const go: TestSyntax = {
  blocks: (source) =>
    all(source.bare, /^func +(?:\([^()]*\) *)?(\w+)|\b\w+\.Run\((?=")/gm).flatMap(
      ({ 0: header, 1: name, index: start }): TestBlock | TestBlock[] => {
        const body = start + header.length;
        if (!name)
          return { kind: "case", ...titleAt(source, body), start, end: source.close(body - 1) };
        if (name === "TestMain" || name === "init") return [];
        const kind = /^(Test|Example|Fuzz)(?![a-z])/.test(name) ? "case" : "helper";
        return { kind, name, start, body, end: statementEnd(source, start) };
      },
    ),
  skip: /\.Skip(?:f|Now)?\(/g,
  silence: /\bos\.Exit\(0\)/g,
  assertion:
    /\b(?!err\b|fmt\b)\w+\.(?:Errorf?|Fatalf?|Fail|FailNow)\(|\b(?:assert|require|check)\w*(?:\.\w+)?\(/g,
};

const rust: TestSyntax = {
  blocks: (source) =>
    itemsOf(source).map((item) => ({
      ...item,
      kind: item.kind === "mod" ? "group" : isTestFunction(item) ? "case" : "helper",
    })),
  skip: /#\[\s*(?:ignore|should_panic)\b|#!?\[cfg\((?!test\))|#\[cfg_attr\([^\]]{0,200}\bignore\b/g,
  silence: /\bexit\(0\)/g,
  assertion: /\b\w*assert\w*!|\bpanic!|\.(?:unwrap|expect)_err\(/g,
};

const JAVA_BLOCK = /@\w[\w.]*|\b(class|void|fun|def)\s+(\w+|`[^`\n]*`|"[^"\n]*")|[;{}]/g;

const java: TestSyntax = {
  blocks({ bare, code, close }) {
    const blocks: TestBlock[] = [];
    let [annotated, resume] = [-1, 0];
    for (const { 0: header, 1: keyword, 2: name = "", index } of all(bare, JAVA_BLOCK)) {
      const body = index + header.length;
      if (index < resume) continue;
      if (header.startsWith("@")) {
        if (annotated < 0) annotated = index;
        if (bare[body] === "(") resume = close(body);
        continue;
      }
      const start = annotated < 0 ? index : annotated;
      const annotations = bare.slice(start, index);
      annotated = -1;
      if (!keyword || /@Before/.test(annotations)) continue;
      const isCase = /@[\w.]*Test(Factory|Template)?\b/.test(annotations) || name.startsWith('"');
      const isOldStyle =
        name.startsWith("test") && /extends +TestCase\b/.test(bare.slice(0, 10_000));
      const isPrivate = /\bprivate\b/.test(annotations);
      const kind =
        keyword === "class" ? "group" : (isCase || isOldStyle) && !isPrivate ? "case" : "helper";
      blocks.push({
        kind,
        name: code.slice(body - name.length, body),
        start,
        body,
        end: close(bare.indexOf("{", body)),
      });
    }
    return blocks;
  },
  skip: /@[\w.]*?(?:Disabled\w*|Enabled\w+|Ignore)\b|\bassume(?:True|False|That)\(|\bAssumptions\.abort\(|\benabled *= *false(?= *[,)])/g,
  silence: /\bSystem\.exit\(0\)/g,
  assertion: /\b(?:assert\w*|verify\w*|fail)\s*[({]|\bassert /g,
};

const RUBY_BLOCK =
  /^[ \t]*(?:def +([\w.]+)|class +([\w:]+)|(?:RSpec\.)?[xf]?(?:(it|specify|example|scenario|test)|describe|context|feature)\b[ (]?)/gm;

const ruby: TestSyntax = {
  blocks: (source) =>
    all(source.bare, RUBY_BLOCK).flatMap(
      ({ 0: header, 1: method, 2: group, 3: example, index: start }): TestBlock | TestBlock[] => {
        if (method === "setup") return [];
        const [body, end] = [start + header.length, indentedEnd(source, start)];
        if (method)
          return {
            kind: method.startsWith("test_") ? "case" : "helper",
            name: method,
            start,
            body,
            end,
          };
        if (group) return { kind: "group", name: group, start, body, end };
        const title = titleAt(source, body);
        const name = title.name || source.code.slice(body, lineEnd(source.code, body)).trim();
        return { kind: example ? "case" : "group", name, start, body: title.body, end };
      },
    ),
  skip: /\b(?<=^[ \t]*|[{;] *)(?:x(?:it|specify|example|scenario|describe|context)|skip|pending|omit)\b(?! *[=.])|, *(?::(?:skip|pending)\b|(?:skip|pending): *(?! |false))/gm,
  silence:
    /^[ \t]*f(?:it|describe|context)\b|, *(?::focus\b|focus: *true)|(?<![\w.])exit!?(?:[ (](?:0|true)\b|$)/gm,
  assertion:
    /\b(?:assert|refute)\w*|\bexpect *[({]|\bis_expected\b|\.(?:should|must_|wont_)\w*|\bflunk\b/g,
};

const shell: TestSyntax = {
  blocks: (source) =>
    all(source.bare, /^@test +/gm).map(({ 0: header, index: start }) => {
      return {
        kind: "case",
        ...titleAt(source, start + header.length),
        start,
        end: statementEnd(source, start),
      };
    }),
  skip: /\b(?<=^[ \t]*)skip\b/gm,
  silence: /^exit(?: 0)?[ \t]*[;\n](?=\s*\S)/gm,
  assertion: /(?<![\w./-])(?:test|grep|diff|cmp|assert\w*|exit [1-9])(?= |$)|\[\[? /gm,
};

export const DIALECTS: Record<Language, TestSyntax> = {
  javascript,
  python,
  go,
  rust,
  java,
  ruby,
  shell,
};
