import { existsSync } from "node:fs";
import path from "node:path";
import type * as z from "zod";
import { UserError } from "../errors.ts";
import type { Settings } from "../rules/settings.ts";
import { kebabCase, rememberable, turnedOff } from "./remembered.ts";
import { agentSchema, guardsSchema, settingsSchema } from "./schema.ts";
import { readToml } from "./toml.ts";

export const CONFIG_FILE = "proctor.toml";
const MINUTE = 60_000;

/** Settings by their names in camel case, as the command line gives them. */
export type Flags = Record<string, unknown>;

/** What `proctor run` alone acts on. Whatever else reads the file passes over these. */
interface CommandOnly {
  json?: boolean;
  detach?: boolean;
  pr?: boolean;
}

/** Defaults, overridden by the `proctor.toml` in `root`, overridden by `flags`. */
export function loadSettings(root: string, flags: Flags = {}): Settings & CommandOnly {
  const fromFile = validate(readConfig(root), (key) => `${CONFIG_FILE}: ${key}`);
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

  const jobs = given.jobs ?? 4;
  return {
    agents: {},
    fallback: [],
    limitWait: 12 * 60 * MINUTE,
    fanout: "squad",
    finalCheck: [],
    fresh: false,
    setupInputs: [],
    copy: [],
    jobs,
    verifyJobs: jobs,
    attempts: 3,
    timeout: 30 * MINUTE,
    checkTimeout: 10 * MINUTE,
    setupTimeout: 20 * MINUTE,
    testEdits: "review",
    strict: false,
    sandbox: false,
    sandboxWrite: [],
    taskQueue: "proctor",
    workerSilence: 20_000,
    verifiers: false,
    commitMessage: "{title}",
    ...given,
    flags: rememberable(fromFlags),
    guards: { add: [], except: [], ...given.guards },
  };
}

/** For work that only this machine can do, whatever `proctor.toml` says of workers. */
export function withoutFleet<Given extends Settings>(settings: Given): Given {
  return { ...settings, temporal: undefined, verifiers: false };
}

/** What `flags` alone say, for a command that needs no project. */
export function validSettings(flags: Flags): Partial<Settings> & CommandOnly {
  const off = turnedOff(flags);
  const rest = Object.fromEntries(Object.entries(flags).filter(([name]) => !(name in off)));
  return { ...validate(renameKeys(rest, kebabCase), (key) => `--${key}`), ...off };
}

function readConfig(root: string): unknown {
  const file = path.join(root, CONFIG_FILE);
  return existsSync(file) ? readToml(file, CONFIG_FILE).values : {};
}

function validate(input: unknown, place: (key: string) => string): Partial<Settings> & CommandOnly {
  const result = settingsSchema.safeParse(input);
  if (!result.success)
    throw new UserError(result.error.issues.flatMap((issue) => explain(issue, place)).join("\n"));
  const { agents, ...rest } = result.data;
  const named = Object.entries(agents ?? {}).map(([name, agent]) => [
    name,
    renameKeys(agent, camelCase),
  ]);
  return { ...renameKeys(rest, camelCase), ...(agents && { agents: Object.fromEntries(named) }) };
}

function explain(issue: z.core.$ZodIssue, place: (key: string) => string): string[] {
  if (issue.code !== "unrecognized_keys")
    return [`${place(issue.path.join("."))} ${issue.message}.`];
  const [table] = issue.path;
  const known = Object.keys(
    (table === "agents" ? agentSchema : table ? guardsSchema : settingsSchema).shape,
  );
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

const camelCase = (key: string) =>
  key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

function renameKeys(values: object, rename: (key: string) => string): Flags {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : [[rename(key), value]],
    ),
  );
}
