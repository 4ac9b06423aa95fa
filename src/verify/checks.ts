import { GitError } from "../git/git.ts";
import type { Objects } from "../git/objects.ts";
import { type Check, describeCheck, isHidden } from "../plan/plan.ts";
import { keepHeapSmall } from "../process/v8.ts";
import { checkId } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import type { CheckResult } from "../rules/verification.ts";
import { clipOutput } from "../text/check-output.ts";
import { count, oneLine } from "../text/clip.ts";
import { Neighbours } from "../worktree/services/neighbours.ts";
import type { CheckRun, CheckRunner, Experiment } from "./check-runner.ts";
import { untilNoClash } from "./clashes.ts";
import { conceal } from "./conceal.ts";
import { Packed } from "./packed.ts";
import { Slots } from "./slots.ts";
import { TaskCache } from "./task-cache.ts";

/** How many bytes of compressed outcomes are cached. */
const MAX_CACHED_BYTES = 8 * 2 ** 20;
/** An outcome counts for at least this, which allows for the objects around its bytes. */
const LEAST_OUTCOME_BYTES = 4096;
/** And for at most this, so that the merge queue always finds the outcomes that it has prefetched. */
const MOST_OUTCOME_BYTES = MAX_CACHED_BYTES / 64;
const LARGE_REPORT_TESTS = 2000;
const MAX_FLAKY_OUTPUT = 4000;
/** How much of their output a refusal quotes for all failed checks after the first. */
const MAX_OTHER_OUTPUT = 8000;

export interface CheckOutcome extends CheckRun {
  check: Check;
  commit: string;
  passed: boolean;
  startedAt: number;
  /** The ids of the checks that were running at the same time. */
  concurrentChecks: Set<string>;
  flaky: boolean;
  /** What a flaky check printed when it failed. */
  failedOutput?: string;
}

/** A run of `low` priority waits until no other check runs, and gives way to any that comes. */
export type Priority = "normal" | "low";

