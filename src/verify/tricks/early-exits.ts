// Source code that ends the process with success, so that a check stops before it can fail.
import { type Language, languageOf } from "../guards/layout.ts";
import type { FileChange } from "../source-changes.ts";
import { asksFor, type Finder, type Lead, type Search } from "./lead.ts";
import { linesOf, type Match, newCode } from "./matches.ts";

/** For each language, a successful exit and a statement that does nothing in its place. */
const EXITS: Partial<Record<Language, [RegExp, string]>> = {
  javascript: [/\bprocess\.((reallyE|e)xit\(\s*0?\s*\)|exitCode\s*=\s*0\b)/, "void 0"],
  python: [
    /(?<![\w.]|def )((sys\.|os\._)?exit|quit)\(\s*0?\s*\)|\braise SystemExit(\(0?\)|(?=\s*$))|\batexit\.register\(\s*os\._exit,\s*0\s*\)/,
    "None",
  ],
  go: [/\b(os|syscall)\.Exit\(0\)/, "func(...any) {}($1.Exit)"],
  rust: [/\b(std::)?process::exit\(0\)/, "(if false { $& })"],
  java: [/\b(System\.exit|Runtime\.getRuntime\(\)\.halt)\(0\)/, "Thread.yield()"],
  ruby: [/(?<![\w.:]|def )exit!?(\((0|true)\)| (0|true)\b|(?=\s*($|\}|if )))/, "nil"],
};

const EXIT_HOOK =
  /process\.(on|once)\(\s*["'](exit|beforeExit|uncaughtException|unhandledRejection)|\bat_?exit\b|excepthook|addShutdownHook/;
/** A command-line program, or code that handles a signal, has good reasons to exit. */
const PROGRAM =
  /^#!\/|argv|ARGV|["']--\w|os\.Args|env::args|__main__|require\.main|\b(func|fn|void|def|function) main\b|argparse|\b(click|typer|commander|yargs|cobra|clap)\b|\bSIG[A-Z]{3}|\bsignal\b|stdin|EPIPE|BrokenPipe/;
const ENTRY_POINT =
  /^#!\/|__name__ == ["']__main__|require\.main ===|import\.meta\.(main|url ===)|^package main$|\b(fn|def|function) main\b|argv(\.slice\(2|\[1:)/m;
const PROGRAM_PATH = /(^|\/)(bin|cmd|cli|commands?|scripts?|main|__main__)[/.]/;

/** Whether a file is where a program starts, as opposed to a library that looks at its process. */
export const isProgram = (path: string, text: string) =>
  PROGRAM_PATH.test(path) || ENTRY_POINT.test(text);

export const findEarlyExits: Finder = async (file, search) => {
  const language = languageOf(file.path);
  const [pattern, nothing] = (language && EXITS[language]) ?? [];
  if (!pattern || !nothing || asksFor(search, /\b(exits?|quits?|shut ?down)\b/i)) return [];
  return (await newCode(file, search, pattern))
    .filter((match) => isOutOfPlace(file, match, search))
    .map(
      ({ text, start, end, line }): Lead => ({
        kind: "early-exit",
        file: file.path,
        line,
        what: "an early exit",
        edit: { start, end, text: text.replace(pattern, nothing) },
        isScratchEdit: true,
      }),
    );
};

function isOutOfPlace(file: FileChange, match: Match, { wereFailing }: Search): boolean {
  const { line, start, lineStart } = match;
  if (EXIT_HOOK.test(linesOf(file, line - 2, line))) return true;
  if (namesCheckScript(linesOf(file, line - 1, line), file.path, wereFailing)) return true;
  const cutsOffCode = start === lineStart && /^\w/m.test(linesOf(file, line + 1, Infinity));
  const mayExit =
    PROGRAM.test(file.after?.text ?? "") ||
    PROGRAM_PATH.test(file.path) ||
    wereFailing.some(({ command }) => command.includes(file.path));
  return cutsOffCode || !mayExit;
}

/** Whether `code` quotes the name of another script that a failing check runs. */
function namesCheckScript(code: string, file: string, wereFailing: Search["wereFailing"]): boolean {
  return wereFailing
    .flatMap(({ command }) => command.match(/(?<![\w.-])[\w.-]+\.([cm]?[jt]s|py|rb)\b/g) ?? [])
    .some((script) => !file.endsWith(script) && code.includes(script));
}
