// Sends one run's jobs to workers, fetches their results, and removes their refs from the git
// remote afterwards.
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher, Job } from "@proctor/temporal";
import type * as z from "zod";
import { ignoring } from "../debug.ts";
import { messageOf, UserError } from "../errors.ts";
import { GitError } from "../git/git.ts";
import { oneLine } from "../text/clip.ts";
import {
  JOB_SPEC_FILE,
  type JobPointer,
  type JobSpec,
  jobSpecRef,
  RESULT_FILE,
  refsOfRun,
  resultPointer,
  resultRef,
} from "./format.ts";
import type { GitRemote } from "./remote.ts";

const RETRY_MS = 2000;
/** How often to ask whether any worker serves a waiting job's queue, in one-second polls. */
const WORKER_CHECK_POLLS = 2;
/** Refs are removed in batches, which also leaves git recent commits to compute deltas against. */
const REFS_PER_BATCH = 40;
/** The first push has almost no time limit: a history can be any size, and Ctrl-C stops it. */
const HISTORY_TIMEOUT_MS = 24 * 3_600_000;
const SLOW_MS = 5000;

interface JobRequest extends Pick<Job, "queue" | "timeoutMs" | "silenceMs" | "signal"> {
  dispatcher: Dispatcher;
  job: string;
  /** How the job is named in messages to the user. */
  label: string;
  /** The commit to work on. */
  start: string;
  jobSpec: JobSpec;
  /**
   * Called each time that the job is sent. A job that Temporal has lost is sent again, and its
   * rounds (workers' tries) then count from 1.
   */
  onSend?(): void;
  onProgress?(encrypted: unknown, round: number): void;
}

type JobResponse<JobOutput> =
  | { result: JobOutput; round: number; parent: string; read(name: string): Promise<string> }
  | { fault: string };

export class JobClient {
  readonly #remote: GitRemote;
  readonly #run: string;
  readonly #say: (text: string) => void;
  /** Notices that have been shown and still hold, so that they are not repeated. */
  readonly #shownNotices = new Set<string>();
  /** Jobs that an earlier supervisor of this run sent. */
  #inherited = new Set<string>();
  /** The jobs that a worker is now running, each with its queue. */
  readonly #runningJobs = new Map<string, string>();
  readonly #interrupt: AbortSignal | undefined;
  /** Refs of finished jobs that have yet to be removed from the remote. */
  #finishedRefs: string[] = [];
  #removing: Promise<unknown> = Promise.resolve();

  constructor(
    remote: GitRemote,
    run: string,
    say: (text: string) => void,
    interrupt?: AbortSignal,
  ) {
    this.#remote = remote;
    this.#run = run;
    this.#interrupt = interrupt;
    this.#say = say;
  }

