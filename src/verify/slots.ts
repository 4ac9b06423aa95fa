interface Turn {
  label: string;
  alone: boolean;
  /** The labels of the turns that it overlapped. */
  company: Set<string>;
  begin(): void;
}

/** Lets a bounded number of tasks run at once, first come first served, and lets one ask to run alone. */
export class Slots {
  readonly #size: number;
  readonly #waiting = new Set<Turn>();
  readonly #running = new Set<Turn>();

  constructor(size: number) {
    this.#size = size;
  }

  async run<T>(
    { label, alone, signal }: { label: string; alone: boolean; signal: AbortSignal },
    task: () => Promise<T>,
  ): Promise<{ value: T; company: Set<string> }> {
    signal.throwIfAborted();
    const turn: Turn = { label, alone, company: new Set(), begin: () => {} };
    let leave = () => {};
    try {
      await new Promise<void>((resolve, reject) => {
        turn.begin = resolve;
        leave = () => reject(signal.reason);
        signal.addEventListener("abort", leave);
        this.#waiting.add(turn);
        this.#admit();
      });
      return { value: await task(), company: turn.company };
    } finally {
      signal.removeEventListener("abort", leave);
      this.#waiting.delete(turn);
      this.#running.delete(turn);
      this.#admit();
    }
  }

  #admit(): void {
    for (const turn of this.#waiting) {
      const others = [...this.#running];
      if (others.length >= (turn.alone ? 1 : this.#size) || others[0]?.alone) return;
      for (const other of others) {
        other.company.add(turn.label);
        turn.company.add(other.label);
      }
      this.#waiting.delete(turn);
      this.#running.add(turn);
      turn.begin();
    }
  }
}
