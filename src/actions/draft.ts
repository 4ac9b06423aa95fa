// `proctor draft`: has an agent write a plan in a scratch worktree, retrying until the plan is
// valid.

import { accessSync, constants, existsSync, lstatSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { AgentEvent } from "../agents/agent.ts";
import { DRAFT_FILE, type DraftRequest, draftPrompt } from "../agents/draft-prompt.ts";
import { invoke } from "../agents/invoke.ts";
import { MAX_TEXT } from "../config/schema.ts";
import { type Flags, loadSettings, withoutFleet } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { codeOf, UserError } from "../errors.ts";
import { resolveCommit } from "../git/repository.ts";
import { isFolder } from "../plan/folder.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Check, Plan, Step } from "../plan/plan.ts";
import { describeCheck, isToRun } from "../plan/plan.ts";
import { parsePlan, readPlanFile } from "../plan/read.ts";
import { addUsage, type Usage } from "../rules/claims.ts";
import { classify } from "../rules/classify.ts";
import { count, oneLine } from "../text/clip.ts";
import { readTextFile } from "../text/read.ts";
import { defaultChecks } from "../verify/default-checks.ts";
import { WorkspaceCache } from "../workspace/cache.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Worktree } from "../worktree/worktree.ts";

interface DraftOptions {
  goal: string;
  /** An existing plan, or notes, to start from. */
  from?: string;
  output?: string;
  flags: Flags;
  signal: AbortSignal;
  /** `errors` says why the previous attempt was refused. It is null for the first. */
  onAttempt(attempt: number, agent: string, errors: string | null): void;
  onEvent(event: AgentEvent): void;
  onTryingChecks(): void;
}

/** A plan that is not valid is saved too, so that a person can mend it. */
type DraftResult =
  | { plan: Plan; file: string; usage: Usage; warnings: string[] }
  | { fault: string; file: string | null };

export async function draft(context: CommandContext, options: DraftOptions): Promise<DraftResult> {
  const { goal, from, output, flags, signal } = options;
  if (!goal && from === undefined)
    throw new UserError(
      'Say what the plan is for, as in `proctor draft "Add CSV export"`, or give a plan with --from FILE.',
    );
  if (goal.length > MAX_TEXT)
    throw new UserError(
      `The goal is over the limit of ${count(MAX_TEXT, "character")}; put it in a file, and give that with --from.`,
    );
  const source = from === undefined ? null : readStartingPlanOrNotes(from);
  const wanted =
    output ??
    (from === undefined
      ? "plan.md"
      : path.join(path.dirname(from), `${path.parse(from).name}.proctor.md`));
  if (output !== undefined && existsSync(output))
    throw new UserError(`${output} already exists; choose another name, or remove it.`);
  requireFolder(path.dirname(wanted));

  const { repository } = context;
  const settings = withoutFleet(loadSettings(repository.root, flags));
  const runAgents = new RunAgents(settings, process.env);
  const commit = await resolveCommit(repository, "HEAD");
  if (!commit)
    throw new UserError(
      "This repository has no commit to study; make one with `git commit` first.",
    );
  const planChecks =
    settings.check ?? (await defaultChecks(repository.objects, commit, process.env));
  const workspaces = new WorkspaceCache({ ...context, settings, env: process.env });

  try {
    const workspace = workspaces.forSetup(settings.setup);
    await workspace.trySetup(commit, signal);
    const job = {
      ...options,
      assignment: { goal, source, planChecks },
      runAgents,
      workspace,
      commit,
      attempts: settings.attempts,
    };
    const written = await workspace.agentPool.use(job, (worktree) => draftIn(worktree, job));
    if ("fault" in written)
      return {
        fault: written.fault,
        file: written.text === null ? null : saveAsNew(wanted, written.text),
      };

    const { plan, usage } = written;
    const file = saveAsNew(wanted, written.text);
    options.onTryingChecks();
    const warnings = (await alreadyPassing(workspace, plan, commit, signal)).map(
      ({ step, check }) =>
        `${file}:${step.line}: \`${oneLine(describeCheck(check))}\` passes already, so it cannot show that this step was done.`,
    );
    return { plan, file, usage, warnings: [...warnings, ...stepCountWarning(source, plan)] };
  } finally {
    await workspaces.close();
  }
}

interface DraftJob extends DraftOptions {
  assignment: DraftRequest;
  runAgents: RunAgents;
  workspace: Workspace;
  commit: string;
  attempts: number;
}

/** `text` is the last version of the plan that the agent wrote, valid or not. */
type WrittenDraft = { usage: Usage } & (
  | { plan: Plan; text: string }
  | { fault: string; text: string | null }
);

async function draftIn({ paths, folder }: Worktree, request: DraftJob): Promise<WrittenDraft> {
  const { assignment, runAgents, workspace, signal } = request;
  const agent = runAgents.named(runAgents.main);
  const file = path.join(paths.path, DRAFT_FILE);
  let usage: Usage = { tokens: null, costUsd: null };
  let text: string | null = null;
  let errors: string | null = null;

  for (let attempt = 1; attempt <= request.attempts; attempt++) {
    request.onAttempt(attempt, runAgents.main, errors);
    const outcome = await invoke(workspace, agent, {
      prompt: draftPrompt(assignment, errors, agent.howToReport),
      cwd: paths.path,
      env: { PROCTOR_STEP: "draft", PROCTOR_ATTEMPT: String(attempt), PROCTOR_DRAFT: file },
      limits: runAgents.limitsFor(agent),
      signal,
      emit: request.onEvent,
      folder,
      worktrees: [paths],
      readOnlyExcept: [file],
    });
    signal.throwIfAborted();
    usage = addUsage(usage, outcome.usage);

    try {
      if (!lstatSync(file, { throwIfNoEntry: false })?.isFile())
        throw new UserError(`${DRAFT_FILE} was not written.`);
      text = readTextFile(file, LIMITS.bytes, DRAFT_FILE);
      const plan = validate(text, runAgents);
      if (!outcome.failure) return { text, plan, usage };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors = error.message;
    }
    const disposition = classify(outcome.failure, outcome.report, true);
    if (disposition.next === "unavailable")
      return { text, usage, fault: disposition.failure.message };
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

function validate(text: string, runAgents: RunAgents): Plan {
  const plan = parsePlan(text, { shownAs: DRAFT_FILE, strict: true });
  if (plan.dialect !== "native")
    throw new UserError(
      `${DRAFT_FILE} reads as a ${plan.dialect} plan; use plain headings and list items.`,
    );
  runAgents.validate(plan, DRAFT_FILE);
  return plan;
}

/** Checks that pass before any work is done, and so would prove nothing about their step. */
async function alreadyPassing(
  { checks }: Workspace,
  plan: Plan,
  commit: string,
  signal: AbortSignal,
): Promise<{ step: Step; check: Check }[]> {
  const asked = plan.steps
    .filter(isToRun)
    .filter((step) => !step.needsNoProof)
    .flatMap((step) => step.checks.map((check) => ({ step, check })));
  const results = await Promise.all(
    asked.map(({ check }) => checks.expectFailure(commit, check, signal)),
  );
  return asked.filter((_, index) => results[index]?.passed);
}

/** Reads the `--from` file. If it is not a valid plan, it is still given to the agent as notes. */
function readStartingPlanOrNotes(name: string): DraftRequest["source"] {
  if (isFolder(name)) {
    const { steps } = readPlanFile(name);
    return {
      name,
      text: steps
        .filter(isToRun)
        .map(({ text }) => text)
        .join("\n\n"),
      steps,
    };
  }
  const text = readTextFile(name, LIMITS.bytes);
  try {
    // Steps that were only guessed would mislead the agent, which can read the text for itself.
    const { steps, otherReadings } = parsePlan(text, { shownAs: name });
    return { name, text, steps: otherReadings ? [] : steps };
  } catch (error) {
    if (error instanceof UserError) return { name, text, steps: [] };
    throw error;
  }
}

function stepCountWarning(source: DraftRequest["source"], { steps }: Plan): string[] {
  if (!source || source.steps.length === 0) return [];
  const open = (list: Plan["steps"]) => list.filter(isToRun).length;
  if (open(source.steps) === open(steps)) return [];
  return [
    `${source.name} has ${count(open(source.steps), "step")} to do, and the draft has ${open(steps)}; see that none was lost.`,
  ];
}

function requireFolder(folder: string): void {
  try {
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    throw new UserError(
      `The plan cannot be written in ${folder}; choose another place with --output.`,
      { cause },
    );
  }
}

/** Saves the draft without overwriting anything: if `plan.md` exists, it writes `plan-2.md`. */
function saveAsNew(wanted: string, text: string): string {
  const { dir, name, ext } = path.parse(wanted);
  for (let copy = 1; ; copy++) {
    const file = copy === 1 ? wanted : path.join(dir, `${name}-${copy}${ext}`);
    try {
      writeFileSync(file, text, { flag: "wx" });
      return file;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
