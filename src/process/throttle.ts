/** Does `work` at most once an interval, and once more after the last request, so that a burst's end is not missed. */
export class Throttle {
  readonly #intervalMs: number;
  readonly #work: () => void;
  #isDue = false;
  #rest: NodeJS.Timeout | undefined;

  constructor(intervalMs: number, work: () => void) {
    this.#intervalMs = intervalMs;
    this.#work = work;
  }

  request(): void {
    this.#isDue = true;
    if (this.#rest) return;
    this.flush();
    this.#rest = setTimeout(() => this.#wake(), this.#intervalMs).unref();
  }

  /** Does now what is due, and leaves nothing for later. */
  flush(): void {
    clearTimeout(this.#rest);
    this.#rest = undefined;
    if (this.#isDue) this.#work();
    this.#isDue = false;
  }

  #wake(): void {
    this.#rest = undefined;
    try {
      if (this.#isDue) this.request();
    } catch {} // The work stays due, so the next caller meets the error, and can report it.
  }
}
