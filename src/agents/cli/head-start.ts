import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../../debug.ts";

/** Delays later runs of a CLI until the first has produced output, for at most `limitMs`. */
export class HeadStart {
  readonly #limitMs: number;
  readonly #over = new AbortController();
  #begun = false;

  constructor(limitMs: number) {
    this.#limitMs = limitMs;
  }

  async wait(signal: AbortSignal): Promise<void> {
    const first = !this.#begun;
    this.#begun = true;
    if (first) return;
    // The sleep rejects when it is cut short, which is the usual way for it to end.
    await sleep(this.#limitMs, undefined, {
      signal: AbortSignal.any([signal, this.#over.signal]),
    }).catch(ignoring("waiting for the first run of a CLI"));
  }

  releaseWaiters(): void {
    this.#over.abort();
  }
}
