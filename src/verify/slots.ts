interface SlotHolder {
  label: string;
  alone: boolean;
  goesFirst: boolean;
  /** Set for a task of low priority. Aborting it makes the task give up its slot. */
  yielding: AbortController | null;
  /** The labels of the tasks that ran at the same time as this one. */
  concurrent: Set<string>;
  begin(): void;
}

interface SlotRequest {
  label: string;
  alone: boolean;
  /** The task starts before those that are already waiting, unless they asked for this too. */
  goesFirst?: boolean;
  signal: AbortSignal;
}

const rankOf = ({ goesFirst, yielding }: SlotHolder) => (yielding ? 2 : goesFirst ? 0 : 1);

/**
 * Lets a bounded number of tasks run at once, and lets one ask to run alone. Tasks of one rank start
 * in the order in which they came.
 */
export class Slots {
  readonly #size: number;
  readonly #waiting = new Set<SlotHolder>();
  readonly #running = new Set<SlotHolder>();

  constructor(size: number) {
    this.#size = size;
  }

  run<T>(request: SlotRequest, task: () => Promise<T>) {
    return this.#run(request, null, task);
  }

  /**
   * Starts a task once nothing else runs or waits. If another task then needs its slot, its signal
   * is aborted, and it starts again later.
   */
  async runWhenIdle<T>(request: SlotRequest, task: (signal: AbortSignal) => Promise<T>) {
    for (;;) {
      const yielding = new AbortController();
      const signal = AbortSignal.any([request.signal, yielding.signal]);
      try {
        const result = await this.#run(request, yielding, () => task(signal));
        if (!yielding.signal.aborted) return result;
      } catch (error) {
        if (!yielding.signal.aborted) throw error;
      }
    }
  }

  async #run<T>(
    { label, alone, goesFirst = false, signal }: SlotRequest,
    yielding: AbortController | null,
    task: () => Promise<T>,
  ): Promise<{ value: T; concurrent: Set<string> }> {
    signal.throwIfAborted();
    const entry: SlotHolder = {
      label,
      alone,
      goesFirst,
      yielding,
      concurrent: new Set(),
      begin: () => {},
    };
    let leave = () => {};
    try {
      await new Promise<void>((resolve, reject) => {
        entry.begin = resolve;
        leave = () => reject(signal.reason);
        signal.addEventListener("abort", leave);
        this.#waiting.add(entry);
        this.#admit();
      });
      return { value: await task(), concurrent: entry.concurrent };
    } finally {
      signal.removeEventListener("abort", leave);
      this.#waiting.delete(entry);
      this.#running.delete(entry);
      this.#admit();
    }
  }

  #admit(): void {
    const byPriority = [...this.#waiting].sort((a, b) => rankOf(a) - rankOf(b));
    for (const entry of byPriority) {
      const others = [...this.#running];
      const limit = entry.alone || entry.yielding ? 1 : this.#size;
      if (others.length >= limit || others[0]?.alone) {
        if (!entry.yielding) for (const other of others) other.yielding?.abort();
        return;
      }
      for (const other of others) {
        other.concurrent.add(entry.label);
        entry.concurrent.add(other.label);
      }
      this.#waiting.delete(entry);
      this.#running.add(entry);
      entry.begin();
    }
  }
}
