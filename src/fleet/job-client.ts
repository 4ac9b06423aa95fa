// Sends one run's jobs to workers, fetches their results, and removes their refs from the git
// remote afterwards.

import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher, Job } from "@proctor/temporal";
import type * as z from "zod";
import { ignoring, logIgnored } from "../debug.ts";
import { machineFault, messageOf, UserError } from "../errors.ts";
import { GitError } from "../git/git.ts";
import { awakeNow } from "../process/stopwatch.ts";
import { oneLine } from "../text/clip.ts";
import { parseJson } from "../text/data.ts";
import {
  JOB_SPEC_FILE,
  type JobPointer,
  type JobSpec,
  jobSpecRef,
  MAX_RESULT_VALUES,
  RESULT_FILE,
  refsOfRun,
  resultPointer,
  resultRef,
} from "./format.ts";
import type { GitRemote, TransferLimits } from "./remote.ts";

const RETRY_MS = 2000;
/** How often to ask whether any worker serves a waiting job's queue, in one-second polls. */
const WORKER_CHECK_POLLS = 2;
/** Refs are removed in batches, which also leaves git recent commits to compute deltas against. */
const REFS_PER_BATCH = 40;
/** The first push has almost no time limit: a history can be any size, and Ctrl-C stops it. */
const HISTORY_TIMEOUT_MS = 24 * 3_600_000;
const SLOW_MS = 5000;
/** How often in a row workers may decline a job while none of them does any work for the run. */
const MAX_DECLINES = 15;
const FIRST_RESEND_MS = 250;
const LONGEST_RESEND_MS = 3000;

const LFS_NOTICE =
  "The git remote did not take the Git LFS content, so workers need lfs.url in .lfsconfig to read it, and cannot hand in new content.";

interface JobRequest extends Pick<Job, "queue" | "timeoutMs" | "silenceMs" | "signal"> {
  dispatcher: Dispatcher;
  job: string;
  /** How the job is named in messages to the user. */
  label: string;
  /** The commit to work on. */
  start: string;
  jobSpec: JobSpec;
  /** The workers that must decline the job. */
  avoid?: string[];
  /** Asks only for the work that an agent has already finished for this job. */
  isFinished?: boolean;
  /** Called with each heartbeat. Returns whether it shows work under way, as it does by default. */
  onProgress?(encrypted: unknown): boolean;
  /** Asked about once a second. If it returns true, the wait ends, and the job is left as it is. */
  shouldLeave?(isQueued: boolean): boolean;
}

