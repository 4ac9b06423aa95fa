// Finds what a sandboxed process needs from the real /tmp. The process gets an empty /tmp of its
// own, but a repository, a home or a script may lie in the real one.
import { lstatIfExists } from "../setup/files.ts";
import { realPaths } from "./paths.ts";
import type { SandboxCommand } from "./policy.ts";

/** A path in /tmp within a command or a variable, unless output is sent to it. */
const TMP_PATH = /(?<![\w./-]|> ?)\/tmp\/[^\s"'`:;,|&<>()]+/g;

/**
 * The entries of the real /tmp that hold one of `files`, or something that the invocation names.
 */
export function neededFromTmp({ command, args, env }: SandboxCommand, files: string[]): string[] {
  const texts = [command, ...args, ...Object.values(env).map((value) => value ?? "")];
  const named = [
    ...files,
    ...texts.filter((text) => text.startsWith("/tmp/")),
    ...texts.flatMap((text) => text.match(TMP_PATH) ?? []),
  ];
  const entries = [...named, ...realPaths([command, ...named])]
    // Variables also name the sockets of terminals, editors and key agents, which would act for
    // whoever asks.
    .filter((file) => !lstatIfExists(realPaths([file])[0] ?? file)?.isSocket())
    .filter((file) => lstatIfExists(file) !== undefined)
    .flatMap((file) => file.match(/^\/tmp\/(?!\.\.?(?:\/|$))[^/]+/)?.[0] ?? []);
  return [...new Set(entries)];
}
