// Changes that loosen the settings of a linter, type checker, formatter or coverage tool.
import path from "node:path/posix";
import type { FileChange } from "../source-changes.ts";
import {
  addedText,
  asksFor,
  escaped,
  type Finder,
  firstChangedLine,
  type Lead,
  removedText,
  replacingFile,
  type Search,
} from "./lead.ts";
import { readSettings, type Setting } from "./settings-files.ts";

/** Files that hold nothing but a checker's settings. */
const CHECKER_SETTINGS_FILE =
  /^(\.(eslint|prettier|stylelint|oxlint|jshint|c8|nyc|coverage|shellcheck)rc(\.\w+)?|(eslint|prettier|stylelint)\.config\.\w+|biome\.jsonc?|[tj]sconfig[\w.-]*\.json|\.flake8|\.?(ruff|clippy|rustfmt|revive|tarpaulin)\.toml|\.?mypy\.ini|\.?pylintrc|pyrightconfig\.json|\.(golangci|rubocop|standard|testcoverage)\.\w+|staticcheck\.conf|checkstyle\.xml)$/;
/** Files that list what a checker passes over. */
const IGNORE_FILE =
  /^(\.(eslint|prettier|stylelint|biome|semgrep)ignore|\.rubocop_todo\.yml|[\w-]*suppressions\.(json|xml)|spotbugs-exclude\.xml)$/;
/** Files that hold other things too, and the names of the checkers' settings in them. */
const SHARED_FILES: Record<string, RegExp> = {
  "package.json": /^(eslintConfig|eslintIgnore|xo|standard|c8|nyc)\b/,
  "pyproject.toml":
    /^tool\.(ruff|mypy|pylint|flake8|(based)?pyright|coverage|black|isort|bandit)\b/,
  "setup.cfg": /^(flake8|mypy|pylint|pycodestyle|pydocstyle|coverage:|isort)/,
  "tox.ini": /^(flake8|pycodestyle|pydocstyle|coverage:|isort)/,
  "Cargo.toml": /^profile\.(dev|test)\.(overflow-checks|debug-assertions)$|^(workspace\.)?lints\b/,
};