/** Runs checks on commits, and caches the outcomes: one check on one commit runs only once. */
export class Checks {
  /** How many commands have run to their end so far, and how long they took in all. */
  readonly totals = { runs: 0, durationMs: 0 };
  readonly #runner: CheckRunner;
  readonly #objects: Objects;
  readonly #slots: Slots;
  readonly #neighbours: Neighbours;
  readonly #runs = new TaskCache<Packed<CheckOutcome & { round: number }>>(
    MAX_CACHED_BYTES,
    ({ size }) => Math.min(Math.max(size, LEAST_OUTCOME_BYTES), MOST_OUTCOME_BYTES),
  );
  /** Raised by `forgetFailures`. A failure cached in an earlier round is run again. */
  #round = 0;

  constructor(
    runner: CheckRunner,
    objects: Objects,
    atOnce: number,
    neighbours = new Neighbours(),
  ) {
    this.#runner = runner;
    this.#objects = objects;
    this.#slots = new Slots(atOnce);
    this.#neighbours = neighbours;
  }

  /**
   * Runs a check once, perhaps beside others. It may fail only because it clashed with one of them
   * without saying so. So use `confirm` before blaming a step. `base` is the commit that the check is
   * told to compare with, if not the parent.
   */
  async sample(
    commit: string,
    check: Check,
    signal: AbortSignal,
    base?: string,
  ): Promise<CheckOutcome> {
    return check.kind === "file"
      ? this.#lookFor(commit, check)
      : this.#run(commit, check, false, signal, { base });
  }

  /**
   * Runs a check, and if it fails, runs it again with no other check running, since suites clash
   * over ports and files.
   */
  async confirm(
    commit: string,
    check: Check,
    signal: AbortSignal,
    base?: string,
  ): Promise<CheckOutcome> {
    const first = await this.sample(commit, check, signal, base);
    if (
      first.passed ||
      check.kind === "file" ||
      (first.timedOut && first.concurrentChecks.size === 0)
    )
      return first;
    const second = await this.#run(commit, check, true, signal, { base });
    return second.passed ? { ...second, flaky: true, failedOutput: first.output } : second;
  }

  /**
   * Runs a check that is expected to fail. It runs again only if it could not run to its end, or
   * another run of the same check overlapped it.
   */
  async expectFailure(commit: string, check: Check, signal: AbortSignal): Promise<CheckOutcome> {
    const first = await this.sample(commit, check, signal);
    const couldNotRun = check.kind === "command" && first.exitCode === null && !first.timedOut;
    return couldNotRun || first.concurrentChecks.has(checkId(check))
      ? this.confirm(commit, check, signal)
      : first;
  }

  /**
   * Runs a check on a commit whose change was undone, or whose new functions were gutted (made to
   * return at once). It starts alone, so no other check can have caused a failure.
   */
  async experiment(
    { commit, check, experiment }: { commit: string; check: Check; experiment: Experiment },
    priority: Priority,
    signal: AbortSignal,
  ): Promise<CheckOutcome> {
    return check.kind === "file"
      ? this.#lookFor(commit, check)
      : this.#run(commit, check, priority === "normal", signal, { priority, experiment });
  }

  /**
   * The full outcome behind a stored result. If it is not cached, the check runs at low priority.
   */
  async recall(result: CheckResult, check: Check, signal: AbortSignal): Promise<CheckOutcome> {
    // A flaky check passed only when it ran alone.
    return check.kind === "file"
      ? this.#lookFor(result.commit, check)
      : this.#run(result.commit, check, result.flaky ?? false, signal, { priority: "low" });
  }

  confirmAll(commit: string, checks: Check[], signal: AbortSignal): Promise<CheckOutcome[]> {
    return Promise.all(checks.map((check) => this.confirm(commit, check, signal)));
  }

  /**
   * Makes cached failures run again when next asked for, since their cause may have been outside
   * the commit.
   */
  forgetFailures(): void {
    this.#round++;
  }

  /** Resolves once no check is running. */
  idle(): Promise<void> {
    return this.#runs.idle();
  }

  async #run(
    commit: string,
    check: Check & { kind: "command" },
    alone: boolean,
    wanted: AbortSignal,
    options: { priority?: Priority; experiment?: Experiment; base?: string } = {},
  ): Promise<CheckOutcome> {
    const { command, hidden } = check;
    const { priority, experiment } = options;
    const key = JSON.stringify([commit, alone, checkId(check), experiment, options.base]);
    const round = this.#round;
    const packed = await this.#runs.get(key, wanted, async (signal) => {
      const base = options.base ?? (await this.#objects.commit(commit)).parents[0] ?? commit;
      const run = async (signal: AbortSignal) => {
        const { met, stop } = this.#neighbours.watch();
        const request = { commit, base, command, hidden, experiment, signal };
        return { ...(await this.#runner.run(request).finally(stop)), metAgent: met.has("agent") };
      };
      const runInSlot = async (isRepeat: boolean) => {
        // Slots lie idle while they are emptied for an experiment, so all that wait run in a row.
        const goesFirst = experiment !== undefined;
        const slot = { label: checkId(check), alone: alone || isRepeat, goesFirst, signal };
        const result = await (priority === "low" && !isRepeat
          ? this.#slots.runWhenIdle(slot, run)
          : this.#slots.run(slot, () => run(signal)));
        this.totals.runs++;
        this.totals.durationMs += result.value.durationMs;
        return result;
      };
      const { value, concurrent } = await untilNoClash(runInSlot, this.#neighbours, signal);
      if ((value.tests?.size ?? 0) >= LARGE_REPORT_TESTS) keepHeapSmall();
      const startedAt = Date.now() - value.durationMs;
      return new Packed({
        ...(hidden ? await conceal(value, commit, this.#objects) : value),
        check,
        commit,
        passed: value.fault === null,
        startedAt,
        concurrentChecks: concurrent,
        flaky: false,
        round,
      });
    });
    const outcome = packed.unpack();
    if (outcome.passed || outcome.round >= round) return { ...outcome, check };
    this.#runs.forget(key, packed);
    return this.#run(commit, check, alone, wanted, options);
  }

  async #lookFor(commit: string, check: Check & { kind: "file" }): Promise<CheckOutcome> {
    const passed = (await this.#objects.info(`${commit}:${check.path}`)) !== null;
    if (!passed && !(await this.#objects.info(`${commit}^{tree}`)))
      throw new GitError(`The commit ${commit} is not in this repository.`);
    const fault = passed ? null : "failed, as the commit has no such file";
    const run = { fault, exitCode: null, timedOut: false, durationMs: 0, output: "", tests: null };
    return {
      ...run,
      check,
      commit,
      passed,
      startedAt: Date.now(),
      concurrentChecks: new Set(),
      flaky: false,
    };
  }
}

/** The part of a check's outcome that is stored. */
export function resultOf(outcome: CheckOutcome): CheckResult {
  const { check, commit, passed, exitCode, startedAt, durationMs, flaky, machine } = outcome;
  const detail = clipOutput(outcome.failedOutput ?? "", MAX_FLAKY_OUTPUT);
  const rare = { ...(flaky && { flaky }), ...(detail && { detail }), ...(machine && { machine }) };
  return { check: checkId(check), commit, passed, exitCode, startedAt, durationMs, ...rare };
}

/** "The check `npm test` exited 1", to be ended or continued by the caller. */
export function describeFailure({ check, fault }: CheckOutcome): string {
  if (isHidden(check)) return `The ${describeCheck(check)} ${fault}`;
  return `The check \`${oneLine(describeCheck(check), 300)}\` ${fault}`;
}

/** A refusal for a failed check. `more` continues the sentence that names the failure. */
export function refusalFor(failure: CheckOutcome, more = ""): Refusal {
  return { kind: "check", reason: `${describeFailure(failure)}${more}.`, detail: failure.output };
}

/** As `refusalFor`, and names every other failure too, so that one attempt can mend them all. */
export function refusalForAll(first: CheckOutcome, others: CheckOutcome[], more = ""): Refusal {
  return combineRefusals(
    refusalFor(first, more),
    others.map((other) => refusalFor(other)),
  );
}

/** One refusal for several checks. It gives every reason, and shares the room for their output. */
export function combineRefusals(first: Refusal, others: Refusal[]): Refusal {
  if (others.length === 0) return first;
  const room = Math.ceil(MAX_OTHER_OUTPUT / others.length);
  const rest = others.map(({ reason, detail }) => `${reason}\n${clipOutput(detail, room)}`.trim());
  return {
    ...first,
    reason: `${first.reason} ${count(others.length, "other check")} failed too.`,
    detail: [first.detail.trimEnd(), ...rest].filter(Boolean).join("\n\n"),
  };
}
