// The kinds of value that a setting can have, and the schema that validates proctor.toml and flags.

import * as z from "zod";
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { PLACEHOLDERS } from "../rules/commit-message.ts";
import { grouped } from "../text/clip.ts";
import { parseDuration } from "../text/duration.ts";
import { httpUrl } from "../text/url.ts";
import { kebabCase, SETTINGS } from "./declarations.ts";

export const MAX_DURATION_MS = 20 * 86_400_000;
export const MAX_TEXT = 100_000;

const TEXT = "must be text in quotes";
const text = z
  .string(TEXT)
  .max(MAX_TEXT, `must be at most ${grouped(MAX_TEXT)} characters`)
  .regex(/^[^\0]*$/, TEXT);
const name = text.trim().min(1, "must not be empty");
const boolean = z.boolean("must be true or false");

/** A list of texts. A single text is taken as a list of one. */
const listOf = (item: z.ZodType<string>) =>
  z.preprocess(
    (value) => (typeof value === "string" ? [value] : value),
    z.array(item, "must be text or a list of texts"),
  );
const texts = listOf(text).transform((items) => items.map((item) => item.trim()).filter(Boolean));

/** Also accepts a number written as text, as flags always are and values in files often are. */
const numeric = (schema: z.ZodType<number>) =>
  z.preprocess(
    (value) => (typeof value === "string" && value.trim() ? Number(value) : value),
    schema,
  );

function whole(max: number, min = 1) {
  const error = `must be a whole number from ${min} to ${grouped(max)}`;
  return numeric(z.int(error).min(min, error).max(max, error));
}

const DOLLARS = "must be an amount in US dollars, such as 2.50";
const DURATION =
  'must be a duration with its unit, such as "90s", "5m" or "2h", of at most 20 days';
const duration = z
  .string(DURATION)
  .transform(parseDuration)
  .pipe(z.number(DURATION).positive(DURATION).max(MAX_DURATION_MS, DURATION));

const oneOf = <const T extends string>(...values: [T, ...T[]]) =>
  z.preprocess(
    (value) => String(value).trim().toLowerCase(),
    z.enum(values, `must be ${values.slice(0, -1).join(", ")} or ${values.at(-1)}`),
  );

const table = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, "must be a table").partial();

const dollars = numeric(z.number(DOLLARS).nonnegative(DOLLARS));
const tokens = whole(1e12);

const endpoint = name.refine((value) => {
  const url = httpUrl(value);
  return url && !url.username && !url.password;
}, "must be an http or https URL with no user or password in it");

const REMOTE_KEYS = ["token-env", "protocol", "repository", "deal", "principal"] as const;
const LOCAL_KEYS = ["kind", "path", "model", "args", "command", "subagents"] as const;

export const agentSchema = table({
  kind: name,
  path: name,
  model: name,
  args: z.array(text, "must be a list of texts, one for each argument"),
  command: name,
  subagents: boolean,
  endpoint,
  "token-env": name.regex(
    /^[A-Za-z_]\w*$/,
    "must be the name of an environment variable, such as AGENT_TOKEN",
  ),
  // TOML reads `protocol = 1.0`, without quotes, as the number 1.
  protocol: z.preprocess((value) => (value === 1 ? "1.0" : value), oneOf("1.0", "0.3")),
  repository: name.refine(
    (url) => !/^(https?:\/\/[^/]*@|[\w+]+:\/\/[^/]*:[^/]*@)/i.test(url),
    "is sent to the agent, so it must hold no credentials",
  ),
  deal: name,
  principal: name,
  stall: duration,
  fallback: texts,
  "max-cost": dollars,
  "max-tokens": tokens,
  "max-time": duration,
})
  .refine(
    (agent) =>
      agent.kind === "acp" ||
      !agent.command ||
      !(agent.kind ?? agent.path ?? agent.model ?? agent.args),
    {
      error: "takes either command, or kind, path, model and args",
    },
  )
  .refine((agent) => agent.kind !== "acp" || !agent.command || !(agent.path ?? agent.args), {
    error: "takes either command, or path and args",
  })
  .refine((agent) => !agent.endpoint || !LOCAL_KEYS.some((key) => agent[key]), {
    error: `has an endpoint, so it takes none of ${LOCAL_KEYS.join(", ")}`,
  })
  .refine((agent) => agent.deal || !agent.principal, { error: "needs a deal to go with principal" })
  .refine((agent) => agent.endpoint || !REMOTE_KEYS.some((key) => agent[key]), {
    error: `needs an endpoint to go with ${REMOTE_KEYS.join(", ")}`,
  });