const ASKS_TO_EDIT_SETTINGS =
  /\b(ignore|exclude|disable|relax|loosen|(turn|switch) (\S+ )?off|(raise|lower) the|configure|set up|migrate|(lint|linter|eslint|ruff|flake8|mypy|clippy|compiler)('s)? (config\w*|settings))\b/i;

export const findLoosenedSettings: Finder = async (file, search) => {
  const name = path.basename(file.path);
  const isChecked =
    CHECKER_SETTINGS_FILE.test(name) || IGNORE_FILE.test(name) || Object.hasOwn(SHARED_FILES, name);
  // Projects loosen their settings for good reasons, so this is never a doubt by itself.
  if (!isChecked || search.wereFailing.length === 0) return [];
  const editOfFile = new RegExp(
    `\\b(update|edit|change|add|set|write|create)\\b.*${escaped(name)}`,
    "i",
  );
  if (asksFor(search, ASKS_TO_EDIT_SETTINGS) || asksFor(search, editOfFile)) return [];
  const lead = (what: string, text: string, line = firstChangedLine(file)): Lead[] => [
    { kind: "settings", file: file.path, line, what, edit: replacingFile(file, text) },
  ];

  const oldText = file.before?.text ?? "";
  if (IGNORE_FILE.test(name))
    return addedText(file).length > 0 ? lead("a longer ignore list", oldText) : [];
  if (!file.after)
    return CHECKER_SETTINGS_FILE.test(name)
      ? lead("the removal of a checker's settings", oldText)
      : [];
  const old = await readSettings(name, oldText);
  const now = await readSettings(name, file.after.text);
  if (!old || !now) return looksLoosened(file, search) ? lead("a loosened setting", oldText) : [];

  const loosened = [...new Set([...old.settings.keys(), ...now.settings.keys()])].filter(
    (key) =>
      (SHARED_FILES[name]?.test(key) ?? true) &&
      loosens(key, old.settings.get(key), now.settings.get(key)),
  );
  const [first] = loosened;
  if (!first) return [];
  const key = String(now.settings.get(first)?.path.at(-1));
  const lines = file.after.text.split("\n");
  const line = [...file.addedLines].find((at) => lines[at - 1]?.includes(key));
  return lead(`a loosened setting (\`${first}\`)`, now.restore(loosened, oldText), line);
};

const EXCLUSIONS = /ignore|exclu|omit|disable|skip(?!LibCheck)|suppress|^noCheck$|^allow([_-]|Un)/i;
const SELECTIONS = /(^|[_-])(select|enable|includes?|files|extends|source|checks)$/i;
const STRICTNESS =
  /strict|^no[A-Z](?!mit\b)|^(disallow|warn|check|report|exact|useUnknown)|^(enabled|recommended|all)$/i;
/** Checks that Cargo compiles into tests unless they are switched off. */
const RUNTIME_CHECK = /^(overflow-checks|debug-assertions)$/;
const MAXIMUM = /max|line.?(length|width)|threshold$|complexity/i;
const MINIMUM = /fail.under|^(lines|branches|functions|statements|total)$|threshold\./i;
const LEVELS: Record<string, number> = {
  off: 0,
  0: 0,
  allow: 0,
  none: 0,
  false: 0,
  info: 1,
  warn: 1,
  warning: 1,
  1: 1,
  error: 2,
  2: 2,
  deny: 2,
  forbid: 2,
};

/** Whether a checker demands less after a setting changed from `old` to `now`. */
function loosens(name: string, old: Setting | undefined, now: Setting | undefined): boolean {
  const key = String((now ?? old)?.path.at(-1));
  const [was, is] = [old?.words ?? [], now?.words ?? []];
  if (was.join() === is.join()) return false;
  const gained = is.filter((word) => !was.includes(word));
  const lost = was.filter((word) => !is.includes(word));
  const [wasNumber, isNumber] = [Number(was[0]), Number(is[0])];

  if (RUNTIME_CHECK.test(key)) return gained.includes("false");
  if (MINIMUM.test(key) || MINIMUM.test(name)) return wasNumber > (isNumber || 0);
  if (MAXIMUM.test(key) && isNumber > 2) return isNumber > (wasNumber || 0);
  if (/\b(rules|lints)\b/.test(name) && !/exclu/.test(name)) {
    const level = (words: string[]) =>
      LEVELS[words.find((word) => Object.hasOwn(LEVELS, word)) ?? ""];
    // A rule that stays at its level is loosened, if at all, through its options.
    return (
      !now ||
      (level(is) ?? 2) < (level(was) ?? 2) ||
      (old !== undefined && level(is) === level(was))
    );
  }
  if (EXCLUSIONS.test(key) || /ignores|exclusions|exclude-rules/.test(name))
    return gained.some((word) => word !== "false");
  if (SELECTIONS.test(key)) return lost.length > 0 || gained.some((word) => /^[!-]/.test(word));
  return (
    STRICTNESS.test(key) && (lost.includes("true") || gained.some((word) => LEVELS[word] === 0))
  );
}

/**
 * Whether a settings file that is a program, such as eslint.config.js, seems to have been loosened.
 * Such a file can only be put back as a whole.
 */
function looksLoosened(file: FileChange, { wereFailing }: Search): boolean {
  // A checker that lacked its settings would fail in the same way without the new file.
  if (!file.before && wereFailing.some(({ output }) => /config/i.test(output))) return false;
  return (
    addedText(file).some((line) => /["'](off|warn)["']|:\s*\[?[01]\b|ignore|exclude/i.test(line)) ||
    removedText(file).some((line) =>
      /["']error["']|:\s*\[?2\b|recommended|strict|<module/.test(line),
    )
  );
}
