// The debug log, which PROCTOR_DEBUG turns on: every command that proctor runs, and every error
// that it survives. People attach the file to bug reports, so it holds no environment, standard
// input or prompt, and secrets are masked.
import type { ChildProcess } from "node:child_process";
import { appendFileSync, chmodSync, lstatSync, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import { codeOf, messageOf } from "./errors.ts";
import { clip } from "./text/clip.ts";
import { printable } from "./text/printable.ts";
import { Secrets } from "./text/secrets.ts";
import { quote } from "./text/shell.ts";
import { withoutTokens } from "./text/tokens.ts";

/** A log that reaches this size is renamed to `NAME.old`, and a new one is begun. */
const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_ENTRY_LENGTH = 20_000;
const MAX_ARGUMENT_LENGTH = 500;
const MAX_CAUSES = 10;

/** Credentials that are in no environment variable, and are recognised by what precedes them. */
const CREDENTIAL =
  /(?<=:\/\/)[^\s/]+(?=@)|(?<=\bBearer |(?:token|secret|password|api[-_]?key)=['"]?|--[\w-]{0,30}(?:token|secret|password|key) )[^\s'"&]+/gi;

let commandCount = 0;
let hasWarned = false;

/** Logs an error that proctor chose to survive. `doing` completes "while …". */
export function logIgnored(doing: string, error: unknown): void {
  log(() => `ignored while ${doing}: ${describeError(error)}`);
}

/** `logIgnored` as a handler for `promise.catch`. */
export function ignoring(doing: string): (error: unknown) => void {
  return (error) => logIgnored(doing, error);
}

/** Logs the error that ended a proctor command, with the causes that the user is not shown. */
export function logFailure(error: unknown): void {
  log(() => `failed: ${describeError(error)}`);
}

/**
 * Logs the start of a command, so that one which hangs shows too. Call the returned function with
 * the command's exit code, or with the signal or error that ended it.
 */
export function logCommand(
  words: string[],
  cwd = ".",
): (ending: number | string | null | undefined) => void {
  const id = ++commandCount;
  const began = performance.now();
  log(() => `#${id} run ${words.map(describeArgument).join(" ")} (in ${path.resolve(cwd)})`);
  return (ending) =>
    log(() => {
      const how = typeof ending === "number" ? `exit ${ending}` : `ended (${ending ?? "killed"})`;
      return `#${id} ${how} after ${Math.round(performance.now() - began)} ms`;
    });
}

/** Logs the start and the end of a child process that has just been spawned, and returns it. */
export function logChild<Child extends ChildProcess>(child: Child, cwd?: string): Child {
  const logEnd = logCommand(child.spawnargs, cwd);
  if (child.pid === undefined) logEnd("could not start");
  return child.once("exit", (code, signal) => logEnd(code ?? signal));
}

/** Some agents take their prompt as an argument, so only the length of a long text is logged. */
function describeArgument(word: string): string {
  return word.length > MAX_ARGUMENT_LENGTH || word.includes("\n")
    ? `<${word.length} characters>`
    : quote(word);
}

/** The stack, code and causes of an error. Its other properties may hold a prompt. */
function describeError(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return String(error);
  const code = codeOf(error) ? `\ncode: ${codeOf(error)}` : "";
  const causes = [error.cause ?? [], error instanceof AggregateError ? error.errors : []].flat();
  const described = depth < MAX_CAUSES ? causes.map((each) => describeError(each, depth + 1)) : [];
  return [(error.stack ?? error.message) + code, ...described].join("\ncaused by: ");
}

/** `entry` is a function so that nothing is formatted while the log is off. */
function log(entry: () => string): void {
  const setting = process.env.PROCTOR_DEBUG;
  if (!setting) return;
  try {
    const text = clip(mask(entry()), MAX_ENTRY_LENGTH).replaceAll("\n", "\n    ");
    append(logFile(setting), `${new Date().toISOString()} [${process.pid}] ${text}\n`);
  } catch (error) {
    if (!hasWarned) console.error(`The debug log cannot be written: ${messageOf(error)}`);
    hasWarned = true;
  }
}

function mask(text: string): string {
  const masked = new Secrets(process.env).mask(printable(text));
  return withoutTokens(masked).replace(CREDENTIAL, "***");
}

/** A setting with a slash or a dot is the log's path. Any other, such as `1`, means the default. */
function logFile(setting: string): string {
  if (path.isAbsolute(setting)) return setting;
  const home = process.env.PROCTOR_HOME || envPaths("proctor", { suffix: "" }).data;
  const isPath = /[/.]/.test(setting);
  const file = isPath ? path.resolve(setting) : path.resolve(home, "debug.log");
  if (!isPath) console.error(`Debug log: ${file}`);
  // Later entries, and any proctor that this one starts in another folder, use the same file.
  process.env.PROCTOR_DEBUG = file;
  return file;
}

/** Opens the file anew for each entry, because other proctor processes share and rotate it. */
function append(file: string, line: string): void {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  if (stats?.isFile() && stats.mode & 0o077) chmodSync(file, 0o600);
  if (stats?.isFile() && stats.size >= MAX_FILE_BYTES) renameSync(file, `${file}.old`);
  appendFileSync(file, line, { mode: 0o600 });
}
