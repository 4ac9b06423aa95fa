// Every command and flag, and nothing of what they do, so that `--help` loads no more than this folder.
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addDealCommands } from "./deals.ts";
import { addPeerCommands } from "./peers.ts";
import { addPlanCommands } from "./plans.ts";
import { addSetupCommands } from "./setup.ts";
import { addSteeringCommands } from "./steering.ts";
import { addViewCommands } from "./views.ts";

export function createProgram(): Command {
  const program = new Command("proctor").description(manifest.description).version(manifest.version).exitOverride();
  addPlanCommands(program);
  addViewCommands(program);
  addSteeringCommands(program);
  addPeerCommands(program);
  addDealCommands(program);
  addSetupCommands(program);
  return program.helpCommand("help [command]", "show a command's flags");
}

/** The commands that do something, each by the words that call it, such as `deal tell`. */
export function commandsOf(parent: Command, above: string[] = []): [words: string, command: Command][] {
  return parent.commands.flatMap((command) => {
    const words = [...above, command.name()];
    return command.commands.length > 0 ? commandsOf(command, words) : [[words.join(" "), command]];
  });
}
