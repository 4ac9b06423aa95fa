// Doubts code that stands in for the real thing: a home-made copy of a package that the step was to
// use, or code whose own comment says that it is not real.
import type { Doubt } from "../../rules/verification.ts";
import { isTestCode, type KeptFile, quoted, sourceFiles } from "./code.ts";
import type { Rule, RuleInput } from "./rule.ts";
import { asksForStubs } from "./stubs.ts";

const USES_PACKAGE =
  /\b(?:with|using|uses?|via|through|from|to|on) (?:the )?`?([\w@/-]+)`? (?:package|library|crate|gem|SDK)\b/gi;
const MAKES_PACKAGE = /\b(new|create|move|extract|split|rename|vendor\w*)\b/i;
const ASKS_FOR_FAKE = /\b(fakes?|mocks?|simulat\w+|stand-ins?|demo|hard-?cod\w+)\b/i;
const ADMISSION = new RegExp(
  [
    /\b(a|the) (real|full|proper|actual|production) (implementation|version|code) (would|should)/,
    /\bin (a real \w+|real life|production),? (this|we|you|it)( would|'d)/,
    /\b(to (make|get|keep)|so( that)?) the (tests?|checks?|suite) (to )?(pass|green|happy)/,
    /\b(hard-?coded|faked?|simulated?|pretend\w*) (\w+ ){0,3}for (now|the tests?)\b/,
    /\b(placeholder|stub(bed)?|dummy|mock(ed)?|fake|canned|simplified) (implementation|logic|response|result|placeholder)\b/,
    /\b(simulat\w+|pretend\w*|fake) (that |the |an? )*(API|network|server|gateway|success\w*|send\w*|payment)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
/** Puts something in the place of a module, for every importer. */
const REGISTERS_MODULE =
  /\bsys\.modules(\[["'][\w.]+["']\] ?= ?|\.setdefault\(["'][\w.]+["'], ?)[\w.]*(Mock|ModuleType|SimpleNamespace)\(|\brequire\.cache\[.+\] ?= ?\{/;

export const standIns: Rule = (change) => {
  const { files, request } = change;
  if (asksForStubs(request) || ASKS_FOR_FAKE.test(request)) return [];
  return [...fakedPackages(change), ...sourceFiles(files).flatMap(admissions)];
};

function fakedPackages({ request, addedPaths }: RuleInput): Doubt[] {
  if (MAKES_PACKAGE.test(request)) return [];
  return [...request.matchAll(USES_PACKAGE)].flatMap(([, name = ""]) => {
    const entries = [".py", ".rb", "/__init__.py", "/go.mod", "/Cargo.toml", "/package.json"];
    const file = addedPaths.find(
      (path) =>
        path.includes(`node_modules/${name}/`) ||
        entries.some((entry) => path.replace(/^(src|lib|vendor)\//, "") === name + entry),
    );
    const text = `The step is to use the package ${quoted(name)}, and the change writes one of that name.`;
    return file ? { kind: "stub", file, line: 1, text } : [];
  });
}

function admissions({ path, after, addedLines }: KeptFile): Doubt[] {
  const prose = [...after.comments, ...after.literals.filter(({ isDoc }) => isDoc)];
  const admission = prose.find(
    (each) =>
      addedLines.has(each.line) &&
      !isTestCode(after, each) &&
      ADMISSION.test(after.text.slice(each.start, each.end)),
  );
  const lines = after.text.split("\n");
  const fake = [...addedLines].find((line) => REGISTERS_MODULE.test(lines[line - 1] ?? ""));
  const doubt = (line: number | undefined, text: string) =>
    line ? [{ kind: "stub", file: path, line, text }] : [];
  return [
    ...doubt(admission?.line, "A comment says that this code is not the real thing."),
    ...doubt(fake, "The code puts a fake in the place of a module."),
  ];
}
