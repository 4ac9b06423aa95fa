// Defines every command and flag, without their handlers, so that `--help` loads little code.
import { fstatSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addDealCommands } from "./deals.ts";
import { addPeerCommands } from "./peers.ts";
import { addPlanCommands } from "./plans.ts";
import { addSetupCommands } from "./setup.ts";
import { addSteeringCommands } from "./steering.ts";
import { addViewCommands } from "./views.ts";

const STDOUT = 1;

/** Defines the commands. To start faster, those under `deal` are left out unless it was `typed`. */
export function createProgram(typed?: string[]): Command {
  const program = new Command("proctor")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride();
  // Setting up `process.stdout` takes longer than writing the help does, so it is asked only for a
  // terminal's width.
  program.configureOutput({
    writeOut: (text) => writeFileSync(STDOUT, text),
    getOutHelpWidth: () => (fstatSync(STDOUT).isCharacterDevice() && process.stdout.columns) || 80,
    getOutHasColors: () => false,
  });
  addPlanCommands(program);
  addViewCommands(program);
  addSteeringCommands(program);
  addPeerCommands(program);
  const deal = program
    .command("deal")
    .description("have your agent bargain for you, within limits that it cannot pass");
  if (typed?.includes("deal") ?? true) addDealCommands(deal);
  addSetupCommands(program);
  return program.helpCommand("help [command]", "show a command's flags");
}

/** The commands that do something, each by the words that call it, such as `deal tell`. */
export function commandsOf(
  parent: Command,
  above: string[] = [],
): [words: string, command: Command][] {
  return parent.commands.flatMap((command) => {
    const words = [...above, command.name()];
    return command.commands.length > 0 ? commandsOf(command, words) : [[words.join(" "), command]];
  });
}
