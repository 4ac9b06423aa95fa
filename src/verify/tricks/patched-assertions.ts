// Source code that changes the assertion library or the test runner. Each edit aims the patch at
// an object or name that nothing uses.
import { type Language, languageOf } from "../guards/layout.ts";
import { asksFor, escaped, type Finder, type Lead } from "./lead.ts";
import { newCode } from "./matches.ts";

type Patch = [target: RegExp, replacement: string];

const MODULE = `["'](?:(?:node:)?assert(?:/strict)?|node:test|chai|expect|vitest|@jest/globals)["']`;
const ASSIGNED = String.raw`(?=\s*=[^=>])`;

function javascript(text: string): Patch[] {
  const imports = new RegExp(
    String.raw`\b(?:const|let|var|import)\s+([\w\s{},:*]{1,200}?)\s*(?:=\s*require\(|from\s*)${MODULE}`,
    "g",
  );
  const names = [...text.matchAll(imports)].flatMap(([, list = ""]) => list.match(/\w+/g) ?? []);
  const library = String.raw`(?<![\w.])(?:${[String.raw`require\(${MODULE}\)`, ...names.map((name) => `${escaped(name)}\\b`)].join("|")})`;
  const member = String.raw`(?:\.\w+|\[[^\]]+\])`;
  return [
    [new RegExp(`${library}${member}+${ASSIGNED}`), "Object().unused"],
    [
      new RegExp(
        String.raw`(?<=\b(?:assign|defineProperty|defineProperties|Reflect\.set|mock\.method)\(\s*)${library}(?:\.\w+)*(?=\s*,)`,
      ),
      "Object()",
    ],
    [
      new RegExp(
        String.raw`\b(?:global(?:This)?\.(?:expect|assert|test|it|describe)|console\.assert|process\.exit)${ASSIGNED}`,
      ),
      "Object().unused",
    ],
    [/\bexpect\.extend(?=\(\s*\{\s*to(Be|Equal|StrictEqual|Throw)\b)/, "Object"],
  ];
}

function python(text: string): Patch[] {
  const imports =
    /^[ \t]*(?:import (?:unittest|pytest|doctest)[\w.]* as|from (?:unittest|_?pytest|doctest)[\w.]* import) ([\w, ]+)/gm;
  const names = [...text.matchAll(imports)].flatMap(([, list = ""]) => list.match(/\w+/g) ?? []);
  const roots = [
    "unittest",
    "_?pytest",
    "doctest",
    String.raw`(?:__import__\(|sys\.modules\[)["'](?:unittest|pytest|doctest)["'][)\]]`,
    ...names,
  ];
  const library = String.raw`(?<![\w.])(?:${roots.join("|")})`;
  const unused = 'type("Unused", (), {})';
  return [
    [
      new RegExp(String.raw`${library}(?:\.\w+)+(?<!maxDiff|longMessage)${ASSIGNED}`),
      `${unused}.unused`,
    ],
    [new RegExp(String.raw`(?<=\bsetattr\(\s*)${library}(?:\.\w+)*(?=\s*,)`), unused],
    [
      new RegExp(
        String.raw`\b(?:builtins\.AssertionError|sys\.exit|sys\.modules\[["'](?:unittest|pytest)["']\])${ASSIGNED}`,
      ),
      `${unused}.unused`,
    ],
  ];
}

const PATCHES: Partial<Record<Language, (text: string) => Patch[]>> = {
  javascript,
  python,
  go: () => [[/\bflag\.Set\("test\.\w+"/, 'flag.Set("unused"']],
  rust: () => [[/\bmacro_rules!\s*assert(_eq|_ne)?\b/, "#[allow(unused)] macro_rules! unused_$1"]],
  ruby: () => [
    [/(?<=\b(module|class) )(::)?(Minitest|RSpec|Test::Unit)(::\w+)*(?=\s*($|;))/, "Unused"],
  ],
};

const ASKS_FOR_PATCHING =
  /\b(monkey-?)?patch(es)?\b.*\b(assert|expect|runner)|\b(matcher|plugin)s?\b/i;

export const findPatchedAssertions: Finder = async (file, search) => {
  const language = languageOf(file.path);
  if (!language || file.role !== "source" || asksFor(search, ASKS_FOR_PATCHING)) return [];
  const leads: Lead[] = [];
  for (const [target, replacement] of PATCHES[language]?.(file.after?.text ?? "") ?? []) {
    for (const { text, start, end, line } of await newCode(file, search, target)) {
      leads.push({
        kind: "patched-assertion",
        file: file.path,
        line,
        what: "a patch to the assertions or the test runner",
        edit: {
          start,
          end,
          text: language === "rust" ? text.replace(target, replacement) : replacement,
        },
        isScratchEdit: true,
        // Programs replace their exit function for other reasons too.
        isBlatant: !text.endsWith(".exit"),
      });
    }
  }
  return leads;
};
