// One run as the views show it: its status, with the plan's shape and what is under way.

import path from "node:path";
import { type ProofTally, tallyProof } from "../rules/proof-summary.ts";
import type { RunState } from "../rules/state.ts";
import type { RunStatus, StepStatus } from "../rules/status.ts";
import type { StepState } from "../rules/step-state.ts";
import type { Grade } from "../rules/verification.ts";
import { runVersion, stepVersions } from "../rules/version.ts";
import { oneLine } from "../text/clip.ts";
import { type Needs, needsOf } from "./needs.ts";
import { type AttemptSpan, type SpendPoint, spendOverTime, timelineOf } from "./timeline.ts";

const LONG_TITLE = 400;

export interface RunSummary extends Omit<RunStatus, "steps"> {
  /** The name of its repository's folder. In a list, with enough of its path to be unique. */
  project: string;
  /** To send with an act on the whole run. */
  version: string;
  startedAt: number;
  updatedAt: number;
  /** How long the run had been up by `updatedAt`. The time between its starts is left out. */
  upMs: number;
  total: number;
  states: Partial<Record<StepState, number>>;
  grades: Partial<Record<Grade, number>>;
  proofs: ProofTally;
  /** Steps that wait for a person, or whose test edits do. */
  waiting: number;
}

export interface RunDetail extends RunSummary {
  root: string;
  /** The command that resumes the run, to be typed in `root`. */
  command: string | null;
  needs: Needs;
  /** What a person has told all steps, oldest first. */
  corrections: string[];
  jobs: number;
  /** The checks that every landing must pass. */
  checks: string[];
  finalChecks: string[];
  groups: { title: string; parent: number | null }[];
  /**
   * Lists of step ids. A step waits for every step in its `barrier` list and in its `after`. Steps
   * share these lists, which keeps the JSON of a wide plan small.
   */
  barriers: string[][];
  steps: (StepStatus & {
    group: number;
    barrier: number | null;
    after: string[];
    /** To send with an act on the step. */
    version: string;
    /** More of the step's text, if its title had to be cut. */
    longTitle?: string;
  })[];
  timeline: AttemptSpan[];
  /** Attempts whose agent is at work. */
  workers: AttemptSpan[];
  /** Attempts whose candidate waits to be verified, oldest first. */
  queue: AttemptSpan[];
  spend: SpendPoint[];
}

export function runSummary(state: RunState, { steps, ...status }: RunStatus): RunSummary {
  return {
    ...status,
    project: path.basename(state.root),
    version: runVersion(state),
    startedAt: state.attempts[0]?.startedAt ?? state.updatedAt,
    updatedAt: state.updatedAt,
    upMs: state.spend.ms,
    total: steps.length,
    states: tally(steps.map((step) => step.state)),
    grades: tally(steps.flatMap((step) => step.grade ?? [])),
    proofs: tallyProof(steps),
    waiting: steps.filter(
      (step) => step.state === "input-required" || step.review.length > 0 || step.awaitsProofReview,
    ).length,
  };
}

export function runDetail(state: RunState, status: RunStatus, project: string): RunDetail {
  const { plan, options, root } = state;
  const timeline = timelineOf(state, status.state === "running");
  const open = timeline.filter(({ endedAt }) => endedAt === null);
  const versionOf = stepVersions(state);
  return {
    ...runSummary(state, status),
    project,
    root,
    needs: needsOf(state, status, project),
    corrections: state.corrections,
    command: options?.command ?? null,
    jobs: options?.jobs ?? 0,
    checks: options?.checks ?? [],
    finalChecks: options?.finalChecks ?? [],
    groups: plan.groups.map(({ title, parent }) => ({ title, parent })),
    barriers: plan.barriers,
    steps: status.steps.map((step, index) => {
      const { group = 0, barrier = null, after = [], text = "" } = plan.steps[index] ?? {};
      const long = step.title.endsWith("…") && { longTitle: oneLine(text, LONG_TITLE) };
      return { ...step, group, barrier, after, version: versionOf(step.id), ...long };
    }),
    timeline,
    workers: open.filter(({ returnedAt }) => returnedAt === null),
    queue: open
      .filter(({ returnedAt }) => returnedAt !== null)
      .sort((a, b) => Number(a.returnedAt) - Number(b.returnedAt)),
    spend: spendOverTime(state),
  };
}

function tally<Name extends string>(names: Name[]): Partial<Record<Name, number>> {
  const counts: Partial<Record<Name, number>> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
