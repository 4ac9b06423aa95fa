// One step as the views show it. Logs and diffs can be large, so they are read separately as
// excerpts.

import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { dependenciesOf, describeCheck, type Step } from "../plan/plan.ts";
import type { Report } from "../rules/claims.ts";
import {
  type Attempt,
  type AttemptEnd,
  type Note,
  type RunState,
  recordOf,
} from "../rules/state.ts";
import { type RunStatus, type StepStatus, totalSpent } from "../rules/status.ts";
import { offeredActs, type StepAct } from "../rules/steering/decisions.ts";
import { isSettled } from "../rules/step-state.ts";
import type { CheckResult } from "../rules/verification.ts";
import { runVersion, stepVersions } from "../rules/version.ts";
import { receiptOf } from "../verify/notes.ts";
import { endOf, resultsOf } from "./attempt.ts";
import { type Needs, needsOf } from "./needs.ts";

export interface StepDetail extends StepStatus {
  text: string;
  /** The step's own checks, without the plan-wide ones. */
  checks: string[];
  /** The answers and corrections that people have given for this step. */
  notes: Note[];
  /** What its agents want later steps to know. Proctor has not verified it. */
  agentNotes: string[];
  /** The detail of the step's failure, such as a check's output. */
  output: string | null;
  tries: AttemptDetail[];
  receipts: ReturnType<typeof receiptOf>[];
}

/** A step with what a screen of its own needs to know of its run. */
export interface StepInRun extends StepDetail {
  project: string;
  plan: string;
  replaced: boolean;
  /** To send with an act on this step. */
  version: string;
  runVersion: string;
  acts: StepAct[];
  /** What this step needs, and the run as a whole. */
  needs: Needs;
  /** The unfinished steps that this one comes directly after. */
  waitsFor: string[];
  /** What a person has told all steps. */
  corrections: string[];
}

export interface AttemptDetail
  extends Pick<Attempt, "number" | "agent" | "startedAt" | "returnedAt" | "endedAt"> {
  outcome: AttemptEnd["as"] | null;
  reason: string | null;
  /** The detail behind `reason`, such as the output of the check that failed. */
  detail: string | null;
  costUsd: number | null;
  tokens: number | null;
  models: string[];
  /** What the agent reported about its own work. Proctor has not verified it. */
  claimed: Report;
  measured: CheckResult[];
}

export interface Excerpt {
  text: string;
  /** How much was left out: before the text for a log, and after it for a diff. */
  omittedBytes: number;
}

export function stepDetail(state: RunState, step: Step, status: StepStatus): StepDetail {
  const { attempts, notes, refusal } = recordOf(state, step.id);
  return {
    ...status,
    text: step.text,
    checks: step.checks.map(describeCheck),
    notes,
    agentNotes: state.agentNotes.filter((one) => one.step === step.id).map(({ text }) => text),
    output: (status.state === "failed" && refusal?.detail) || null,
    tries: attempts.map(attemptDetail),
    receipts: state.landings
      .filter((one) => one.step === step.id)
      .map((landing) => receiptOf(state, landing)),
  };
}

export function stepInRun(
  state: RunState,
  step: Step,
  status: RunStatus,
  project: string,
): StepInRun {
  const own = status.steps.find(({ id }) => id === step.id) as StepStatus;
  const { waiting, stuck } = needsOf(state, status, project);
  const isOwn = (item: { step: string | null }) => item.step === null || item.step === step.id;
  const before = new Set(own.state === "pending" ? dependenciesOf(state.plan, step) : []);
  return {
    ...stepDetail(state, step, own),
    project,
    plan: status.plan,
    replaced: status.replaced,
    version: stepVersions(state)(step.id),
    runVersion: runVersion(state),
    acts: status.replaced ? [] : offeredActs(state, step, own.state),
    needs: { waiting: waiting.filter(isOwn), stuck: stuck.filter(isOwn), redoing: [] },
    waitsFor: state.plan.steps
      .filter((one) => before.has(one.id) && !isSettled(state, one))
      .map(({ id }) => id),
    corrections: state.corrections,
  };
}

function attemptDetail(attempt: Attempt): AttemptDetail {
  const { number, agent, startedAt, returnedAt, end } = attempt;
  const refusal = end && "refusal" in end ? end.refusal : null;
  return {
    number,
    agent,
    startedAt,
    returnedAt,
    endedAt: endOf(attempt),
    outcome: end?.as ?? null,
    reason:
      refusal?.reason ??
      (end?.as === "dropped" ? end.why : end?.as === "asked" ? end.question.text : null),
    detail: refusal?.detail || null,
    costUsd: totalSpent([attempt], "costUsd"),
    tokens: totalSpent([attempt], "tokens"),
    models: attempt.models?.answered ?? [],
    claimed: attempt.report,
    measured: resultsOf(attempt),
  };
}

/** The end of a file that may still be growing, from the start of a line where there is one. */
export function tailOf(file: string, maxBytes: number): Excerpt {
  if (!existsSync(file)) return { text: "", omittedBytes: 0 };
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const start = Math.max(0, size - maxBytes);
    const buffer = Buffer.alloc(size - start);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, start));
    const partLine = start > 0 ? bytes.subarray(0, -1).indexOf("\n") + 1 : 0;
    return { text: bytes.toString("utf8", partLine), omittedBytes: start + partLine };
  } finally {
    closeSync(descriptor);
  }
}

export function headOf(text: string, maxLength: number): Excerpt {
  return { text: text.slice(0, maxLength), omittedBytes: Buffer.byteLength(text.slice(maxLength)) };
}