type JobResponse<JobOutput> =
  | { as: "done"; result: JobOutput; parent: string; read(name: string): Promise<string> }
  /** The job ended without a result that can be used, or every worker declined it. */
  | { as: "lost" | "declined" | "unreadable"; why: string }
  | { as: "stopped" };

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
  #lastWorkAt = awakeNow();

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
      const limits = { signal, timeoutMs: HISTORY_TIMEOUT_MS };
      await this.#remote.push(`${refsOfRun(this.#run)}/base`, tip, limits);
      await this.#sendLfs(tip, limits);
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

  /** For how long no worker has been seen to work for this run. */
  get idleMs(): number {
    return awakeNow() - this.#lastWorkAt;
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
    const { job, signal } = request;
    const end = await this.#sendUntilTaken(request);
    if (end.as === "lost") request.onProgress?.(end.progress);
    if (end.as === "stopped") return end;
    if (end.as !== "done") return { as: end.as === "lost" ? "lost" : "declined", why: end.why };
    this.#lastWorkAt = awakeNow();
    const pointer = resultPointer.safeParse(end.result).data;
    if (!pointer) return { as: "unreadable", why: "The worker's reply could not be read." };

    const ref = resultRef(this.#run, job);
    try {
      const received = await this.#retryWhileUnreachable(
        () => this.#remote.receive(ref, pointer.commit, { strict: true, signal }),
        signal,
      );
      const result = schema.safeParse(
        parseJson(await received.read(RESULT_FILE), MAX_RESULT_VALUES),
      );
      this.#discard(jobSpecRef(this.#run, job), ref);
      return result.success
        ? { as: "done", ...received, result: result.data }
        : { as: "unreadable", why: "The worker's result is malformed." };
    } catch (error) {
      // After a fault of this machine the result stays at the remote, for the next start.
      const isResultsFault = error instanceof GitError || error instanceof SyntaxError;
      if (!isResultsFault || machineFault(error)) throw error;
      this.#discard(jobSpecRef(this.#run, job), ref);
      const why = `The worker's result was refused: ${oneLine(error.message, 500)}.`;
      return { as: "unreadable", why };
    }
  }

  /** Stops a job that was left. If Temporal cannot be told, `cleanUp` tries again. */
  async withdraw(dispatcher: Dispatcher, job: string): Promise<void> {
    await dispatcher.terminate(activityId(this.#run, job));
  }

  /** Sends a job again each time that a worker gives it back without having begun it. */
  async #sendUntilTaken(request: JobRequest): ReturnType<Dispatcher["run"]> {
    const { dispatcher, job, label, queue, timeoutMs, silenceMs, signal } = request;
    const leave = new AbortController();
    const onLook = this.#statusReporter(request, leave);
    let [declines, lastWorkAt] = [0, this.#lastWorkAt];
    for (let sends = 1; ; sends++) {
      const rejoins = sends === 1 && this.#inherited.delete(job);
      const input = rejoins ? null : await this.#pointerTo(request, sends);
      const end = await dispatcher
        .run({
          ...{ id: activityId(this.#run, job), queue, input, timeoutMs, silenceMs, signal, onLook },
          leave: leave.signal,
        })
        .catch((error) => {
          throw new UserError(messageOf(error), { cause: error });
        })
        .finally(() => this.#runningJobs.delete(job));
      if (end.as !== "busy" && end.as !== "declined") return end;

      // A worker that could take the job may only be busy with another.
      if (lastWorkAt !== this.#lastWorkAt) [declines, lastWorkAt] = [0, this.#lastWorkAt];
      if (end.as === "declined") {
        if (++declines === MAX_DECLINES) return end;
        this.#sayOnce(
          `${label} goes back to the queue, at no cost in attempts. ${oneLine(end.why, 300)}`,
        );
      }
      const pauseMs = Math.min(FIRST_RESEND_MS * sends, LONGEST_RESEND_MS);
      await sleep(pauseMs, undefined, { signal }).catch(ignoring("waiting to send a job again"));
      if (signal.aborted || request.shouldLeave?.(true)) return { as: "stopped" };
    }
  }

  /** Pushes the job's description, which also waits for a remote that workers could not reach. */
  async #pointerTo(request: JobRequest, sends: number): Promise<JobPointer> {
    const { job, start, jobSpec, signal, avoid = [], isFinished = false } = request;
    const [run, remote] = [this.#run, this.#remote];
    const files = { [JOB_SPEC_FILE]: JSON.stringify(jobSpec) };
    await this.#sendLfs(start, { signal });
    const commit = await this.#retryWhileUnreachable(
      () => remote.send(jobSpecRef(run, job), start, files, { signal }),
      signal,
    );
    return { version: 2, remote: remote.url, run, job, commit, sends, avoid, isFinished };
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

  /** Returns a status callback that passes progress on, and tells of a queue with no worker. */
  #statusReporter(
    { dispatcher, job, queue, onProgress = Boolean, shouldLeave }: JobRequest,
    leave: AbortController,
  ): Job["onLook"] {
    let queued = 0;
    const noWorkerNotice = `No worker is listening on the queue ${queue}, so the run waits for one; start it with \`proctor worker\`.`;
    return ({ isQueued, progress }) => {
      if (!isQueued && onProgress(progress)) this.#lastWorkAt = awakeNow();
      if (shouldLeave?.(isQueued)) return leave.abort();
      queued = isQueued ? queued + 1 : 0;
      if (!isQueued) {
        this.#runningJobs.set(job, queue);
        this.#shownNotices.delete(noWorkerNotice);
        return;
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

  /** A remote with no LFS server is only noted, since workers may have the content from elsewhere. */
  async #sendLfs(commit: string, limits: TransferLimits): Promise<void> {
    try {
      await this.#remote.lfs.send(commit, limits);
    } catch (error) {
      if (!(error instanceof GitError) || limits.signal?.aborted) throw error;
      logIgnored("sending LFS content", error);
      this.#sayOnce(LFS_NOTICE);
    }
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
