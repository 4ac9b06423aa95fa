import { logIgnored } from "../debug.ts";

/**
 * Does `work` at most once an interval, and once more after the last request, so that a burst's end
 * is not missed.
 */
export class Throttle {
  readonly #intervalMs: number;
  readonly #work: () => void;
  #isDue = false;
  #cooldown: NodeJS.Timeout | undefined;

  constructor(intervalMs: number, work: () => void) {
    this.#intervalMs = intervalMs;
    this.#work = work;
  }

  request(): void {
    this.#isDue = true;
    if (this.#cooldown) return;
    this.flush();
    this.#cooldown = setTimeout(() => this.#endCooldown(), this.#intervalMs).unref();
  }

  /** Does any requested work at once, and cancels the timer. */
  flush(): void {
    clearTimeout(this.#cooldown);
    this.#cooldown = undefined;
    if (this.#isDue) this.#work();
    this.#isDue = false;
  }

  #endCooldown(): void {
    this.#cooldown = undefined;
    try {
      if (this.#isDue) this.request();
    } catch (error) {
      // The work stays due, so the next caller meets the error, and can report it.
      logIgnored("doing throttled work on a timer", error);
    }
  }
}