const messageTemplate = name.refine(
  (message) =>
    [...message.matchAll(/\{(\w+)\}/g)].every(([, key]) =>
      PLACEHOLDERS.some((known) => known === key),
    ),
  `may use only ${PLACEHOLDERS.map((key) => `{${key}}`).join(", ")}`,
);

export const guardsSchema = table({ add: texts, except: texts });

const READY_TIMEOUT_MS = 60_000;
const MAX_SERVICES = 20;
const MAX_VARIABLES = 1000;

export const serviceSchema = z.strictObject(
  {
    start: z.string("must be the command that runs the service, in quotes").pipe(name),
    ready: name.optional(),
    stop: name.optional(),
    "ready-timeout": duration.default(READY_TIMEOUT_MS),
  },
  "must be a table, written [services.NAME]",
);

/** A table of at most `max` entries, whose keys match `key`. */
function tableOf<Value extends z.ZodType>(value: Value, key: RegExp, keyRule: string, max: number) {
  return z
    .record(z.string().regex(key), value, {
      error: ({ code }) => (code === "invalid_key" ? keyRule : "must be a table"),
    })
    .refine((entries) => Object.keys(entries).length <= max, {
      error: `must have at most ${grouped(max)} entries`,
    });
}

const VALUE_TYPES = {
  variables: tableOf(
    z.preprocess((value) => (typeof value === "object" ? value : String(value)), text),
    /^(?!PROCTOR_)[A-Za-z_]\w*$/,
    "must be named with letters, digits and _, and begin with neither a digit nor PROCTOR_",
    MAX_VARIABLES,
  ),
  services: tableOf(
    serviceSchema.transform(withCamelCaseKeys),
    /^[A-Za-z][\w-]{0,39}$/,
    "must be named with up to 40 letters, digits, - and _, and begin with a letter",
    MAX_SERVICES,
  ),
  text,
  texts,
  name,
  boolean,
  whole,
  oneOf,
  duration,
  dollars,
  tokens,
  messageTemplate,
  dialect: oneOf(...DIALECT_NAMES),
  hostAndPort: name.regex(
    /^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i,
    "must be HOST:PORT, such as 127.0.0.1:7233, with no scheme",
  ),
  agents: z.record(
    z.string(),
    agentSchema.transform(withCamelCaseKeys),
    "must hold tables, written [agents.NAME]",
  ),
  guards: guardsSchema.transform(({ add = [], except = [] }) => ({ add, except })),
};

/** The schemas that a declaration in declarations.ts chooses from. */
export type ValueTypes = typeof VALUE_TYPES;

export const settingsSchema = table(
  Object.fromEntries(
    Object.entries(SETTINGS).map(([key, { type }]) => [kebabCase(key), type(VALUE_TYPES)]),
  ),
);

type CamelCase<Key> = Key extends `${infer Head}-${infer Tail}`
  ? `${Head}${Capitalize<CamelCase<Tail>>}`
  : Key;

export function withCamelCaseKeys<Values extends object>(values: Values) {
  const camelCase = (key: string) =>
    key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return renameKeys(values, camelCase) as { [Key in keyof Values as CamelCase<Key>]: Values[Key] };
}

/** Also drops the keys whose value is undefined, so that they override nothing in a spread. */
export function renameKeys(
  values: object,
  rename: (key: string) => string,
): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : [[rename(key), value]],
    ),
  );
}
