import type { Command } from "commander";

/** For a flag that may be repeated. */
export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

/** Adds a command that acts on one run. */
export function onRun(program: Command, usage: string, description: string): Command {
  return program.command(usage).description(description).option("--run <plan>", "the plan whose run is meant");
}
