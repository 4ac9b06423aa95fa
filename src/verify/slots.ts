interface Task {
  label: string;
  alone: boolean;
  /** The labels of the tasks that ran at the same time as this one. */
  concurrent: Set<string>;
  begin(): void;
}

/**
 * Lets a bounded number of tasks run at once, first come first served, and lets one ask to run
 * alone.
 */
export class Slots {
  readonly #size: number;
  readonly #waiting = new Set<Task>();
  readonly #running = new Set<Task>();

  constructor(size: number) {
    this.#size = size;
  }

  async run<T>(
    { label, alone, signal }: { label: string; alone: boolean; signal: AbortSignal },
    task: () => Promise<T>,
  ): Promise<{ value: T; concurrent: Set<string> }> {
    signal.throwIfAborted();
    const entry: Task = { label, alone, concurrent: new Set(), begin: () => {} };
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
    for (const entry of this.#waiting) {
      const others = [...this.#running];
      if (others.length >= (entry.alone ? 1 : this.#size) || others[0]?.alone) return;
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
