// Commands for a person to type next.
import { realpathSync } from "node:fs";
import { which } from "../process/which.ts";
import { printable } from "../text/printable.ts";
import { quote } from "../text/shell.ts";
import type { Paint } from "../views/style.ts";

/** What starts this very proctor from a shell, in any folder. In a clone or under npx, plain `proctor` does not. */
export function ownCommand(): string {
  const script = realpathSync(process.argv[1] ?? "");
  const onPath = which("proctor", process.env);
  const lasting = onPath && !onPath.includes("/node_modules/.bin/") && realpathSync(onPath) === script;
  return lasting ? "proctor" : `node ${quote(script)}`;
}

/** Each reason has a line of its own, since a command with a path in it may fill the width. */
export function adviceText(commands: [command: string, why: string][], paint: Paint): string {
  return commands.map(([command, why]) => `${why}:\n  ${paint("bold", printable(command))}`).join("\n");
}
