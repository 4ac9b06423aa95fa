#!/usr/bin/env node
// Built as CommonJS, apart from the rest, because Node's loader of ES modules alone takes longer than `--help` does.
import { CommanderError } from "commander";
import { commandsOf, createProgram } from "./grammar/program.ts";

const BAD_USAGE = 2;

process.stdout.on("error", () => {}); // Its reader may go away, as `head` does.

const program = createProgram();
for (const [words, command] of commandsOf(program)) {
  command.action(async (...args) => {
    process.exitCode = await (await import("./perform.ts")).perform(words, args);
  });
}
program.parseAsync().catch((error) => {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
});
