// Loads the settings: the defaults, then proctor.toml, then flags.

import { existsSync } from "node:fs";
import path from "node:path";
import type * as z from "zod";
import { UserError } from "../errors.ts";
import type { Objects } from "../git/objects.ts";
import { short } from "../text/clip.ts";
import { type DeclaredSettings, kebabCase, SETTINGS } from "./declarations.ts";
import { rememberable, turnedOff } from "./remembered.ts";
import {
  agentSchema,
  guardsSchema,
  renameKeys,
  serviceSchema,
  settingsSchema,
  withCamelCaseKeys,
} from "./schema.ts";
import { parseToml, readToml } from "./toml.ts";

export const CONFIG_FILE = "proctor.toml";

/** Settings by their names in camel case, as the command line gives them. */
export type Flags = Record<string, unknown>;

/**
 * Flags and `proctor.toml` together, validated and with defaults. Durations are in milliseconds.
 */
export interface Settings extends DeclaredSettings {
  verifyJobs: number;
  /** The settings that a run remembers (see remembered.ts) which flags gave or turned off. */
  flags?: Partial<Settings>;
}

/** Limits on spending, for a run or for one agent. */
export type Caps = Pick<Settings, "maxCost" | "maxTokens" | "maxTime">;

/** Defaults, overridden by the `proctor.toml` in `root`, overridden by `flags`. */
export function loadSettings(root: string, flags: Flags = {}): Settings {
  return combine(readConfig(root), flags);
}

/** As `loadSettings`, but with the `proctor.toml` that `commit` holds, whatever is checked out. */
export async function loadSettingsAt(
  objects: Objects,
  commit: string,
  flags: Flags,
): Promise<Settings> {
  const name = `${commit}:${CONFIG_FILE}`;
  if (!(await objects.info(name))) return combine({}, flags);
  const text = await objects.text(name);
  const shownAs = `${short(commit)}:${CONFIG_FILE}`;
  if (text === null) throw new UserError(`${shownAs} is too large, or not a file; correct it.`);
  return combine(parseToml(text.replace(/^\uFEFF/, ""), shownAs), flags);
}

function combine(config: unknown, flags: Flags): Settings {
  const fromFile = validate(config, (key) => `${CONFIG_FILE}: ${key}`);
  const fromFlags = validSettings(flags);
  // Naming an agent either way on the command line replaces the file's choice.
  const inherited =
    fromFlags.agent || fromFlags.agentCmd
      ? { ...fromFile, agent: undefined, agentCmd: undefined }
      : fromFile;
  const given = { ...inherited, ...fromFlags };
  if (given.agent && given.agentCmd)
    throw new UserError("Both agent and agent-cmd are set; keep one of them.");

  if (given.verifierNamespace) given.verifiers ??= true;

  const settings = { ...defaultSettings(), ...given };
  return { verifyJobs: settings.jobs, ...settings, flags: rememberable(fromFlags) };
}

function defaultSettings(): DeclaredSettings {
  const defaults = Object.entries(SETTINGS).map(([name, setting]) => [name, setting.default]);
  const asInFile = renameKeys(Object.fromEntries(defaults), kebabCase);
  return validate(asInFile, (key) => `The default of ${key}`) as DeclaredSettings;
}

/** Turns remote workers off, for work that must be done on this machine. */
export function withoutFleet<Given extends Settings>(settings: Given): Given {
  return { ...settings, temporal: undefined, verifiers: false };
}

/** Validates `flags` alone, with no proctor.toml and no defaults. */
export function validSettings(flags: Flags): Partial<Settings> {
  const off = turnedOff(flags);
  const rest = Object.fromEntries(Object.entries(flags).filter(([name]) => !(name in off)));
  return { ...validate(renameKeys(rest, kebabCase), (key) => `--${key}`), ...off };
}

function readConfig(root: string): unknown {
  const file = path.join(root, CONFIG_FILE);
  return existsSync(file) ? readToml(file, CONFIG_FILE).values : {};
}

function validate(input: unknown, place: (key: string) => string): Partial<Settings> {
  const result = settingsSchema.safeParse(input);
  if (!result.success)
    throw new UserError(result.error.issues.flatMap((issue) => explain(issue, place)).join("\n"));
  return withCamelCaseKeys(result.data);
}

const TABLE_SCHEMAS: Record<string, { shape: object }> = {
  agents: agentSchema,
  guards: guardsSchema,
  services: serviceSchema,
};

function explain(issue: z.core.$ZodIssue, place: (key: string) => string): string[] {
  if (issue.code !== "unrecognized_keys")
    return [`${place(issue.path.join("."))} ${issue.message}.`];
  const [table] = issue.path;
  const known = Object.keys((TABLE_SCHEMAS[String(table)] ?? settingsSchema).shape);
  return issue.keys.map((key) => {
    const stem = (word: string) => word.toLowerCase().replace(/[^a-z]|s$/g, "");
    const meant = known.find((candidate) => stem(candidate) === stem(key));
    const misplaced = table && key in settingsSchema.shape && "move it above the first [table]";
    const advice = meant
      ? `write ${meant}`
      : misplaced || `the settings here are ${known.join(", ")}`;
    return `${place([...issue.path, key].join("."))} is not a setting; ${advice}.`;
  });
}
