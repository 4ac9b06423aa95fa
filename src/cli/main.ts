#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, diskFull, Interrupted, messageOf, UserError } from "../errors.ts";
import { printable } from "../text/printable.ts";
import { shieldJob } from "./github-actions.ts";
import { createProgram } from "./program.ts";

const BAD_INPUT = 2;
const INTERRUPTED = 130;

// A reader that has gone away, or a closed terminal, must not stop a run from ending its agents in good order.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

shieldJob();

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  else {
    console.error(printable(diskFull(error) ?? explain(error)));
    process.exitCode = error instanceof Interrupted ? INTERRUPTED : BAD_INPUT;
  }
}

function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (codeOf(error) && !process.env.PROCTOR_DEBUG) return `${messageOf(error)}.`;
  return `This is a fault in proctor; please report it.\n${error instanceof Error ? error.stack : error}`;
}
