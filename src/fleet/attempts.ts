import { createHash, createHmac, randomBytes } from "node:crypto";
import type { Dispatcher } from "@proctor/temporal";
import type { Assignment, AttemptRunner, Submission } from "../agents/attempt-runner.ts";
import { reportOf } from "../agents/report.ts";
import type { Settings } from "../config/settings.ts";
import { scratchCommit } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { Attempt } from "../rules/state.ts";
import type { Courier } from "./courier.ts";
import { attemptQueue, attemptResult, type Order, OUTPUT_FILE, type Workplace } from "./format.ts";
import { Relay } from "./relay.ts";
import { unseal } from "./seal.ts";

/** For fetching and pushing. The worker ends its agent itself, so this limit only catches a worker that hangs. */
export const SLACK_MS = 30 * 60_000;

export interface Line {
  repository: Repository;
  settings: Settings;
  workplace: Workplace;
  courier: Courier;
  dispatcher: Dispatcher;
}

/** The same for a restarted supervisor, which is how it finds the attempt again. */
function jobNameOf({ step, attempt }: Pick<Assignment, "step" | "attempt">): string {
  const digest = createHash("sha256").update(step).digest("hex").slice(0, 8);
  return `${step.replace(/[^\w-]/g, "").slice(0, 40)}-${digest}-${attempt}`;
}

export const jobOf = ({ step, number }: Attempt) => jobNameOf({ step, attempt: number });

/** Runs attempts on workers. A worker is as untrusted as its agent: all that is taken from it is a tree and claims. */
export class FleetAttemptRunner implements AttemptRunner {
  readonly #line: Line;
  readonly #secret: Buffer;
  readonly #local: AttemptRunner;

  /** `local` takes the agents that are services themselves. */
  constructor(line: Line, secret: Buffer, local: AttemptRunner) {
    this.#line = line;
    this.#secret = secret;
    this.#local = local;
  }

  async run(assignment: Assignment): Promise<Submission> {
    const { settings, workplace, courier, dispatcher } = this.#line;
    const { step, attempt, agent, base, start, prompt, ref, signal, emit } = assignment;
    if (settings.agents[agent]?.endpoint) return this.#local.run(assignment);

    const job = jobNameOf(assignment) + (ref ? "" : `-review-${randomBytes(4).toString("hex")}`);
    const key = createHmac("sha256", this.#secret).update(job).digest("hex");
    const limits = {
      stallMs: settings.stall ?? settings.agents[agent]?.stall,
      timeoutMs: settings.timeout,
    };
    const order: Order = {
      kind: "attempt",
      workplace,
      step,
      attempt,
      base,
      prompt,
      readOnly: !ref,
      key,
      ...limits,
    };
    const relay = new Relay(emit);
    const delivery = await courier.carry(
      {
        ...{ dispatcher, job, start, order, signal },
        label: step,
        queue: attemptQueue(settings.taskQueue, agent),
        timeoutMs: settings.timeout + settings.setupTimeout + SLACK_MS,
        silenceMs: settings.workerSilence,
        onSend: () => relay.startAnew(),
        onProgress: (sealed, round) => relay.progress(unseal(key, sealed), round),
      },
      attemptResult,
    );
    if ("fault" in delivery)
      return {
        failure: { kind: "crashed", message: delivery.fault },
        report: {},
        usage: relay.total(),
        commit: null,
      };

    const { machine, failure, report, usage, outputBytes, warnings, ignored } = delivery.result;
    relay.finish(
      delivery.round,
      await delivery.read(OUTPUT_FILE).catch(() => ""),
      outputBytes,
      usage,
    );
    for (const text of warnings) emit({ type: "warning", text: `On ${machine}: ${text}` });
    return {
      failure: failure && { ...failure, message: `On ${machine}: ${failure.message}` },
      report: reportOf(report),
      usage: relay.total(),
      ignored,
      commit: await this.#adopt(delivery.parent, assignment),
    };
  }

  /** Makes the candidate anew from the files alone, so that no history of the worker's choosing comes with it. */
  async #adopt(theirs: string, { step, attempt, base, ref }: Assignment): Promise<string | null> {
    const { repository } = this.#line;
    const [{ tree }, before] = await Promise.all([
      repository.objects.commit(theirs),
      repository.objects.commit(base),
    ]);
    if (!ref || tree === before.tree) return null;
    const commit = await scratchCommit(repository, tree, base, `Attempt ${attempt} of ${step}`);
    await repository.git.run(["update-ref", ref, commit]);
    return commit;
  }
}
