// Everything that arrives from a person, a model or a peer is parsed here.
import * as z from "zod";
import { BOUNDS } from "./bounds.ts";
import { DealError } from "./errors.ts";
import type { RangeEnd } from "./model.ts";
import { allowsValue } from "./rules/limits.ts";
import { isDate, rangeOf } from "./rules/ranges.ts";

/** Marks a custom check as a size limit, so that its failure gets the code `too-big`. */
const TOO_BIG = { isTooBig: true };

const expected = (what: string) => ({
  error: ({ input }: { input: unknown }) =>
    input === undefined ? "is missing" : `must be ${what}`,
});
const choice = <const Names extends string[]>(...names: Names) =>
  z.enum(names, { error: `must be one of ${names.join(", ")}` });

export const text = (limit: number) =>
  z
    .string(expected("text"))
    .refine(
      (value) => value.length <= limit || (value.length <= 2 * limit && [...value].length <= limit),
      {
        error: `is over the limit of ${limit} characters`,
        params: TOO_BIG,
      },
    )
    .refine((value) => !value.includes("\0"), "holds a NUL character");
export const words = (limit: number) => text(limit).trim().min(1, "is empty");

const table = <Item extends z.ZodType>(key: z.ZodString, item: Item, limit: number) =>
  z
    .record(key, item, {
      error: (issue) => (issue.code === "invalid_key" ? "is not a usable name" : "must be a table"),
    })
    .refine((entries) => Object.keys(entries).length <= limit, {
      error: `has over ${limit} entries`,
      params: TOO_BIG,
    });
const list = <Item extends z.ZodType>(item: Item, limit: number) =>
  z.array(item, expected("a list")).max(limit, `has over ${limit} entries`);

export const name = z
  .string(expected("text"))
  .trim()
  .normalize()
  .regex(
    new RegExp(`^[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N} _.@'-]{0,${BOUNDS.name - 1}}$`, "u"),
    `must be 1 to ${BOUNDS.name} letters, digits, spaces or _ . @ ' -`,
  );
export const id = z.string().regex(/^[\w-]{1,64}$/, "is not an id");

const number = z.number(expected("a number, without quotes"));
const value = (limit: number) =>
  z.union([text(limit), number, z.boolean()], expected("text, a number or true or false"));
const term = value(BOUNDS.termValue);
const terms = table(name, term, BOUNDS.terms);

const end = z.custom<RangeEnd>(
  (given) => Number.isFinite(given) || isDate(given),
  "must be a number, without quotes, or a date like 2027-03-15",
);
const weightRange = `must be from 0 to ${BOUNDS.weight}`;

const limit = z
  .strictObject(
    {
      min: end.optional(),
      max: end.optional(),
      oneOf: list(term, BOUNDS.options).min(1, "is empty").optional(),
      ideal: term.optional(),
      weight: number
        .refine((given) => given >= 0 && given <= BOUNDS.weight, weightRange)
        .optional(),
    },
    {
      error: (issue) => (issue.code === "invalid_type" ? "must be like { max = 4000 }" : undefined),
    },
  )
  .superRefine((given, context) => {
    if (context.issues.length > 0) return;
    const isRange = given.min !== undefined || given.max !== undefined;
    if (isRange === Boolean(given.oneOf))
      context.addIssue("must have min, max or both, or else oneOf");
    else if (typeof (given.min ?? given.max) !== typeof (given.max ?? given.min))
      context.addIssue("must have two numbers or two dates as its min and max");
    else if (rangeOf(given).min > rangeOf(given).max) context.addIssue("has its min above its max");
    else if (given.ideal !== undefined && !allowsValue(given, given.ideal))
      context.addIssue("has an ideal outside its own limit");
  });
const limits = table(name, limit, BOUNDS.terms);
const factName = words(BOUNDS.message);
const facts = table(factName, value(BOUNDS.message), BOUNDS.facts);
const needs = list(factName, BOUNDS.facts);
const may = choice("agree", "discuss");
export const policy = choice("mandate", "introduce");
export const side = choice("want", "offer");
const QUANTITY = `must be a whole number from 1 to ${BOUNDS.quantity}`;
const quantity = z
  .number(QUANTITY)
  .refine((given) => Number.isInteger(given) && given >= 1 && given <= BOUNDS.quantity, QUANTITY);
