// A whole run, for readers who do not have the store.

import type { Repository } from "../git/repository.ts";
import type { Step } from "../plan/plan.ts";
import { NO_FILE } from "../rules/review.ts";
import type { RunState, Spend } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import type { Resolution } from "../rules/verification.ts";
import { Secrets } from "../text/secrets.ts";
import { type Account, accountOf } from "./account.ts";
import type { Waiting } from "./inbox.ts";
import { needsOf } from "./needs.ts";
import { type RunSummary, runSummary } from "./run.ts";
import { type StepDetail, stepDetail } from "./step.ts";

export interface RunReport extends RunSummary {
  /** The plan's top heading, if one heading covers all of its steps. */
  title: string | null;
  account: Account;
  /** The checks that every landing must pass. */
  checks: string[];
  finalChecks: string[];
  /** Plan-wide checks that failed on the latest landing, through no fault of its step. */
  red: string[];
  steps: ReportedStep[];
  needs: Need[];
  /** The run cannot go on, for a `reason` that none of `needs` gives. */
  isStuck: boolean;
  /** ` --run PLAN` where the repository has other runs, else nothing. */
  runFlag: string;
  /** Changes to passing tests that `--test-edits allow` let through. */
  allowedEdits: { step: string; path: string }[];
  /** The files that proctor merged without an agent, each with the steps that needed that. */
  resolved: (Resolution & { steps: string[] })[];
  agents: ({ name: string } & Spend)[];
}

export interface ReportedStep extends StepDetail {
  /** The plan's heading that this step is under. */
  group: string;
  /** The total time of the step's attempts, each from its start to its outcome. */
  durationMs: number;
}

/** A failure, question or approval that needs a person before the run can go on. */
export interface Need {
  kind: Waiting["kind"] | "failure";
  step: string;
  title: string;
  text: string;
  files: string[];
  output: string | null;
}

/** Builds a run's report, with the values of the secrets in `env` masked. */
export function runReport(
  repository: Repository,
  state: RunState,
  status: RunStatus,
  runFlag: string,
  env: NodeJS.ProcessEnv,
): RunReport {
  const { plan, options } = state;
  const steps = status.steps.map((stepStatus, index): ReportedStep => {
    const step = plan.steps[index] as Step;
    const detail = stepDetail(state, step, stepStatus);
    return {
      ...detail,
      group: plan.groups[step.group]?.title ?? "",
      durationMs: detail.tries.reduce(
        (sum, { startedAt, returnedAt, endedAt }) =>
          sum + (endedAt ?? returnedAt ?? startedAt) - startedAt,
        0,
      ),
    };
  });
  const { waiting, stuck } = needsOf(state, status);
  const failures = steps
    .filter((step) => step.state === "failed")
    .map(
      ({ id, title, reason, output }): Need => ({
        kind: "failure",
        step: id,
        title,
        text: reason ?? "",
        files: [],
        output,
      }),
    );
  const waits = waiting.map((one): Need => {
    const { kind, step, title, text } = one;
    return {
      kind,
      step,
      title,
      text,
      files: one.kind === "test-edit" ? one.files.filter((path) => path !== NO_FILE) : [],
      output: null,
    };
  });
  const outermost = state.filePlan.groups.filter(
    ({ parent, title }) => title && !(parent !== null && plan.groups[parent]?.title),
  );
  const report: RunReport = {
    ...runSummary(state, status),
    title: (outermost.length === 1 && outermost[0]?.title) || null,
    account: accountOf(repository, state, status),
    checks: options?.checks ?? [],
    finalChecks: options?.finalChecks ?? [],
    red: status.state === "completed" ? [] : (state.landings.at(-1)?.red ?? []),
    steps,
    needs: [...failures, ...waits],
    isStuck: stuck.some(({ kind }) => kind !== "failure"),
    runFlag,
    allowedEdits: state.edits
      .filter((edit) => edit.status === "listed")
      .map(({ landing, path }) => ({ step: landing.step, path })),
    resolved: resolvedFiles(state),
    agents: [...state.spendByAgent].map(([name, spend]) => ({ name, ...spend })),
  };
  return new Secrets(env).mask(report);
}

function resolvedFiles({ landings }: RunState): RunReport["resolved"] {
  const files = new Map<string, RunReport["resolved"][number]>();
  for (const { step, resolved = [] } of landings) {
    for (const resolution of resolved) {
      const file = files.get(resolution.path) ?? { ...resolution, steps: [] };
      files.set(resolution.path, file);
      file.steps.push(step);
    }
  }
  return [...files.values()];
}
