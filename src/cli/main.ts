import { CommanderError } from "commander";
import { commandsOf, createProgram } from "./grammar/program.ts";

const BAD_USAGE = 2;

const program = createProgram(process.argv.slice(2));
for (const [words, command] of commandsOf(program)) {
  command.action(async (...args) => {
    process.exitCode = await (await import("./perform.ts")).perform(words, args);
  });
}
program.parseAsync().catch(async (error) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
  else if (error.syscall === "write") (await import("./output.ts")).failForOutput(error);
  else throw error;
});
