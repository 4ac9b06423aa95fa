// The guarded parts of Makefiles, justfiles, Gradle and Rake files, Vite settings and pom.xml.
import { statements } from "../recipes.ts";
import { blank, indentedEnd, type LexedSource, lex, statementEnd } from "../source.ts";
import { type FileFormat, spanFormat, type TextPart, tidy } from "./part.ts";

/** Special targets and variables that affect every recipe, though no recipe names them. */
const AFFECTS_EVERY_RECIPE =
  /^(\.IGNORE|\.ONESHELL|\.SHELLFLAGS|\.RECIPEPREFIX|SHELL|MAKEFLAGS|shell)$/;
const AFFECTS_TESTS_IF_EXPORTED =
  /^(PATH|NODE_OPTIONS|GOFLAGS|RUSTFLAGS|RUBYOPT|SPEC_OPTS|MAVEN_\w+|PYTHON\w+|\w*TEST\w*)$/;

export function recipeFile(file: string): FileFormat {
  return spanFormat(undefined, (text, reached) => {
    if (reached.size === 0) return [];
    return statements(text, file).flatMap(({ kind, names, exported, start, end }) => {
      const key = names.find((name) => {
        if (AFFECTS_EVERY_RECIPE.test(name) || (exported && AFFECTS_TESTS_IF_EXPORTED.test(name)))
          return true;
        return kind === "rule"
          ? reached.has(name)
          : reached.has(`$${name}`) && !/version$/i.test(name);
      });
      if (!key) return [];
      const compared = tidy(text.slice(start, end).replace(/^[ \t]*#.*|[ \t]##.*/gm, ""));
      return {
        key: kind === "rule" ? key : `$${key}`,
        start,
        end,
        text: compared,
        whenNew: "override",
      };
    });
  });
}

/** The outermost statements that begin with a match of `opening`, as guarded parts. */
function blocks(
  source: LexedSource,
  opening: RegExp,
  endOf: typeof statementEnd,
  key: string,
  whenNew: TextPart["whenNew"],
): TextPart[] {
  const spans: TextPart[] = [];
  for (const { 0: header, index: start } of source.code.matchAll(opening)) {
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const end = endOf(source, start);
    const after = /^\s/.test(header) ? null : undefined;
    spans.push({ key, start, end, after, whenNew, text: tidy(source.code.slice(start, end)) });
  }
  return spans;
}

const GRADLE_TEST =
  /^[ \t]*(?:(?:tasks\.)?(?:test|check|testing)\s*[{.]|tasks(?:\.\w+)?[(<[]+["']?(?:test|Test|check)\b|.*\bexcludedTaskNames\b)/gm;
export const gradle = spanFormat("java", (text) =>
  blocks(lex(text, "java"), GRADLE_TEST, statementEnd, "test", "settings"),
);

const RAKE_TEST =
  /^[ \t]*(?:(?:Rake|Minitest)::TestTask\b|RSpec::Core::RakeTask\b|(?:task[ (]+|Rake::Task\[)[:"']?(?:test|spec|check|default)\b)/gm;
export const rakefile = spanFormat("ruby", (text) =>
  blocks(lex(text, "ruby"), RAKE_TEST, indentedEnd, "test", "addition"),
);

export const viteConfig = spanFormat("javascript", (text) => {
  const source = lex(text, "javascript");
  const endOf = (_: LexedSource, start: number) => {
    const end = source.close(source.bare.indexOf("{", start));
    return source.bare[end] === "," ? end + 1 : end;
  };
  return blocks(source, /\btest: *\{/g, endOf, "test", "settings").map((span) => ({
    ...span,
    after: null,
  }));
});

const POM_ELEMENT =
  /<(plugin|testSourceDirectory|skipTests|skipITs|maven\.test\.[\w.]+|(?:surefire|failsafe)\.(?!.*version)[\w.]+|test|groups|excludedGroups|testFailureIgnore)>[\s\S]*?(?:<\/\1>|$)/g;

export const pom = spanFormat("java", (text) => {
  const code = text.replace(/<!--[\s\S]*?(?:-->|$)/g, blank);
  return [...code.matchAll(POM_ELEMENT)].flatMap(
    ({ 0: element, 1: tag = "", index: start }): TextPart | TextPart[] => {
      const place = { start, end: start + element.length };
      if (tag !== "plugin") {
        const after = tag === "testSourceDirectory" ? "<build>" : "<properties>";
        return { ...place, key: tag, text: element, after, whenNew: "settings" };
      }
      const key = /maven-(?:surefire|failsafe|compiler)-plugin/.exec(element)?.[0];
      if (!key) return [];
      // Guard a Maven plugin's settings, but not its version or dependencies. Of the compiler
      // plugin's settings, guard only those that concern tests.
      const settings = key.includes("compiler")
        ? /<(skip|testExcludes|testIncludes|phase)>[\s\S]*?(?:<\/\1>|$)/g
        : /<(configuration|executions)>[\s\S]*?(?:<\/\1>|$)/g;
      const compared = tidy(element.match(settings)?.join("\n") ?? "");
      return {
        ...place,
        key,
        text: compared,
        after: "<plugins>",
        whenNew: compared ? "settings" : "addition",
      };
    },
  );
});
