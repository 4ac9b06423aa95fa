// A CLI remembers trust and some settings by folder, and has never seen the worktree. What its
// owner decided for their checkout is passed to each start, and their own files are only read.

import { existsSync } from "node:fs";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import type * as z from "zod";
import { logIgnored } from "../../../debug.ts";
import { boundedJson, parseBounded } from "../../../text/data.ts";
import { readTextFile } from "../../../text/read.ts";
import type { Job } from "../../agent.ts";

/** Claude Code keeps some history in its configuration file, which can grow very large. */
const MAX_SETTINGS_BYTES = 256 * 2 ** 20;

/** What to add to one start of a CLI, so that it behaves as it does in the user's checkout. */
export interface OwnerSetup {
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** Used instead of the adapter's permission flags. */
  permissions?: string[];
}

export type OwnedJob = Pick<Job, "cwd" | "env" | "reportFile" | "emit"> &
  Required<Pick<Job, "checkout">>;

/** Reads a settings file in JSON or TOML. One that is missing sets and trusts nothing. */
export function readSettings<Schema extends z.ZodType>(
  { emit }: Pick<Job, "emit">,
  file: string,
  schema: Schema,
  ifUnreadable: object = {},
): z.infer<Schema> {
  try {
    if (!existsSync(file)) return schema.parse({});
    const text = readTextFile(file, MAX_SETTINGS_BYTES);
    return schema.parse(file.endsWith(".toml") ? parseBounded(text, parseToml) : parseJson(text));
  } catch (error) {
    logIgnored("reading an agent's settings", error);
    // The parser's message is left out, because it can quote a line that holds a key.
    emit({
      type: "warning",
      text: `${file} cannot be read, so what it sets for this project may not reach the agent. Check its syntax.`,
    });
    return schema.parse(ifUnreadable);
  }
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value = parseJsonc(boundedJson(text), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  if (errors.length > 0) throw new SyntaxError(`The JSON is invalid at ${errors[0]?.offset}.`);
  return value ?? {};
}

/** The last value that `args` gives to any of `flags`. */
export function flagValue(args: string[], ...flags: string[]): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : arg));
  const at = words.findLastIndex((word) => flags.includes(word));
  return at === -1 ? undefined : words[at + 1];
}
