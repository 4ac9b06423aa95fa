// A run remembers the flags that make it safer or stricter, so that resuming it with a shorter
// command does not drop one by accident.

import type { StoredRunOptions } from "../rules/facts.ts";
import { quote } from "../text/shell.ts";
import { kebabCase, SETTINGS, type SettingDeclaration } from "./declarations.ts";
import type { Settings } from "./settings.ts";

/** Each remembered setting, with the value that `--no-NAME` gives it. */
const OFF_VALUES: Partial<Settings> = Object.fromEntries(
  Object.entries(SETTINGS)
    .filter(([, { remembered }]) => remembered)
    .map(([name, setting]) => [name, setting.repeatable ? [] : setting.default]),
);

/** The remembered settings, in the order that messages list them: switches first. */
const REMEMBERED_SETTINGS = (Object.keys(OFF_VALUES) as (keyof Settings)[]).sort(
  (a, b) => Number(OFF_VALUES[b] === false) - Number(OFF_VALUES[a] === false),
);

/** The settings that `flags` turn off. The command line gives `--no-NAME` as false. */
export function turnedOff(flags: Record<string, unknown>): Partial<Settings> {
  return filter(OFF_VALUES, (name) => flags[name] === false);
}

export function rememberable(flags: Partial<Settings>): Partial<Settings> {
  return filter(flags, () => true);
}

/**
 * `settings`, with the flags of the run's last start that were neither given again nor turned off.
 */
export function withRemembered(
  settings: Settings,
  last: StoredRunOptions | null,
): { settings: Settings; kept: Partial<Settings> } {
  const kept = filter(flagsOf(last), (name) => !(name in (settings.flags ?? {})));
  const all = { ...kept, ...settings.flags };
  const flags = filter(all, (name) => [all[name]].flat().some(Boolean));
  return { settings: { ...settings, ...kept, flags }, kept };
}

/** Writes settings as the flags that a person would type. */
export function flagsText(flags: Partial<Settings>): string {
  return Object.entries(flags)
    .flatMap(([name, value]) =>
      [value]
        .flat()
        .map((one) => `--${kebabCase(name)}${one === true ? "" : ` ${quote(String(one))}`}`),
    )
    .join(" ");
}

function flagsOf(options: StoredRunOptions | null): Partial<Settings> {
  return options?.flags ?? flagsIn(options?.command ?? "");
}

/** Store 0.1.0 holds a run's flags only in its command line, where `quote` wrote each word. */
function flagsIn(command: string): Partial<Settings> {
  const words = wordsOf(command);
  const flags: Record<string, unknown> = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, no, flag, attached] = /^--(no-)?([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const name = REMEMBERED_SETTINGS.find((known) => kebabCase(known) === flag);
    if (!name) continue;
    if (no) delete flags[name];
    else if (OFF_VALUES[name] === false) flags[name] = true;
    else {
      const value = (attached ?? words.shift())?.trim();
      if (value)
        flags[name] = Array.isArray(OFF_VALUES[name]) ? [flags[name] ?? [], value].flat() : value;
    }
  }
  return flags;
}

/** The flags of a stored `proctor run` command that are not remembered, as its parser gave them. */
export function flagsOfCommand(command: string): Record<string, unknown> {
  const declared = Object.entries<SettingDeclaration>(SETTINGS).filter(([, { help }]) => help);
  const words = wordsOf(command);
  const flags: Record<string, unknown> = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, flag, attached] =
      /^(--[\w-]+|-\w)(?:=(.*))?$/s.exec(word.replace(/^(-\w)(?=.)/, "$1=")) ?? [];
    const found = declared.find(([name, { short }]) =>
      [`--${kebabCase(name)}`, `--no-${kebabCase(name)}`, short ?? ""].includes(flag ?? "none"),
    );
    if (!found) continue;
    const [name, { value, repeatable, remembered }] = found;
    const isOff = flag === `--no-${kebabCase(name)}`;
    const given = value && !isOff ? (attached ?? words.shift()) : !isOff;
    if (!remembered) flags[name] = repeatable ? [flags[name] ?? [], given].flat() : given;
  }
  return flags;
}

/** Splits a command line in which `quote` wrote each word. */
export function wordsOf(command: string): string[] {
  return (command.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) ?? []).map((word) =>
    word.replace(/'([^']*)'|\\(.)/g, "$1$2"),
  );
}

function filter(
  flags: Partial<Settings>,
  keep: (name: keyof Settings) => boolean,
): Partial<Settings> {
  return Object.fromEntries(
    REMEMBERED_SETTINGS.filter((name) => name in flags && keep(name)).map((name) => [
      name,
      flags[name],
    ]),
  );
}
