// What the definitions of several commands share.

import { type Command, Option } from "commander";
import {
  kebabCase,
  SETTING_GROUPS,
  SETTINGS,
  type SettingDeclaration,
  type SettingName,
} from "../../config/declarations.ts";

/** Gathers the values of a repeatable flag into a list. `earlier` is false after `--no-NAME`. */
export const collect = (value: string, earlier: string[] | false = []) => [
  ...(earlier || []),
  value,
];

/**
 * The flag of a setting. `help` replaces the declared help, for a command where that would mislead.
 */
export function settingFlag(name: SettingName, help?: string): Option {
  const { short, value, repeatable, ...setting } = SETTINGS[name] as SettingDeclaration;
  const usage = [short && `${short},`, `--${kebabCase(name)}`, value && `<${value}>`];
  const showsDefault = ["string", "number"].includes(typeof setting.default);
  const option = new Option(
    usage.filter(Boolean).join(" "),
    help ?? `${setting.help}${showsDefault ? ` (default: ${setting.default})` : ""}`,
  );
  return repeatable ? option.argParser(collect) : option;
}

/** Adds the flag of every setting that has one and is not in `except`, under its heading. */
export function addSettingFlags(command: Command, except: SettingName[] = []): void {
  for (const [heading, settings] of Object.entries(SETTING_GROUPS)) {
    command.optionsGroup(heading);
    for (const [name, { help, offHelp }] of Object.entries(settings)) {
      if (except.includes(name as SettingName)) continue;
      if (help) command.addOption(settingFlag(name as SettingName));
      if (offHelp) command.option(`--no-${kebabCase(name)}`, offHelp);
    }
  }
}

/** The help of `--sandbox` for a command that starts no agent. */
export const SANDBOX_CHECKS_HELP = "confine checks and set-up to their worktrees";

/** Adds a command that acts on one run. */
export function onRun(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option("--run <plan>", "choose the run by its plan, if there are several");
}
