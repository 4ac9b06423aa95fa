// One schema for `proctor.toml` and for the flags, whose long names are its keys.

import * as z from "zod";
import { DIALECT_NAMES } from "../plan/dialects/names.ts";
import { grouped } from "../text/clip.ts";
import { parseDuration } from "../text/duration.ts";
import { httpUrl } from "../text/url.ts";

export const MAX_DURATION_MS = 20 * 86_400_000;
export const MAX_TEXT = 100_000;

const TEXT = "must be text in quotes";
const text = z
  .string(TEXT)
  .max(MAX_TEXT, `must be at most ${grouped(MAX_TEXT)} characters`)
  .regex(/^[^\0]*$/, TEXT);
const name = text.trim().min(1, "must not be empty");
const flag = z.boolean("must be true or false");

/** One value may stand for a list of one. */
const listOf = (item: z.ZodType<string>) =>
  z.preprocess(
    (value) => (typeof value === "string" ? [value] : value),
    z.array(item, "must be text or a list of texts"),
  );
const texts = listOf(text).transform((items) => items.map((item) => item.trim()).filter(Boolean));

/** Flags arrive as text, and people quote numbers in files too. */
const numeric = (schema: z.ZodType<number>) =>
  z.preprocess(
    (value) => (typeof value === "string" && value.trim() ? Number(value) : value),
    schema,
  );

function whole(max: number) {
  const error = `must be a whole number from 1 to ${grouped(max)}`;
  return numeric(z.int(error).min(1, error).max(max, error));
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

const caps = {
  "max-cost": numeric(z.number(DOLLARS).nonnegative(DOLLARS)),
  "max-tokens": whole(1e12),
  "max-time": duration,
};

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
  subagents: flag,
  endpoint,
  "token-env": name.regex(
    /^[A-Za-z_]\w*$/,
    "must be the name of an environment variable, such as AGENT_TOKEN",
  ),
  // Without quotes, 1.0 is the number 1.
  protocol: z.preprocess((value) => (value === 1 ? "1.0" : value), oneOf("1.0", "0.3")),
  repository: name.refine(
    (url) => !/^(https?:\/\/[^/]*@|[\w+]+:\/\/[^/]*:[^/]*@)/i.test(url),
    "is sent to the agent, so it must hold no credentials",
  ),
  deal: name,
  principal: name,
  stall: duration,
  fallback: texts,
  ...caps,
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

export const PLACEHOLDERS = ["title", "id", "text", "group", "plan", "agent", "attempt"] as const;

const template = name.refine(
  (message) =>
    [...message.matchAll(/\{(\w+)\}/g)].every(([, key]) =>
      PLACEHOLDERS.some((known) => known === key),
    ),
  `may use only ${PLACEHOLDERS.map((key) => `{${key}}`).join(", ")}`,
);

export const guardsSchema = table({ add: texts, except: texts });

export const settingsSchema = table({
  agent: name,
  "agent-cmd": name,
  agents: z.record(z.string(), agentSchema, "must hold tables, written [agents.NAME]"),
  fallback: texts,
  "limit-wait": duration,
  reviewer: name,
  fanout: oneOf("squad", "native"),
  check: texts,
  "final-check": texts,
  branch: name,
  base: name,
  fresh: flag,
  pr: flag,
  setup: text.trim(),
  "setup-inputs": texts,
  copy: texts,
  jobs: whole(256),
  "verify-jobs": whole(256),
  attempts: whole(100),
  stall: duration,
  timeout: duration,
  "check-timeout": duration,
  "setup-timeout": duration,
  "test-edits": oneOf("review", "allow"),
  guards: guardsSchema,
  strict: flag,
  dialect: oneOf(...DIALECT_NAMES),
  wait: flag,
  json: flag,
  detach: flag,
  sandbox: flag,
  "sandbox-write": texts,
  temporal: name.regex(
    /^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i,
    "must be HOST:PORT, such as 127.0.0.1:7233, with no scheme",
  ),
  "git-remote": name,
  "task-queue": name.max(200, "must have at most 200 characters"),
  "worker-silence": duration.refine((ms) => ms >= 2000, "must be at least 2s"),
  verifiers: flag,
  "verifier-namespace": name,
  "commit-message": template,
  notify: name,
  ...caps,
});
