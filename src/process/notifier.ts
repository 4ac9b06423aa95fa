/** Wakes one waiter. A ring while nobody waits is kept for the next wait, so none is lost. */
export class Notifier {
  #rung = false;
  #wake: (() => void) | null = null;

  get pending(): boolean {
    return this.#rung;
  }

  readonly notify = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Resolves at the next ring, or after `timeoutMs`. */
  async wait(timeoutMs = 2 ** 31 - 1): Promise<void> {
    if (!this.#rung) {
      const timer = setTimeout(this.notify, timeoutMs);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      clearTimeout(timer);
    }
    this.#rung = false;
    this.#wake = null;
  }
}
