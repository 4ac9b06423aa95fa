// What the MCP tools do, in the one repository that the server was started for.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startInBackground } from "../../actions/run/background.ts";
import { steer } from "../../actions/steer.ts";
import { startedByARun } from "../../context/caller.ts";
import { type CommandContext, planPathOf } from "../../context/command-context.ts";
import { adoptMovedRuns } from "../../context/moved-repository.ts";
import { intendedRun, latestRun, stepNamed } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { withRepository } from "../../git/repository.ts";
import type { DialectName } from "../../plan/dialects/names.ts";
import { describeCheck } from "../../plan/plan.ts";
import { parsePlan, readPlanFile } from "../../plan/read.ts";
import { attemptJson, attemptsOf, filesOf } from "../../queries/attempt.ts";
import { statusOf } from "../../queries/status.ts";
import { whatWaits } from "../../rules/conclusion.ts";
import type { RunStatus } from "../../rules/status.ts";
import * as decisions from "../../rules/steering/decisions.ts";
import type { Store } from "../../store/store.ts";
import { clip } from "../../text/clip.ts";

/** A reply goes into a model's context, so it is kept well under what clients accept. */
const STEPS_LISTED = 200;
const EXCERPT = 8000;

const LOOK_EVERY_MS = 250;

interface OnRun {
  plan?: string;
}

export class McpService {
  readonly #store: Store;
  readonly #folder: string;
  readonly #runFlags: string[];

  /** `runFlags` are the owner's, for every run that is started here. */
  constructor(store: Store, folder: string, runFlags: string[]) {
    this.#store = store;
    this.#folder = folder;
    this.#runFlags = runFlags;
  }

  async validate({ plan: file, text, dialect }: OnRun & { text?: string; dialect?: DialectName }) {
    if ((file === undefined) === (text === undefined))
      throw new UserError("Give either plan or text.");
    const plan =
      text === undefined
        ? await this.#inScope(file, (scope) =>
            readPlanFile(fileIn(scope), { shownAs: file, dialect }),
          )
        : parsePlan(text, { dialect });
    const steps = plan.steps.slice(0, STEPS_LISTED).map(({ id, title, line, done, checks }) => ({
      id,
      title,
      line,
      done,
      checks: checks.map(describeCheck),
    }));
    return {
      dialect: plan.dialect,
      stepCount: plan.steps.length,
      steps,
      checks: plan.checks,
      warnings: plan.warnings,
    };
  }

  start({ plan, dialect }: { plan: string; dialect?: DialectName }) {
    if (startedByARun(this.#store.home))
      throw new UserError("One of proctor's agents cannot start a run.");
    return this.#inScope(plan, async (scope) => {
      // A push is for a person to ask for.
      const args = [
        "--no-pr",
        ...this.#runFlags,
        ...(dialect ? ["--dialect", dialect] : []),
        fileIn(scope),
      ];
      return brief(
        (await startInBackground(this.#store, scope.repository.root, args)).journal.status(),
      );
    });
  }

  list() {
    return this.#inScope(undefined, ({ store, repository }) => ({
      runs: store.runsOf(repository.gitDir).map((run) => {
        const { steps, ...status } = statusOf({ store, repository }, store.journal(run));
        return { ...status, stepCount: steps.length };
      }),
    }));
  }

  status({ plan, waitSeconds = 0 }: OnRun & { waitSeconds?: number }, signal: AbortSignal) {
    return this.#inScope(plan, async (scope) => {
      const journal = latestRun(scope);
      const deadline = Date.now() + waitSeconds * 1000;
      for (;;) {
        journal.refresh();
        const status = statusOf(scope, journal);
        const needsSomeone = whatWaits(journal.state) !== null;
        if (status.state !== "running" || needsSomeone || Date.now() >= deadline || signal.aborted)
          return brief(status);
        await sleep(LOOK_EVERY_MS);
      }
    });
  }

  log({ plan, step, attempt: number }: OnRun & { step: string; attempt?: number }) {
    return this.#inScope(plan, async (scope) => {
      const journal = latestRun(scope);
      const attempt = attemptsOf(journal, step, number).at(-1);
      if (!attempt) throw new UserError(`No agent has been started on ${step}.`);
      const files = await filesOf(scope, journal, attempt);
      for (const key of ["prompt", "output", "review", "diff"] as const)
        files[key] = clip(files[key], EXCERPT);
      return { step, ...attemptJson(attempt, { ...files, evidence: files.evidence.slice(-3) }) };
    });
  }

  answer({
    plan,
    step,
    text,
    question,
  }: OnRun & { step: string; text: string; question?: string }) {
    return this.#inScope(plan, async (scope) => {
      const journal = intendedRun(scope, (run) => run.step(step) !== undefined);
      const says = await steer(this.#store, journal, (state) =>
        decisions.answer(state, stepNamed(journal, step), text, question),
      );
      return {
        result: journal.isLive() ? says : `${says} The run is not up; start_run resumes it.`,
      };
    });
  }

  cancel({ plan, step }: OnRun & { step?: string }) {
    return this.#inScope(plan, async (scope) => {
      const journal = intendedRun(scope, (run) =>
        step === undefined ? run.isLive() : run.step(step) !== undefined,
      );
      const result = await steer(this.#store, journal, (state) =>
        step === undefined
          ? decisions.cancelAll(state)
          : decisions.cancel(state, stepNamed(journal, step)),
      );
      return { result };
    });
  }

  /** The repository is opened for each call, so that a server started in the wrong folder can still say so. */
  #inScope<T>(
    plan: string | undefined,
    body: (scope: CommandContext) => T | Promise<T>,
  ): Promise<T> {
    return withRepository(this.#folder, process.env, async (repository) => {
      await adoptMovedRuns(this.#store, repository);
      return body({
        store: this.#store,
        repository,
        plan: plan && path.resolve(repository.root, plan),
      });
    });
  }
}

/** Errors quote a plan's lines, so a caller may not name a file outside the repository. */
function fileIn({ repository, plan = "" }: CommandContext): string {
  if (path.isAbsolute(planPathOf(repository, plan)))
    throw new UserError(`The plan must be a file in ${repository.root}.`);
  return plan;
}

/** In a long plan, the steps that have something to say come first. */
function brief({ steps, ...status }: RunStatus) {
  const counts: Record<string, number> = {};
  for (const { state } of steps) counts[state] = (counts[state] ?? 0) + 1;
  const weight = ({ reason, review, state }: RunStatus["steps"][number]) =>
    reason || review.length > 0 ? 2 : Number(state === "working" || state === "submitted");
  const listed =
    steps.length > STEPS_LISTED
      ? steps.toSorted((a, b) => weight(b) - weight(a)).slice(0, STEPS_LISTED)
      : steps;
  return { ...status, counts, steps: listed };
}
