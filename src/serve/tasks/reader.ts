// Reads the state of served tasks. It stores a task's end before reporting it, so an end is final.
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import type { JournalCache } from "../../queries/journal-cache.ts";
import type { Journal } from "../../store/journal.ts";
import type { ServedMessage, ServedTask } from "../../store/served.ts";
import type { Store } from "../../store/store.ts";
import { clip } from "../../text/clip.ts";
import { LIMITS } from "../limits.ts";
import type { Launcher } from "./launcher.ts";
import { type EndState, hasEnded, snapshotOf, type TaskSnapshot } from "./snapshot.ts";

export type TaskSummary = Pick<ServedTask, "id" | "contextId"> & Pick<TaskSnapshot, "state" | "at">;

export class TaskReader {
  readonly #store: Store;
  readonly #journalCache: JournalCache;
  readonly #launcher: Launcher;
  readonly #open = new Map<string, { seq: number; snapshot: TaskSnapshot }>();
  readonly #waiters = new Set<() => void>();

  constructor(store: Store, journalCache: JournalCache, launcher: Launcher) {
    this.#store = store;
    this.#journalCache = journalCache;
    this.#launcher = launcher;
  }

  task(id: string): ServedTask {
    const task = this.#store.served.get(id);
    if (!task) throw new TaskNotFoundError("There is no such task.");
    return task;
  }

  journal({ id, run }: ServedTask): Journal {
    const journal = run && this.#journalCache.journal(run);
    if (!journal) throw new Error(`Task ${id} has no run.`);
    return journal;
  }

  history({ id }: ServedTask): ServedMessage[] {
    return this.#store.served.messages(id);
  }

  /**
   * The task's current state. For an open task, the same object is returned until its run has a new
   * fact.
   */
  snapshot(task: ServedTask): TaskSnapshot {
    const ending = this.#store.served.ending<TaskSnapshot>(task.id);
    if (ending) {
      this.#open.delete(task.id);
      return ending;
    }
    const known = this.#open.get(task.id);
    if (known && known.seq === this.#store.served.latestFact(task)) return known.snapshot;

    const journal = this.journal(task);
    const status = journal.status();
    const snapshot = snapshotOf(task, journal.state, status, this.#launcher);
    if (hasEnded(snapshot)) return this.#end(task, snapshot);
    this.#open.set(task.id, { seq: journal.seq, snapshot });
    return snapshot;
  }

  summaries(): TaskSummary[] {
    return this.#store.served.all().map((task) => {
      const { state, at } = task.endedAs
        ? { state: task.endedAs, at: task.updatedAt }
        : this.snapshot(task);
      return { id: task.id, contextId: task.contextId, state, at };
    });
  }

  /** Ends a task as rejected or failed, for a reason that its run does not record. */
  endTask(task: ServedTask, state: "rejected" | "failed", reason: string): void {
    const { run = null, receipts = [] } = task.run ? this.snapshot(task) : {};
    const text = clip(this.#launcher.redact(reason), LIMITS.quotedLength);
    this.#end(task, { state, text, at: Date.now(), questions: [], run, receipts });
  }

  /** Resolves when some task may have changed, or at `deadline`, or on `signal`. */
  nextChange(signal: AbortSignal, deadline: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, deadline - Date.now());
      signal.addEventListener("abort", wake);
      this.#waiters.add(wake);
    });
  }

  announceChange(): void {
    for (const wake of this.#waiters) wake();
  }

  #end(task: ServedTask, snapshot: TaskSnapshot & { state: EndState }): TaskSnapshot {
    const ending = { ...snapshot, questions: [] };
    this.#store.served.end(task.id, snapshot.state, ending);
    return this.snapshot(task);
  }
}
