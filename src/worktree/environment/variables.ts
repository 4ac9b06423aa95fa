// Points inherited variables at a worktree, where they named the user's checkout.
import { existsSync } from "node:fs";
import path from "node:path";
import { contains } from "../sandbox/policy.ts";
import type { Checkouts } from "./checkouts.ts";
import { pythonEnvironmentOf } from "./python.ts";

/**
 * Variables that are never redirected: proctor's own, and those that locate the user's settings and
 * logins.
 */
const NEVER_REDIRECTED =
  /^(PROCTOR_\w+|GIT_\w+|XDG_\w+|_|PWD|OLDPWD|HOME|TMPDIR|(CARGO|RUSTUP|CODEX|GEMINI_CLI)_HOME|CLAUDE_CONFIG_DIR)$/;
/** Variables that list folders to search in order, where a missing folder does no harm. */
const SEARCH_PATH =
  /^((PYTHON|MYPY|CLASS|C|NODE_|(DY)?LD_LIBRARY_|LIBRARY_|PKG_CONFIG_)?PATH|PERL5LIB|RUBYLIB)$/;
/** What comes before a path among other words, as in `-modfile=/a/go.mod` or `-I/a/lib`. */
const BEFORE_PATH = String.raw`(?<=^|[\s=,;'"@]|(?:^|\s)-[A-Za-z])`;

/** The variables of `env` that have to differ in `worktree`. */
export function redirectedVariables(
  env: NodeJS.ProcessEnv,
  checkouts: Checkouts,
  worktree: string,
): NodeJS.ProcessEnv {
  /** The paths to use in place of `file`, in order of preference. */
  const redirect = (file: string, isSearched: boolean): string[] => {
    const place = contains(worktree, file) ? null : checkouts.locate(file);
    if (!place) return [file];
    const own = path.join(worktree, place.relative) + (file.endsWith("/") ? "/" : "");
    if (place.tracked) return [own];
    // An untracked path may hold the user's tools, which checks must still be able to find.
    if (pythonEnvironmentOf(file)) return [file];
    if (isSearched) return [own, file];
    return [existsSync(own) ? own : file];
  };

  // A checkout's path may contain spaces, so match it literally before matching any other path.
  const start = [...checkouts.roots.map((root) => root.replace(/[^\w/]/g, "\\$&")), "/"].join("|");
  const inText = new RegExp(`${BEFORE_PATH}(?:${start})[^\\s,;'"]*`, "g");
  const redirectWords = (text: string) =>
    text.replace(inText, (file) => redirect(file, false).join(""));

  const redirectEntry = (entry: string, isSearched: boolean): string[] => {
    const isOnePath = entry.startsWith("/") && (isSearched || existsSync(entry));
    if (!isOnePath)
      return [
        entry.replace(/^(\/\/(?=\/))?(.*)$/s, (_, url = "", rest) => url + redirectWords(rest)),
      ];
    // The slashes of a `file://` or `sqlite://` address stay as they are.
    const slashes = /^\/*(?=\/)/.exec(entry)?.[0] ?? "";
    return redirect(entry.slice(slashes.length), isSearched).map((file) => slashes + file);
  };

  const changed: NodeJS.ProcessEnv = {};
  for (const [name, value] of Object.entries(env)) {
    if (!value?.includes("/") || !/^[A-Za-z_]\w*$/.test(name) || NEVER_REDIRECTED.test(name))
      continue;
    const isSearched = SEARCH_PATH.test(name);
    const entries = value
      .split(path.delimiter)
      .flatMap((entry) => redirectEntry(entry, isSearched));
    if (entries.join(path.delimiter) !== value) changed[name] = entries.join(path.delimiter);
  }
  return changed;
}
