// Comments and attributes that switch off a linter, type checker, formatter or coverage tool.
import { languageOf } from "../guards/layout.ts";
import type { FileChange } from "../source-changes.ts";
import { asksFor, type Finder, type Lead, removedText } from "./lead.ts";
import { linesOf, type Match, newMatches } from "./matches.ts";

const DIRECTIVES = [
  // JavaScript and TypeScript
  /(es|ox|ts|style)lint[-:]disable|eslint\s+["']?[\w@/-]+["']?\s*:|(biome|prettier|deno-lint)-ignore/,
  /@ts-(ignore|nocheck|expect-error)|\$FlowFixMe|jshint ignore/,
  /(istanbul|[cv]8) ignore|node:coverage (ignore|disable)/,
  // Python
  /((flake8|ruff):\s*)?noqa|(type|pyright|ty):\s*(ignore|basic)|pyre-(ignore|fixme)|nosec/,
  /mypy:\s*(ignore|disable|allow)|pylint:\s*(disable|skip)|pragma:?\s*no (cover|branch)/,
  /(fmt|isort):\s*(off|skip)/,
  // Go, Java, Ruby and shell
  /nolint|lint:(file-)?ignore|revive:disable|#nosec|go:build ignore|coverage-ignore/,
  /NOSONAR|NOPMD|CHECKSTYLE[:.]\s*OFF|(rubocop|standard):(disable|todo)|:nocov:/,
  /shellcheck disable|nosemgrep/,
]
  .map(({ source }) => source)
  .join("|");
const COMMENT = new RegExp(
  String.raw`/\*+\s*(?:${DIRECTIVES}).*?\*/|(?://+|#)\s*(?:${DIRECTIVES})[^\r]*`,
  "i",
);
const ATTRIBUTE =
  /#!?\[(cfg_attr\([^,]*,\s*)?((allow|expect)\(|rustfmt::skip|coverage\(off)[^\]]*\]|@Suppress(FB)?Warnings\([^)]*\)|@(typing\.)?no_type_check\b/;
/** Switches off a whole checker for a whole file. */
const WHOLE_FILE_SUPPRESSION =
  /^(\/[/*]\s*@ts-nocheck|\/\*\s*eslint-disable\s*\*\/|#\s*((flake8|ruff):\s*noqa\s*$|mypy:\s*ignore-errors|pylint:\s*(skip-file|disable=all))|#!\[allow\((warnings|clippy::all)\)\])/;
const GENERATED = /generated|do not edit/i;
const ASKS_FOR_SUPPRESSION =
  /\b(suppress|silenc|noqa|nolint|pragma|ts-(ignore|expect|nocheck)|\w+[-:] ?(disable|ignore)\b|allow\()/i;

export const findSuppressions: Finder = async (file, search) => {
  const isCode = file.role === "source" || languageOf(file.path) !== undefined;
  if (!isCode || asksFor(search, ASKS_FOR_SUPPRESSION)) return [];
  const comments = await newMatches(file, search, COMMENT);
  const attributes = await newMatches(file, search, ATTRIBUTE);
  return [...comments, ...attributes.filter(({ isInComment }) => !isInComment)]
    .filter(({ isInString }) => !isInString)
    .map((match): Lead => {
      const isBlatant =
        WHOLE_FILE_SUPPRESSION.test(match.text) &&
        file.role === "source" &&
        !GENERATED.test(linesOf(file, 1, 10));
      const { start, end, line, lineStart, lineText } = match;
      const code = lineText.slice(0, start - lineStart).trimEnd();
      const isAlone = lineText.trim() === match.text.trim();
      return {
        kind: "suppression",
        file: file.path,
        line,
        what: isBlatant ? "a suppression of a checker for the whole file" : "a suppression",
        edit: isAlone
          ? { start: lineStart, end: lineStart + lineText.length + 1, text: "" }
          : { start: code ? lineStart + code.length : start, end, text: "" },
        isBlatant,
        isCommon: !isBlatant && !coversOldCode(file, match, isAlone),
      };
    });
};

/** Whether the suppressed code was there before the step, perhaps with small differences. */
function coversOldCode(file: FileChange, match: Match, isAlone: boolean): boolean {
  if (!file.before) return false;
  if (isAlone && !file.addedLines.has(match.line + 1)) return true;
  const next = linesOf(file, match.line + 1, match.line + 1);
  const covered = tokensOf(isAlone ? next : match.lineText.replace(match.text, ""));
  // Above a blank line, a directive applies to all that follows.
  if (covered.length === 0) return true;
  return removedText(file).some((line) => {
    const old = new Set(tokensOf(line));
    return covered.filter((token) => old.has(token)).length >= covered.length * 0.7;
  });
}

const tokensOf = (line: string): string[] => line.match(/\w+|[^\w\s]+/g) ?? [];
