import { randomBytes } from "node:crypto";
import { UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import type { CheckRequest, CheckRun, CheckRunner } from "../verify/check-runner.ts";
import { type Line, SLACK_MS } from "./attempts.ts";
import { checkResult, verifierQueue } from "./format.ts";

/** Runs checks on the machines that serve the verifier queue. Their word is taken, so only trusted ones may. */
export class FleetCheckRunner implements CheckRunner {
  readonly #line: Line;

  constructor(line: Line) {
    this.#line = line;
  }

  async run({ commit, base, command, signal }: CheckRequest): Promise<CheckRun> {
    const { settings, workplace, courier, dispatcher } = this.#line;
    const delivery = await courier.carry(
      {
        ...{ dispatcher, signal },
        job: `check-${randomBytes(8).toString("hex")}`,
        label: `The check \`${oneLine(command, 60)}\``,
        start: commit,
        order: { kind: "check", workplace, base, command },
        queue: verifierQueue(settings.taskQueue),
        timeoutMs: settings.checkTimeout + settings.setupTimeout + SLACK_MS,
        silenceMs: settings.workerSilence,
      },
      checkResult,
    );
    signal.throwIfAborted();
    // No result says nothing about the commit, so it must not count for a step or against it.
    if ("fault" in delivery)
      throw new UserError(`A verifier gave no verdict; run the plan again. ${delivery.fault}`);
    if (delivery.parent !== commit)
      throw new UserError("A verifier answered about another commit.");
    const { tests, testFiles, ...run } = delivery.result;
    return { ...run, tests: tests && new Map(tests), testFiles: new Map(testFiles) };
  }
}
