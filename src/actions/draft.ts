// Has an agent write a plan, in a worktree that is thrown away, until the validator accepts it.
import { lstatSync } from "node:fs";
import path from "node:path";
import type { AgentEvent } from "../agents/agent.ts";
import { DRAFT_FILE, type DraftRequest, draftPrompt } from "../agents/draft-prompt.ts";
import { invoke } from "../agents/invoke.ts";
import { UserError } from "../errors.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Check, Plan, Step } from "../plan/plan.ts";
import { parsePlan } from "../plan/read.ts";
import { addUsage, type Usage } from "../rules/claims.ts";
import { classify } from "../rules/classify.ts";
import { count } from "../text/clip.ts";
import { readTextFile } from "../text/read.ts";
import type { RunAgents } from "../workspace/run-agents.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Worktree } from "../worktree/worktree.ts";

interface Request {
  commission: DraftRequest;
  roster: RunAgents;
  workshop: Workspace;
  commit: string;
  attempts: number;
  signal: AbortSignal;
  onAttempt(attempt: number, errors: string | null): void;
  onEvent(event: AgentEvent): void;
}

/** `text` is the last that the agent wrote, valid or not. */
export type Draft = { text: string | null; usage: Usage } & ({ plan: Plan } | { fault: string });

export function draftPlan(request: Request): Promise<Draft> {
  return request.workshop.agentPool.use(request, (worktree) => draftIn(worktree, request));
}

async function draftIn({ paths: site, folder }: Worktree, request: Request): Promise<Draft> {
  const { commission, roster, workshop, signal } = request;
  const agent = roster.named(roster.main);
  const file = path.join(site.path, DRAFT_FILE);
  let usage: Usage = { tokens: null, costUsd: null };
  let text: string | null = null;
  let errors: string | null = null;

  for (let attempt = 1; attempt <= request.attempts; attempt++) {
    request.onAttempt(attempt, errors);
    const outcome = await invoke(workshop, agent, {
      prompt: draftPrompt(commission, errors, agent.howToReport),
      cwd: site.path,
      env: { PROCTOR_STEP: "draft", PROCTOR_ATTEMPT: String(attempt), PROCTOR_DRAFT: file },
      limits: roster.limitsFor(agent),
      signal,
      emit: request.onEvent,
      folder,
      worktrees: [site],
      readOnlyExcept: [file],
    });
    signal.throwIfAborted();
    usage = addUsage(usage, outcome.usage);

    try {
      if (!lstatSync(file, { throwIfNoEntry: false })?.isFile())
        throw new UserError(`${DRAFT_FILE} was not written.`);
      text = readTextFile(file, LIMITS.bytes, DRAFT_FILE);
      const plan = validate(text, roster);
      if (!outcome.failure) return { text, plan, usage };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors = error.message;
    }
    const disposition = classify(outcome.failure, outcome.report, true);
    if (disposition.next === "excuse") return { text, usage, fault: disposition.failure.message };
    if (disposition.next === "ask")
      return {
        text,
        usage,
        fault: `The agent asks: ${disposition.question}\nPut the answer in the goal, and draft again.`,
      };
    if (disposition.next === "refuse") {
      if (disposition.refusal.kind === "blocked")
        return { text, usage, fault: disposition.refusal.reason };
      errors = disposition.refusal.reason;
    }
  }
  return {
    text,
    usage,
    fault: `The agent wrote no valid plan in ${count(request.attempts, "attempt")}.\n${errors}`,
  };
}

function validate(text: string, roster: RunAgents): Plan {
  const plan = parsePlan(text, { shownAs: DRAFT_FILE, strict: true });
  if (plan.dialect !== "native")
    throw new UserError(
      `${DRAFT_FILE} reads as a ${plan.dialect} plan; use plain headings and list items.`,
    );
  roster.validate(plan, DRAFT_FILE);
  return plan;
}

/** Checks that pass before any work is done, and so would prove nothing about their step. */
export async function alreadyPassing(
  { checks }: Workspace,
  plan: Plan,
  commit: string,
  signal: AbortSignal,
): Promise<{ step: Step; check: Check }[]> {
  const asked = plan.steps
    .filter(({ done }) => !done)
    .flatMap((step) => step.checks.map((check) => ({ step, check })));
  const results = await Promise.all(
    asked.map(({ check }) => checks.expectFailure(commit, check, signal)),
  );
  return asked.filter((_, index) => results[index]?.passed);
}