export const directive = choice("continue", "accept", "decline", "stop");
export const networks = list(name, BOUNDS.networks);

export const mandate = z
  .strictObject({
    name: words(255),
    networks: networks.min(1, "must name a network"),
    intent: words(BOUNDS.intent),
    brief: text(BOUNDS.brief).default(""),
    policy: policy.default("mandate"),
    side: side.optional(),
    quantity: quantity.optional(),
    may: may.default("agree"),
    facts: facts.default({}),
    needs: needs.default([]),
    limits: limits.default({}),
  })
  .refine((given) => given.policy === "mandate" || Object.keys(given.limits).length === 0, {
    path: ["limits"],
    error: "has no use under the introduce policy, which settles no terms",
  });
/**
 * A principal's intent, with its standing brief. `name` distinguishes it from their other intents.
 */
export type Mandate = z.input<typeof mandate>;

export const amendment = z.strictObject({
  limits: limits.optional(),
  facts: facts.optional(),
  may: may.optional(),
});
/** Changes to the current brief. Each entry replaces the one with the same name. */
export type Amendment = z.input<typeof amendment>;

const action = choice("propose", "counter", "accept", "decline");
export const move = z.object({ action, terms: terms.nullable(), message: text(BOUNDS.message) });

export const speech = z
  .object(
    {
      action: action.nullish(),
      terms: terms.nullish(),
      message: text(BOUNDS.message).nullish(),
      question: text(BOUNDS.message).trim().nullish(),
      fact: text(BOUNDS.message).trim().nullish(),
      yesOrNo: z.boolean(expected("true or false")).nullish(),
    },
    "must be one JSON object",
  )
  .refine((given) => given.action || given.question, "must have an action or a question");
/**
 * A speaker's reply: a move, or a question for the principal with the name of the fact it seeks.
 */
export type Speech = z.input<typeof speech>;

/** A new brief. Omitted fields keep their current values, so `{}` confirms the brief unchanged. */
const draft = z.strictObject({
  text: text(BOUNDS.brief).optional(),
  facts: facts.optional(),
  needs: needs.optional(),
  limits: limits.optional(),
  may: may.optional(),
});
export type BriefDraft = z.output<typeof draft>;

export const dealUpdate = z.strictObject({
  deal: id,
  brief: draft.optional(),
  decision: directive.optional(),
});
export type DealUpdate = z.output<typeof dealUpdate>;

export const queries = list(words(BOUNDS.intent), BOUNDS.queries);

export const review = z.strictObject({
  standing: draft.optional(),
  open: list(z.strictObject({ candidate: id, brief: draft.optional() }), BOUNDS.candidates).default(
    [],
  ),
  deals: z.array(dealUpdate).default([]),
  ask: list(
    z.strictObject({
      text: words(BOUNDS.message),
      fact: factName.optional(),
      deal: id.optional(),
      yesOrNo: z.boolean().optional(),
    }),
    BOUNDS.candidates,
  ).default([]),
  retire: z.array(id).default([]),
  say: list(
    z.union(
      [words(BOUNDS.message), z.strictObject({ text: words(BOUNDS.message), deal: id.optional() })],
      expected(`text of 1 to ${BOUNDS.message} characters, or { text, deal }`),
    ),
    BOUNDS.candidates,
  ).default([]),
});
/** Something to tell the principal, which may name the deal that it is about. */
export type Note = string | { text: string; deal?: string };
/** `Review<Note>` may name deals in `say`. Plain text is the default, which older programs expect. */
export type Review<Said extends Note = string> = Omit<z.input<typeof review>, "say"> & {
  say?: Said[];
};

/** Validates `input`, or throws a `DealError` that gives the path of each problem. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  subject: string,
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, 20).flatMap((issue): DealError["issues"] => {
    const path = issue.path.map((key) =>
      typeof key === "number" ? key : String(key).slice(0, 100),
    );
    if (issue.code === "too_big" || (issue.code === "custom" && issue.params?.isTooBig))
      return [{ path, message: issue.message, code: "too-big" }];
    if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
    return issue.keys.slice(0, 20).map((key) => ({
      path: [...path, key.slice(0, 100)],
      message: "is not a known key",
      code: "unknown-key",
    }));
  });
  const sentences = issues.map(({ path, message }) => `${path.join(".") || subject} ${message}.`);
  throw new DealError("invalid", sentences.join(" "), issues);
}
