import { randomBytes } from "node:crypto";
import { UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import type { CheckRequest, CheckRun, CheckRunner } from "../verify/check-runner.ts";
import { type FleetConnection, TRANSFER_ALLOWANCE_MS } from "./attempts.ts";
import { checkResult, verifierQueue } from "./format.ts";

/**
 * Runs checks on the workers that serve the verifier queue. Their results are believed, so only
 * trusted machines may serve it.
 */
export class FleetCheckRunner implements CheckRunner {
  readonly #connection: FleetConnection;

  constructor(connection: FleetConnection) {
    this.#connection = connection;
  }

  async run({ commit, base, command, signal }: CheckRequest): Promise<CheckRun> {
    const { settings, workplace, jobs, dispatcher } = this.#connection;
    const response = await jobs.submit(
      {
        ...{ dispatcher, signal },
        job: `check-${randomBytes(8).toString("hex")}`,
        label: `The check \`${oneLine(command, 60)}\``,
        start: commit,
        jobSpec: { kind: "check", workplace, base, command },
        queue: verifierQueue(settings.taskQueue),
        timeoutMs: settings.checkTimeout + settings.setupTimeout + TRANSFER_ALLOWANCE_MS,
        silenceMs: settings.workerSilence,
      },
      checkResult,
    );
    signal.throwIfAborted();
    // A missing result says nothing about the commit, so it must neither pass nor fail the step.
    if ("fault" in response)
      throw new UserError(`A verifier gave no verdict; run the plan again. ${response.fault}`);
    if (response.parent !== commit)
      throw new UserError("A verifier answered about another commit.");
    const { tests, testFiles, ...run } = response.result;
    return { ...run, tests: tests && new Map(tests), testFiles: new Map(testFiles) };
  }
}
