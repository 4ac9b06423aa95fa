// The messages between a supervisor and its workers. Temporal carries only commit ids; the jobs and
// their results travel as git commits.
import * as z from "zod";
import { MAX_MODEL_CHARS, MAX_MODELS } from "../rules/claims.ts";
import { clip } from "../text/clip.ts";
import { MAX_IGNORED_FILES, MAX_IGNORED_TEXT } from "../worktree/ignored.ts";
import { ANY_AGENT } from "./agent.ts";

export const JOB_SPEC_FILE = "order.json";
export const RESULT_FILE = "result.json";
export const OUTPUT_FILE = "output.log";
export const MAX_FILE_BYTES = 64 * 2 ** 20;
/** How much of an agent's latest output each heartbeat holds. */
export const WINDOW_BYTES = 8 * 1024;
export const MAX_NAME = 100;
/** Room for each test of the largest report, with its file. */
export const MAX_RESULT_VALUES = 2_000_000;
/** How long a worker keeps trying to hand in finished work. */
export const DELIVERY_MS = 24 * 3_600_000;

export const attemptQueue = (prefix: string, agent: string) =>
  agent === ANY_AGENT ? prefix : `${prefix}.agent.${agent}`;
export const verifierQueue = (prefix: string) => `${prefix}.verifier`;

export const refsOfRun = (run: string) => `refs/proctor/fleet/${run}`;
export const jobSpecRef = (run: string, job: string) => `${refsOfRun(run)}/${job}/order`;
export const resultRef = (run: string, job: string) => `${refsOfRun(run)}/${job}/result`;

const commit = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const refName = z.string().regex(/^[\w-]{1,100}$/);
const clippedText = (limit: number) => z.string().transform((text) => clip(text, limit));
const modelName = clippedText(MAX_MODEL_CHARS);
const amount = (max: number) => z.number().min(0).max(max).nullable();
const usage = z.object({ tokens: amount(1e12), costUsd: amount(1e6) });

/** The Temporal activity's input: where to fetch the commit that describes the job. */
export const jobPointer = z.object({
  version: z.literal(2),
  remote: z.string(),
  run: refName,
  job: refName,
  commit,
  /** How often the job has been sent, from 1. Workers gave it back each time before. */
  sends: z.int().min(1),
  /** The identities of workers that must not take it, since their agent cannot work. */
  avoid: z.array(z.string()),
  /** An agent has finished this job already. Only the worker that keeps its work may take it. */
  isFinished: z.boolean(),
});
export type JobPointer = z.output<typeof jobPointer>;

/** The Temporal activity's result: the commit that holds the job's result. */
export const resultPointer = z.object({ commit });
export type ResultPointer = z.output<typeof resultPointer>;

const workplace = z.object({
  setup: z.string().optional(),
  setupInputs: z.array(z.string()),
  setupTimeout: z.number(),
  checkTimeout: z.number(),
  env: z.record(z.string(), z.string()).default({}),
  services: z
    .record(
      z.string().regex(/^[\w-]+$/),
      z.object({
        start: z.string(),
        ready: z.string().optional(),
        stop: z.string().optional(),
        readyTimeout: z.number(),
      }),
    )
    .default({}),
});
export type WorkspaceSettings = z.output<typeof workplace>;

/** What a worker is asked to do. Stored in a commit whose parent is the commit to work on. */
export const jobSpec = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("attempt"),
    workplace,
    step: z.string(),
    attempt: z.int(),
    base: commit,
    prompt: z.string(),
    asked: z.array(z.string()).optional(),
    readOnly: z.boolean(),
    stallMs: z.number().optional(),
    timeoutMs: z.number(),
    /** The key that encrypts the progress sent in heartbeats. */
    key: z.string(),
  }),
  z.object({ kind: z.literal("check"), workplace, base: commit, command: z.string() }),
]);
export type JobSpec = z.output<typeof jobSpec>;

export const progress = z.object({
  machine: clippedText(MAX_NAME),
  /** The agent has ended, and a worker that is started again there would still have its work. */
  hasFinished: z.boolean().optional(),
  /** Why the agent's finished work cannot be handed in. */
  obstacle: clippedText(500).nullable(),
  activity: clippedText(300),
  usage,
  /** How many bytes the agent has printed. `window` holds the last of them, in base64. */
  outputBytes: z.int().min(0),
  window: z.string().max(2 * WINDOW_BYTES),
});
export type AttemptProgress = z.output<typeof progress>;

/** The result of an attempt. Stored in a commit whose parent holds the agent's files. */
export const attemptResult = z.object({
  machine: clippedText(MAX_NAME),
  /** The worker's process, as Temporal knows it. */
  identity: clippedText(2 * MAX_NAME),
  diskWasFull: z.literal(true).optional(),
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
      message: clippedText(4000),
      resetsAt: z.number().min(0).max(8e15).optional(),
      silent: z.literal(true).optional(),
      unanswered: z.literal(true).optional(),
    })
    .nullable(),
  report: z.unknown(),
  usage,
  models: z
    .object({ requested: modelName.optional(), answered: z.array(modelName).max(MAX_MODELS) })
    .optional(),
  outputBytes: z.int().min(0),
  warnings: z.array(clippedText(1000)).max(20),
  ignored: z
    .array(
      z.object({
        path: clippedText(1000),
        rule: clippedText(1000),
        cause: z.enum(["by-product", "unstorable", "size"]).optional(),
        importedBy: clippedText(1000).optional(),
        text: clippedText(MAX_IGNORED_TEXT).optional(),
      }),
    )
    .max(MAX_IGNORED_FILES)
    .optional(),
});

export const checkResult = z.object({
  machine: clippedText(MAX_NAME),
  fault: clippedText(1000).nullable(),
  exitCode: z.int().nullable(),
  timedOut: z.boolean(),
  durationMs: z.number().min(0),
  output: clippedText(20_000),
  tests: z.array(z.tuple([z.string(), z.enum(["passed", "failed", "skipped"])])).nullable(),
  testFiles: z.array(z.tuple([z.string(), z.string()])).default([]),
  stoppedEarly: z.boolean().default(false),
  portInUse: z.boolean().optional(),
});