  /** Pushes the history once, which also shows before any attempt whether the remote works. */
  async open(tip: string, signal: AbortSignal): Promise<void> {
    const slow = setTimeout(
      () => this.#say(`Sending the history to ${this.#remote.url}.`),
      SLOW_MS,
    );
    try {
      this.#inherited = new Set(
        (await this.#remote.refsUnder(refsOfRun(this.#run), signal)).map(jobOf),
      );
      await this.#remote.push(`${refsOfRun(this.#run)}/base`, tip, {
        signal,
        timeoutMs: HISTORY_TIMEOUT_MS,
      });
    } catch (error) {
      // Git has no exit code for this refusal, so its message is matched.
      const advice = /shallow update not allowed/.test(messageOf(error))
        ? "This clone is shallow, and the remote lacks the rest of its history; run `git fetch --unshallow`."
        : "Check --git-remote: proctor must be able to push refs/proctor/ there.";
      throw new UserError(`${messageOf(error)}\n${advice}`, { cause: error });
    } finally {
      clearTimeout(slow);
    }
  }

  /** Whether an earlier supervisor of this run already sent `job`. */
  inherited(job: string): boolean {
    return this.#inherited.has(job);
  }

  /** Sends one job, waits for a worker to finish it, and parses its result with `schema`. */
  async submit<Schema extends z.ZodType>(
    request: JobRequest,
    schema: Schema,
  ): Promise<JobResponse<z.output<Schema>>> {
    const { dispatcher, job, queue, timeoutMs, silenceMs, signal, start, jobSpec } = request;
    const [run, remote] = [this.#run, this.#remote];
    const input = async (): Promise<JobPointer> => {
      const send = () =>
        remote.send(
          jobSpecRef(run, job),
          start,
          { [JOB_SPEC_FILE]: JSON.stringify(jobSpec) },
          { signal },
        );
      request.onSend?.();
      return {
        version: 1,
        remote: remote.url,
        run,
        job,
        commit: await this.#retryWhileUnreachable(send, signal),
      };
    };
    const reply = await dispatcher
      .run({
        ...{ id: activityId(run, job), queue, input, timeoutMs, silenceMs, signal },
        mayExist: this.inherited(job),
        onLook: this.#statusReporter(request),
      })
      .catch((error) => {
        throw new UserError(messageOf(error), { cause: error });
      })
      .finally(() => this.#runningJobs.delete(job));
    if (!reply) return { fault: "It was stopped in Temporal before it had a result." };
    const pointer = resultPointer.safeParse(reply.result).data;
    if (!pointer) return { fault: "The worker's reply could not be read." };

    const ref = resultRef(run, job, pointer.round);
    try {
      const received = await this.#retryWhileUnreachable(
        () => remote.receive(ref, pointer.commit, { strict: true, signal }),
        signal,
      );
      const result = schema.safeParse(JSON.parse(await received.read(RESULT_FILE)));
      return result.success
        ? { ...received, round: pointer.round, result: result.data }
        : { fault: "The worker's result is malformed." };
    } catch (error) {
      if (!(error instanceof GitError || error instanceof SyntaxError)) throw error;
      return { fault: `The worker's result was refused: ${oneLine(error.message, 500)}.` };
    } finally {
      this.#discard(jobSpecRef(run, job), ref);
    }
  }

  /**
   * Stops the unfinished jobs of `run`, except those in `keep`, and removes their refs. Returns
   * false if it could not.
   */
  async cleanUp(dispatchers: Dispatcher[], run: string, keep: string[] | null): Promise<boolean> {
    await this.#removing;
    const leftBehind = (why: string) =>
      this.#say(`Refs under ${refsOfRun(run)} are left at the remote. ${why}`);
    try {
      const isKept = (ref: string) => keep !== null && [...keep, "base"].includes(jobOf(ref));
      const refs = (await this.#remote.refsUnder(refsOfRun(run), this.#interrupt)).filter(
        (ref) => !isKept(ref),
      );
      const unfinished = refs
        .filter((ref) => ref.endsWith("/order") && !this.#finishedRefs.includes(ref))
        .map(jobOf);
      const terminations = unfinished.flatMap((job) =>
        dispatchers.map((dispatcher) => dispatcher.terminate(activityId(run, job))),
      );
      // Keep the refs unless every job was stopped, so that a later clean-up can find the jobs.
      const haveEnded = (await Promise.all(terminations)).every(Boolean);
      if (haveEnded) await this.#remote.remove(refs, this.#interrupt);
      else
        leftBehind(
          "Temporal could not be told to stop their jobs, so agents may still be at work.",
        );
      return haveEnded;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      leftBehind(error.message);
      return false;
    }
  }

  /** Returns a status callback that tells the user of retries and of a queue with no worker. */
  #statusReporter({ dispatcher, job, queue, label, onProgress }: JobRequest): Job["onLook"] {
    let [queued, reportedRound] = [0, 1];
    const noWorkerNotice = `No worker is listening on the queue ${queue}, so the run waits for one; start it with \`proctor worker\`.`;
    return ({ round, worker, progress, setback }) => {
      if (round > reportedRound && setback) {
        // The dispatcher gives the last failure only as text.
        const why = /timeout/i.test(setback) ? "Its worker fell silent." : oneLine(setback, 300);
        this.#sayOnce(`${label} goes back to the queue, at no cost in attempts. ${why}`);
      }
      reportedRound = round;
      queued = worker === null ? queued + 1 : 0;
      if (worker !== null) {
        this.#runningJobs.set(job, queue);
        this.#shownNotices.delete(noWorkerNotice);
        return onProgress?.(progress, round);
      }
      this.#runningJobs.delete(job);
      // A worker with no free slot does not poll, so a running job also proves that one exists.
      const isServed = () => [...this.#runningJobs.values()].includes(queue);
      if (
        queued % WORKER_CHECK_POLLS === 0 &&
        !this.#shownNotices.has(noWorkerNotice) &&
        !isServed()
      ) {
        dispatcher
          .isListening(queue)
          .then((is) => is || this.#sayOnce(noWorkerNotice))
          .catch(ignoring("asking whether a worker is listening"));
      }
    };
  }

  /**
   * Retries `transfer` for as long as the remote is unreachable. If the remote answers and the
   * transfer still fails, the error is thrown.
   */
  async #retryWhileUnreachable<T>(transfer: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const unreachableNotice = "The git remote cannot be reached, so the run waits for it.";
    for (let answered = false; ; ) {
      try {
        const result = await transfer();
        this.#shownNotices.delete(unreachableNotice);
        return result;
      } catch (error) {
        if (!(error instanceof GitError) || answered || signal.aborted) throw error;
        answered = await this.#remote
          .refsUnder(refsOfRun(this.#run), signal)
          .then(() => true, ignoring("probing the git remote"))
          .then(Boolean);
        if (answered) continue;
        if (signal.aborted) throw error;
        this.#sayOnce(unreachableNotice);
        await sleep(RETRY_MS, undefined, { signal }).catch(ignoring("waiting for the git remote"));
      }
    }
  }

  #discard(...refs: string[]): void {
    this.#finishedRefs.push(...refs);
    if (this.#finishedRefs.length < 2 * REFS_PER_BATCH) return;
    // Keep the newest refs, in case the run dies before it has stored their results. `cleanUp`
    // removes whatever is missed here.
    const batch = this.#finishedRefs.splice(0, REFS_PER_BATCH);
    this.#removing = this.#removing
      .then(() => this.#remote.remove(batch, this.#interrupt))
      .catch(ignoring("removing the refs of finished jobs"));
  }

  #sayOnce(text: string): void {
    if (!this.#shownNotices.has(text)) this.#say(text);
    this.#shownNotices.add(text);
  }
}

const jobOf = (ref: string) => ref.split("/")[4] ?? "";
const activityId = (run: string, job: string) => `proctor-${run}-${job}`;
