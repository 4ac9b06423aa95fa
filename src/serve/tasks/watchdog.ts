// Restarts the run of every served task that has work to do and no supervisor.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../errors.ts";
import { endOrphans } from "../../process/end.ts";
import type { Journal } from "../../store/journal.ts";
import type { ServedTask } from "../../store/served.ts";
import type { Store } from "../../store/store.ts";
import { LIMITS } from "../limits.ts";
import type { Launcher } from "./launcher.ts";
import type { TaskReader } from "./reader.ts";

export class TaskWatchdog {
  readonly #store: Store;
  readonly #taskReader: TaskReader;
  readonly #launcher: Launcher;
  readonly #onFault: (error: unknown) => void;
  readonly #turns = new Map<string, Promise<unknown>>();
  readonly #deaths = new Map<string, { landings: number; count: number }>();
  #stopped = false;

  constructor(
    store: Store,
    taskReader: TaskReader,
    launcher: Launcher,
    onFault: (error: unknown) => void,
  ) {
    this.#store = store;
    this.#taskReader = taskReader;
    this.#launcher = launcher;
    this.#onFault = onFault;
  }

  /**
   * Runs `work` after all earlier work with the same `key`. Starting a run undoes a cancel, so the
   * two must never overlap for one task.
   */
  serialized<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#turns.get(key) ?? Promise.resolve()).then(work);
    const turn = Promise.allSettled([result]).then(() => {
      if (this.#turns.get(key) === turn) this.#turns.delete(key);
      this.resumeStoppedRuns();
    });
    this.#turns.set(key, turn);
    return result;
  }

  /** The tasks whose runs are up, or should be. */
  working(): { task: ServedTask; journal: Journal }[] {
    return this.#store.served
      .open()
      .filter((task) => this.#taskReader.snapshot(task).state === "working")
      .map((task) => ({ task, journal: this.#taskReader.journal(task) }))
      .filter(({ journal }) => this.#launcher.projectOf(journal.state));
  }

  /**
   * Restarts the runs that should be up, and wakes the callers who wait. Call it after any change.
   */
  resumeStoppedRuns(): void {
    if (this.#stopped) return;
    try {
      const working = this.working();
      const down = working.filter(
        ({ task, journal }) => !journal.isLive() && !this.#turns.has(task.id),
      );
      const room = Math.max(0, LIMITS.runs - (working.length - down.length));
      for (const { task } of down.slice(0, room))
        void this.serialized(task.id, () => this.#resume(task));
    } catch (error) {
      this.#onFault(error);
    }
    this.#taskReader.announceChange();
  }

  /** Waits only for starts that are under way, so that each is recorded. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#turns.values());
  }

  async #resume(task: ServedTask): Promise<void> {
    try {
      const journal = this.#taskReader.journal(task);
      if (journal.isLive() || this.#taskReader.snapshot(task).state !== "working") return;
      const obstacle = await this.#start(task, journal);
      // Do not fail the task if the owner has started its run by hand meanwhile.
      if (!obstacle || this.#taskReader.journal(task).isLive()) return;
      await endOrphans(this.#store.home.owner(journal.state.id, journal.state.epoch));
      this.#taskReader.endTask(task, "failed", obstacle);
    } catch (error) {
      this.#onFault(error);
      // The store itself is failing, so pause rather than retry in a tight loop.
      await sleep(1000);
    }
  }

  /** Returns why the run cannot go on, if it cannot. */
  async #start(task: ServedTask, { state }: Journal): Promise<string | null> {
    if (state.supervisor || state.ending?.state === "interrupted") {
      const [known, landings] = [this.#deaths.get(task.id), state.landings.length];
      const seen = known?.landings === landings ? known.count : 0;
      // The stored count outlives this server, which whatever kills the run may have killed too.
      const count = 1 + Math.max(seen, state.crashesSinceLanding);
      this.#deaths.set(task.id, { landings, count });
      if (count > LIMITS.restarts)
        return `The run's supervisor died ${count} times with nothing landed in between.`;
    }
    try {
      const run = await this.#launcher.resume(state, task.dialect ?? undefined);
      if (run !== task.run) this.#store.served.moveTo(task.id, run);
      return null;
    } catch (error) {
      this.#onFault(error);
      return `The run could not be resumed. ${messageOf(error)}`;
    }
  }
}
