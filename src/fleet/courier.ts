// Takes one run's orders to workers, brings back their results, and leaves no ref behind.
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher, Job } from "@proctor/temporal";
import type * as z from "zod";
import { messageOf, UserError } from "../errors.ts";
import { GitError } from "../git/git.ts";
import { oneLine } from "../text/clip.ts";
import {
  ORDER_FILE,
  type Order,
  orderRef,
  RESULT_FILE,
  refsOfRun,
  resultRef,
  stub,
  type Ticket,
} from "./format.ts";
import type { Remote } from "./remote.ts";

const RETRY_MS = 2000;
/** One look a second. */
const LOOKS_BEFORE_ASKING = 2;
/** Refs are removed in batches, which also leaves git recent commits to send differences against. */
const REFS_A_BATCH = 40;
/** A history can be of any size, and a person can interrupt its transfer. */
const HISTORY_MS = 24 * 3_600_000;
const SLOW_MS = 5000;

interface Errand extends Pick<Job, "queue" | "timeoutMs" | "silenceMs" | "signal"> {
  dispatcher: Dispatcher;
  job: string;
  /** What to call it in a note. */
  label: string;
  /** The commit to work on. */
  start: string;
  order: Order;
  /** Called again if Temporal forgets the job, whose rounds then start anew. */
  onSend?(): void;
  onProgress?(sealed: unknown, round: number): void;
}

type Delivery<Result> =
  | { result: Result; round: number; parent: string; read(name: string): Promise<string> }
  | { fault: string };

export class Courier {
  readonly #remote: Remote;
  readonly #run: string;
  readonly #say: (text: string) => void;
  readonly #standing = new Set<string>();
  /** Jobs that an earlier supervisor of this run sent. */
  #inherited = new Set<string>();
  /** The queue of each job that a worker has. */
  readonly #taken = new Map<string, string>();
  readonly #interrupt: AbortSignal | undefined;
  #spent: string[] = [];
  #removing: Promise<unknown> = Promise.resolve();

  constructor(remote: Remote, run: string, say: (text: string) => void, interrupt?: AbortSignal) {
    this.#remote = remote;
    this.#run = run;
    this.#interrupt = interrupt;
    this.#say = say;
  }

