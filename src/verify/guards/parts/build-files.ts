// The guarded parts of Makefiles, justfiles, Gradle and Rake files, Vite settings and pom.xml.

import { all, fieldText, spanOf, unquoted } from "../../../syntax/nodes.ts";
import { type Node, withTree } from "../../../syntax/parser.ts";
import { statements } from "../recipes.ts";
import { blank, blanked } from "../text.ts";
import { logicalLines } from "./lines.ts";
import { type FileFormat, spanFormat, type TextPart, tidy, wholeFile } from "./part.ts";

/** Special targets and variables that affect every recipe, though no recipe names them. */
const AFFECTS_EVERY_RECIPE =
  /^(\.IGNORE|\.ONESHELL|\.SHELLFLAGS|\.RECIPEPREFIX|SHELL|MAKEFLAGS|shell)$/;
const AFFECTS_TESTS_IF_EXPORTED =
  /^(PATH|NODE_OPTIONS|GOFLAGS|RUSTFLAGS|RUBYOPT|SPEC_OPTS|MAVEN_\w+|PYTHON\w+|(?=\w*TEST)\w+)$/;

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

/** The outermost of `ranges`, as guarded parts. `code` is the file without its comments. */
function outermost(
  code: string,
  ranges: { start: number; end: number }[],
  whenNew: TextPart["whenNew"],
): TextPart[] {
  const parts: TextPart[] = [];
  for (const { start, end } of ranges) {
    if (start < (parts.at(-1)?.end ?? 0)) continue;
    // A deleted part can be put back at the end of the file only if it was at the top level.
    const after =
      (start === 0 || code[start - 1] === "\n") && /\S/.test(code.charAt(start)) ? undefined : null;
    parts.push({ key: "test", start, end, after, whenNew, text: tidy(code.slice(start, end)) });
  }
  return parts;
}

const withoutComments = (text: string, root: Node) =>
  blanked(
    text,
    all(root, "comment").map((node) => spanOf(node)),
  );

const GRADLE_TEST =
  /^[ \t]*(?:(?:tasks\.)?(?:test|check|testing)\s*[{.]|tasks(?:\.\w+)?[(<[]+["']?(?:test|Test|check)\b)|^.*\bexcludedTaskNames\b/gm;
export const gradle = spanFormat("java", (text) => {
  const { code, endOf } = logicalLines(text, "gradle");
  const starts = [...code.matchAll(GRADLE_TEST)].map(({ index }) => index);
  return outermost(
    code,
    starts.map((start) => ({ start, end: endOf(start) })),
    "settings",
  );
});

const RAKE_TEST =
  /^(?:(?:Rake|Minitest)::TestTask\b|RSpec::Core::RakeTask\b|(?:task[ (]+|Rake::Task\[)[:"']?(?:test|spec|check|default)\b)/;
export const rakefile = spanFormat("ruby", async (text) => {
  const parts = await withTree("Rakefile.rb", text, (root) => {
    const tasks = all(root, "call").filter((node) => RAKE_TEST.test(node.text));
    return outermost(
      withoutComments(text, root),
      tasks.map((node) => spanOf(node)),
      "addition",
    );
  });
  return parts ?? wholeFile(text);
});

export const viteConfig = spanFormat("javascript", async (text) => {
  const parts = await withTree("vite.config.ts", text, (root) => {
    const settings = all(root, "pair")
      .filter(
        (node) =>
          unquoted(fieldText(node, "key")) === "test" && fieldText(node, "value").startsWith("{"),
      )
      .map((node) => spanOf(node, node.nextSibling?.type === "," ? node.nextSibling : node));
    return outermost(withoutComments(text, root), settings, "settings");
  });
  return parts?.map((part) => ({ ...part, after: null })) ?? wholeFile(text);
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
