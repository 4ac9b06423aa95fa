// Commands for a person to type next.
import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { which } from "../process/which.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import type { Paint } from "../views/style.ts";

/**
 * The shell command that starts this copy of proctor from any folder. In a clone or under npx,
 * plain `proctor` would not.
 */
export function ownCommand(): string {
  const script = realpathSync(process.argv[1] ?? "");
  const onPath = which("proctor", process.env);
  const lasting =
    onPath && !onPath.includes("/node_modules/.bin/") && realpathSync(onPath) === script;
  return lasting ? "proctor" : `node ${quote(script)}`;
}

/**
 * The command that resumes this run from the repository's root: the one that was typed, without
 * the flags that are meant for one start.
 */
export function resumeCommand(run: Command, planFile: string, planPath: string): string {
  const takesValue = new Set(
    run.options.flatMap(({ required, long, short }) => (required ? [long, short] : [])),
  );
  const typed = process.argv.slice(3);
  const words = typed.flatMap((word, index) => {
    const before = typed[index - 1] ?? "";
    if (takesValue.has(before)) return /^--(only|until)$/.test(before) ? [] : word;
    if (word === planFile) return planPath.startsWith("-") ? `./${planPath}` : planPath;
    return /^--(fresh|background|only|until)(=|$)/.test(word) ? [] : word;
  });
  return ["proctor", "run", ...words].map(quote).join(" ");
}

/**
 * Lists suggested commands, each on its own line below its reason, since paths can make them long.
 */
export function adviceText(commands: [command: string, why: string][], paint: Paint): string {
  return commands
    .map(([command, why]) => `${why}:\n  ${paint("bold", printable(command))}`)
    .join("\n");
}
