// What passes between a supervisor and its workers. Temporal carries only pointers; the rest travels as git commits.
import * as z from "zod";
import { clip } from "../text/clip.ts";
import { MAX_IGNORED_FILES, MAX_IGNORED_TEXT } from "../worktree/ignored.ts";
import { ANY_AGENT } from "./agent.ts";

export const ORDER_FILE = "order.json";
export const RESULT_FILE = "result.json";
export const OUTPUT_FILE = "output.log";
export const MAX_FILE_BYTES = 64 * 2 ** 20;
/** How much of an agent's latest output each heartbeat holds. */
export const WINDOW_BYTES = 8 * 1024;
export const MAX_NAME = 100;

export const attemptQueue = (prefix: string, agent: string) =>
  agent === ANY_AGENT ? prefix : `${prefix}.agent.${agent}`;
export const verifierQueue = (prefix: string) => `${prefix}.verifier`;

export const refsOfRun = (run: string) => `refs/proctor/fleet/${run}`;
export const orderRef = (run: string, job: string) => `${refsOfRun(run)}/${job}/order`;
/** Each worker that is given a job has a ref of its own, so one that was replaced cannot overwrite its successor's. */
export const resultRef = (run: string, job: string, round: number) =>
  `${refsOfRun(run)}/${job}/result-${round}`;

const commit = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const refName = z.string().regex(/^[\w-]{1,100}$/);
const words = (limit: number) => z.string().transform((text) => clip(text, limit));
const amount = (max: number) => z.number().min(0).max(max).nullable();
const usage = z.object({ tokens: amount(1e12), costUsd: amount(1e6) });

/** The activity's input. */
export const ticket = z.object({
  version: z.literal(1),
  remote: z.string(),
  run: refName,
  job: refName,
  commit,
});
export type Ticket = z.output<typeof ticket>;

/** The activity's result. */
export const stub = z.object({ round: z.int().min(1), commit });
export type Stub = z.output<typeof stub>;

const workplace = z.object({
  setup: z.string().optional(),
  setupInputs: z.array(z.string()),
  setupTimeout: z.number(),
  checkTimeout: z.number(),
});
export type Workplace = z.output<typeof workplace>;

/** In a commit whose parent is the one to work on. */
export const order = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("attempt"),
    workplace,
    step: z.string(),
    attempt: z.int(),
    base: commit,
    prompt: z.string(),
    readOnly: z.boolean(),
    stallMs: z.number().optional(),
    timeoutMs: z.number(),
    /** Seals the progress that heartbeats carry. */
    key: z.string(),
  }),
  z.object({ kind: z.literal("check"), workplace, base: commit, command: z.string() }),
]);
export type Order = z.output<typeof order>;

export const progress = z.object({
  round: z.int(),
  activity: words(300),
  usage,
  /** How much the agent has printed, and the end of that, in base64. */
  outputBytes: z.int().min(0),
  window: z.string().max(2 * WINDOW_BYTES),
});
export type Progress = z.output<typeof progress>;

/** In a commit whose parent holds the work. */
export const attemptResult = z.object({
  machine: words(MAX_NAME),
  failure: z
    .object({
      kind: z.enum([
        "crashed",
        "stalled",
        "timed-out",
        "usage-limit",
        "overloaded",
        "bad-key",
        "unusable",
      ]),
      message: words(4000),
      resetsAt: z.number().min(0).max(8e15).optional(),
    })
    .nullable(),
  report: z.unknown(),
  usage,
  outputBytes: z.int().min(0),
  warnings: z.array(words(1000)).max(20),
  ignored: z
    .array(
      z.object({
        path: words(1000),
        rule: words(1000),
        importedBy: words(1000).optional(),
        text: words(MAX_IGNORED_TEXT).optional(),
      }),
    )
    .max(MAX_IGNORED_FILES)
    .optional(),
});

export const checkResult = z.object({
  machine: words(MAX_NAME),
  fault: words(1000).nullable(),
  exitCode: z.int().nullable(),
  timedOut: z.boolean(),
  durationMs: z.number().min(0),
  output: words(20_000),
  tests: z.array(z.tuple([z.string(), z.enum(["passed", "failed", "skipped"])])).nullable(),
  testFiles: z.array(z.tuple([z.string(), z.string()])).default([]),
  stoppedEarly: z.boolean().default(false),
});
