interface SharedTask<T> {
  result: Promise<T>;
  controller: AbortController;
  waiters: number;
}

/**
 * Caches the latest results by key, and lets callers share a task that is under way. A task is
 * aborted once no caller waits for it.
 */
export class TaskCache<T> {
  readonly #capacity: number;
  readonly #weigh: (value: T) => number;
  readonly #running = new Map<string, SharedTask<T>>();
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #results = new Map<string, T>();
  #weight = 0;

  /** The results that are kept weigh at most `capacity` together. */
  constructor(capacity: number, weigh = (_: T) => 1) {
    this.#capacity = capacity;
    this.#weigh = weigh;
  }

  async get(
    key: string,
    signal: AbortSignal,
    start: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    signal.throwIfAborted();
    const known = this.#results.get(key);
    if (known !== undefined) return this.set(key, known);

    const task = this.#running.get(key) ?? this.#start(key, start);
    task.waiters++;
    let leave = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        leave = () => reject(signal.reason);
        signal.addEventListener("abort", leave);
        task.result.then(resolve, reject);
      });
    } finally {
      signal.removeEventListener("abort", leave);
      if (--task.waiters === 0 && this.#running.get(key) === task) {
        this.#running.delete(key);
        task.controller.abort();
      }
    }
  }

  set(key: string, value: T): T {
    this.#drop(key);
    this.#results.set(key, value);
    this.#weight += this.#weigh(value);
    for (const oldest of this.#results.keys()) {
      if (this.#weight <= this.#capacity) break;
      this.#drop(oldest);
    }
    return value;
  }

  /** Drops `value`, unless a newer result has taken its place. */
  forget(key: string, value: T): void {
    if (this.#results.get(key) === value) this.#drop(key);
  }

  /** Resolves once the tasks that were abandoned have ended too. */
  async idle(): Promise<void> {
    await Promise.all(this.#unfinished);
  }

  #drop(key: string): void {
    const value = this.#results.get(key);
    if (value !== undefined) this.#weight -= this.#weigh(value);
    this.#results.delete(key);
  }

  #start(key: string, start: (signal: AbortSignal) => Promise<T>): SharedTask<T> {
    const controller = new AbortController();
    const result = start(controller.signal).then((value) => {
      controller.signal.throwIfAborted(); // A task that was cut short has no result.
      this.#running.delete(key);
      return this.set(key, value);
    });
    const ended: Promise<unknown> = result
      .catch(() => {}) // Whoever waits for `result` gets the error.
      .then(() => this.#unfinished.delete(ended));
    this.#unfinished.add(ended);
    const task = { result, controller, waiters: 0 };
    this.#running.set(key, task);
    return task;
  }
}