  /** Sends the history once, and so finds out before any attempt whether the remote can be used. */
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
        timeoutMs: HISTORY_MS,
      });
    } catch (error) {
      const advice = /shallow update not allowed/.test(messageOf(error))
        ? "This clone is shallow, and the remote lacks the rest of its history; run `git fetch --unshallow`."
        : "Check --git-remote: proctor must be able to push refs/proctor/ there.";
      throw new UserError(`${messageOf(error)}\n${advice}`);
    } finally {
      clearTimeout(slow);
    }
  }

  inherited(job: string): boolean {
    return this.#inherited.has(job);
  }

  async carry<Schema extends z.ZodType>(
    errand: Errand,
    schema: Schema,
  ): Promise<Delivery<z.output<Schema>>> {
    const { dispatcher, job, queue, timeoutMs, silenceMs, signal, start, order } = errand;
    const [run, remote] = [this.#run, this.#remote];
    const input = async (): Promise<Ticket> => {
      const send = () =>
        remote.send(orderRef(run, job), start, { [ORDER_FILE]: JSON.stringify(order) }, { signal });
      errand.onSend?.();
      return {
        version: 1,
        remote: remote.url,
        run,
        job,
        commit: await this.#persist(send, signal),
      };
    };
    const reply = await dispatcher
      .run({
        ...{ id: activityId(run, job), queue, input, timeoutMs, silenceMs, signal },
        mayExist: this.inherited(job),
        onLook: this.#narrator(errand),
      })
      .catch((error) => {
        throw new UserError(messageOf(error));
      })
      .finally(() => this.#taken.delete(job));
    if (!reply) return { fault: "It was stopped in Temporal before it had a result." };
    const pointer = stub.safeParse(reply.result).data;
    if (!pointer) return { fault: "The worker's reply could not be read." };

    const ref = resultRef(run, job, pointer.round);
    try {
      const parcel = await this.#persist(
        () => remote.receive(ref, pointer.commit, { strict: true, signal }),
        signal,
      );
      const result = schema.safeParse(JSON.parse(await parcel.read(RESULT_FILE)));
      return result.success
        ? { ...parcel, round: pointer.round, result: result.data }
        : { fault: "The worker's result is malformed." };
    } catch (error) {
      if (!(error instanceof GitError || error instanceof SyntaxError)) throw error;
      return { fault: `The worker's result was refused: ${oneLine(error.message, 500)}.` };
    } finally {
      this.#discard(orderRef(run, job), ref);
    }
  }

  /** Stops the jobs of `run` that are still out, apart from those in `keep`, and removes their refs. False if it could not. */
  async sweep(dispatchers: Dispatcher[], run: string, keep: string[] | null): Promise<boolean> {
    await this.#removing;
    const leftBehind = (why: string) =>
      this.#say(`Refs under ${refsOfRun(run)} are left at the remote. ${why}`);
    try {
      const isKept = (ref: string) => keep !== null && [...keep, "base"].includes(jobOf(ref));
      const refs = (await this.#remote.refsUnder(refsOfRun(run), this.#interrupt)).filter(
        (ref) => !isKept(ref),
      );
      const out = refs
        .filter((ref) => ref.endsWith("/order") && !this.#spent.includes(ref))
        .map(jobOf);
      const endings = out.flatMap((job) =>
        dispatchers.map((dispatcher) => dispatcher.terminate(activityId(run, job))),
      );
      // The refs are how a later sweep finds the jobs.
      const haveEnded = (await Promise.all(endings)).every(Boolean);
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

  #narrator({ dispatcher, job, queue, label, onProgress }: Errand): Job["onLook"] {
    let [queued, told] = [0, 1];
    const empty = `No worker is listening on the queue ${queue}, so the run waits for one; start it with \`proctor worker\`.`;
    return ({ round, worker, progress, setback }) => {
      if (round > told && setback) {
        const why = /timeout/i.test(setback) ? "Its worker fell silent." : oneLine(setback, 300);
        this.#sayOnce(`${label} goes back to the queue, at no cost in attempts. ${why}`);
      }
      told = round;
      queued = worker === null ? queued + 1 : 0;
      if (worker !== null) {
        this.#taken.set(job, queue);
        this.#standing.delete(empty);
        return onProgress?.(progress, round);
      }
      this.#taken.delete(job);
      // A worker whose slots are all taken does not listen either.
      const isServed = () => [...this.#taken.values()].includes(queue);
      if (queued % LOOKS_BEFORE_ASKING === 0 && !this.#standing.has(empty) && !isServed()) {
        dispatcher
          .isListening(queue)
          .then((is) => is || this.#sayOnce(empty))
          .catch(() => {});
      }
    };
  }

  /** Tries again for as long as the remote is away. If it answers, and `transfer` fails even so, that is final. */
  async #persist<T>(transfer: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const away = "The git remote cannot be reached, so the run waits for it.";
    for (let answered = false; ; ) {
      try {
        const result = await transfer();
        this.#standing.delete(away);
        return result;
      } catch (error) {
        if (!(error instanceof GitError) || answered || signal.aborted) throw error;
        answered = await this.#remote
          .refsUnder(refsOfRun(this.#run), signal)
          .then(Boolean, () => false);
        if (answered) continue;
        if (signal.aborted) throw error;
        this.#sayOnce(away);
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  #discard(...refs: string[]): void {
    this.#spent.push(...refs);
    if (this.#spent.length < 2 * REFS_A_BATCH) return;
    // The newest stay, in case the run dies before it has stored their results. The sweep takes whatever is missed.
    const batch = this.#spent.splice(0, REFS_A_BATCH);
    this.#removing = this.#removing
      .then(() => this.#remote.remove(batch, this.#interrupt))
      .catch(() => {});
  }

  #sayOnce(text: string): void {
    if (!this.#standing.has(text)) this.#say(text);
    this.#standing.add(text);
  }
}

const jobOf = (ref: string) => ref.split("/")[4] ?? "";
const activityId = (run: string, job: string) => `proctor-${run}-${job}`;
