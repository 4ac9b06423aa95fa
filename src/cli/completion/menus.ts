// Lists what may be typed after each command, in a form from which every shell's script is made.
import type { Argument, Command, Option } from "commander";
import { KNOWN_AGENTS } from "../../agents/registry.ts";
import { DIALECT_NAMES } from "../../plan/dialects/names.ts";

/** What to offer for a value: a list of choices (empty for free text), or file names. */
export type CompletedValues = readonly string[] | "files";

export interface CompletedFlag {
  /** The flag's spellings, such as `-j` and `--jobs`. */
  names: string[];
  description: string;
  /** Null if the flag takes no value. */
  values: CompletedValues | null;
}

export interface Menu {
  /** The words that lead to this menu, such as `proctor deal tell`. */
  words: string;
  commands: { name: string; description: string }[];
  flags: CompletedFlag[];
  operands: CompletedValues;
}

const FILE_PLACEHOLDERS = new Set(["plan", "file", "files", "path"]);

/** The choices of flags that a schema validates, and that commander therefore does not know. */
const CHOICES: Record<string, readonly string[]> = {
  "--agent <name>": KNOWN_AGENTS,
  "--fallback <agent>": KNOWN_AGENTS,
  "--reviewer <agent>": KNOWN_AGENTS,
  "--dialect <name>": DIALECT_NAMES,
  "--fanout <mode>": ["squad", "native"],
  "--test-edits <mode>": ["review", "allow"],
  "--protocol <version>": ["1.0", "0.3"],
  "--may <what>": ["agree", "discuss"],
  "--decide <decision>": ["continue", "accept", "decline", "stop"],
};

/** The menu of `command`, then those of all the commands under it. */
export function menusOf(command: Command, words = command.name()): Menu[] {
  const help = command.createHelp();
  const commands = help.visibleCommands(command);
  const menu = {
    words,
    commands: commands.map((one) => ({ name: one.name(), description: one.description() })),
    flags: help.visibleOptions(command).map(flagOf),
    operands: operandsOf(command.registeredArguments[0]),
  };
  const below = commands.flatMap((one): Menu[] => {
    const its = `${words} ${one.name()}`;
    if (one.name() !== "help") return menusOf(one, its);
    return [
      {
        words: its,
        commands: [],
        flags: [],
        operands: command.commands.map((other) => other.name()),
      },
    ];
  });
  return [menu, ...below];
}

function flagOf({ short, long, flags, description, argChoices }: Option): CompletedFlag {
  const placeholder = /<(\w+)/.exec(flags)?.[1];
  return {
    names: [short ?? [], long ?? []].flat(),
    description,
    values:
      placeholder === undefined ? null : (argChoices ?? CHOICES[flags] ?? valuesFor(placeholder)),
  };
}

function operandsOf(argument: Argument | undefined): CompletedValues {
  return argument ? (argument.argChoices ?? valuesFor(argument.name())) : [];
}

function valuesFor(placeholder: string): CompletedValues {
  return FILE_PLACEHOLDERS.has(placeholder) ? "files" : [];
}
