import { randomBytes } from "node:crypto";
import { UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import type { CheckRequest, CheckRun, CheckRunner } from "../verify/check-runner.ts";
import { type FleetConnection, MAX_RESENDS, TRANSFER_ALLOWANCE_MS } from "./attempts.ts";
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

  async run(request: CheckRequest): Promise<CheckRun> {
    const { commit, signal } = request;
    let response = await this.#submit(request);
    for (let losses = 1; response.as === "lost" && losses <= MAX_RESENDS; losses++)
      response = await this.#submit(request);
    signal.throwIfAborted();
    // A missing result says nothing about the commit, so it must neither pass nor fail the step.
    if (response.as !== "done") {
      const why = "why" in response ? ` ${response.why}` : "";
      throw new UserError(`A verifier gave no verdict; run the plan again.${why}`);
    }
    if (response.parent !== commit)
      throw new UserError("A verifier answered about another commit.");
    const { tests, testFiles, ...run } = response.result;
    return { ...run, tests: tests && new Map(tests), testFiles: new Map(testFiles) };
  }

  #submit({ commit, base, command, signal }: CheckRequest) {
    const { settings, workplace, jobs, dispatcher } = this.#connection;
    return jobs.submit(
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
  }
}
