// What the MCP tools do, in the one repository that the server was started for.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LATEST, readLog } from "../../actions/log.ts";
import { startInBackground } from "../../actions/run/background.ts";
import { runToSteer, steer } from "../../actions/steer.ts";
import { startedByARun } from "../../context/caller.ts";
import { type CommandContext, planPathOf } from "../../context/command-context.ts";
import { adoptMovedRuns } from "../../context/moved-repository.ts";
import { latestRun } from "../../context/select-run.ts";
import { UserError } from "../../errors.ts";
import { withRepository } from "../../git/repository.ts";
import type { DialectName } from "../../plan/dialects/names.ts";
import { describeCheck, needsTests } from "../../plan/plan.ts";
import { parsePlan, readPlanFile } from "../../plan/read.ts";
import { attemptJson } from "../../queries/attempt.ts";
import { damagedStatus, statusOf } from "../../queries/status.ts";
import { whatWaits } from "../../rules/conclusion.ts";
import { landedText, tallyProof } from "../../rules/proof-summary.ts";
import type { RunStatus } from "../../rules/status.ts";
import type { Store } from "../../store/store.ts";
import { clip } from "../../text/clip.ts";

/** A reply goes into a model's context, so it is kept well under what clients accept. */
const STEPS_LISTED = 200;
const EXCERPT = 8000;

const POLL_MS = 250;

interface RunSelector {
  plan?: string;
}

export class McpService {
  readonly #store: Store;
  readonly #folder: string;
  readonly #runFlags: string[];

  /**
   * `runFlags` are the flags that the server was started with. Every run that it starts gets them.
   */
  constructor(store: Store, folder: string, runFlags: string[]) {
    this.#store = store;
    this.#folder = folder;
    this.#runFlags = runFlags;
  }

  async validate({
    plan: file,
    text,
    dialect,
  }: RunSelector & { text?: string; dialect?: DialectName }) {
    if ((file === undefined) === (text === undefined))
      throw new UserError("Give either plan or text.");
    const plan =
      text === undefined
        ? await this.#inRepository(file, (context) =>
            readPlanFile(fileIn(context), { shownAs: file, dialect }),
          )
        : parsePlan(text, { dialect });
    const steps = plan.steps.slice(0, STEPS_LISTED).map((step) => {
      const { id, title, line, done, checks } = step;
      return {
        id,
        title,
        line,
        done,
        calledOff: step.calledOff,
        checks: checks.map(describeCheck),
        needsTests: needsTests(step),
      };
    });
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
    return this.#inRepository(plan, async (context) => {
      // Never push, whatever proctor.toml says: only a person may ask for that.
      const args = [
        "--no-pr",
        ...this.#runFlags,
        ...(dialect ? ["--dialect", dialect] : []),
        fileIn(context),
      ];
      return abridged(
        (await startInBackground(this.#store, context.repository.root, args)).journal.status(),
      );
    });
  }

  list() {
    return this.#inRepository(undefined, ({ store, repository }) => ({
      runs: store.runsOf(repository.gitDir).map((run) => {
        const journal = store.journalOrDamage(run);
        const { steps, ...status } =
          journal instanceof Error
            ? damagedStatus(run, journal)
            : statusOf({ store, repository }, journal);
        const summary = landedText(tallyProof(steps), steps.length);
        return { ...status, summary, stepCount: steps.length };
      }),
    }));
  }

  status({ plan, waitSeconds = 0 }: RunSelector & { waitSeconds?: number }, signal: AbortSignal) {
    return this.#inRepository(plan, async (context) => {
      const journal = latestRun(context);
      const deadline = Date.now() + waitSeconds * 1000;
      for (;;) {
        journal.refresh();
        const status = statusOf(context, journal);
        const needsSomeone = whatWaits(journal.state) !== null;
        if (status.state !== "running" || needsSomeone || Date.now() >= deadline || signal.aborted)
          return abridged(status);
        await sleep(POLL_MS);
      }
    });
  }

  log({ plan, step, attempt: number }: RunSelector & { step: string; attempt?: number }) {
    return this.#inRepository(plan, async (context) => {
      const latest = (await readLog(context, step, number ?? LATEST)).at(-1);
      if (!latest) throw new UserError(`No agent has been started on ${step}.`);
      const { attempt, files } = latest;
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
  }: RunSelector & { step: string; text: string; question?: string }) {
    return this.#inRepository(plan, async (context) => {
      const steering = { act: "answer", step, text, question } as const;
      const journal = runToSteer(context, steering);
      const { says } = await steer(context, journal, steering);
      return {
        result: journal.isLive() ? says : `${says} The run is not up; start_run resumes it.`,
      };
    });
  }

  cancel({ plan, step }: RunSelector & { step?: string }) {
    return this.#inRepository(plan, async (context) => {
      const steering = { act: "cancel", step } as const;
      return { result: (await steer(context, runToSteer(context, steering), steering)).says };
    });
  }

  /**
   * The repository is opened for each call, so that a server started in the wrong folder can still
   * say so.
   */
  #inRepository<T>(
    plan: string | undefined,
    body: (context: CommandContext) => T | Promise<T>,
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

/**
 * The plan's path, which must be inside the repository: errors quote a plan's lines, and so could
 * reveal any file.
 */
function fileIn({ repository, plan = "" }: CommandContext): string {
  if (path.isAbsolute(planPathOf(repository, plan)))
    throw new UserError(`The plan must be a file in ${repository.root}.`);
  return plan;
}

/**
 * A run's status, cut to fit a model's context. In a long plan, steps with a reason, a doubt or a
 * waiting edit are kept first, then those under way.
 */
function abridged({ steps, ...status }: RunStatus) {
  const counts: Record<string, number> = {};
  for (const { state } of steps) counts[state] = (counts[state] ?? 0) + 1;
  const weight = ({
    reason,
    review,
    doubts,
    awaitsProofReview,
    broken,
    state,
  }: RunStatus["steps"][number]) =>
    reason || broken || awaitsProofReview || review.length > 0 || doubts.length > 0
      ? 2
      : Number(state === "working" || state === "submitted");
  const listed =
    steps.length > STEPS_LISTED
      ? steps.toSorted((a, b) => weight(b) - weight(a)).slice(0, STEPS_LISTED)
      : steps;
  return { ...status, summary: landedText(tallyProof(steps), steps.length), counts, steps: listed };
}
