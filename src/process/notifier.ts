/**
 * Wakes one waiter. A notification that comes while nobody waits is kept for the next wait, so none
 * is lost.
 */
export class Notifier {
  #isPending = false;
  #wake: (() => void) | null = null;

  get pending(): boolean {
    return this.#isPending;
  }

  readonly notify = (): void => {
    this.#isPending = true;
    this.#wake?.();
  };

  /** Resolves at the next notification, or after `timeoutMs`. */
  async wait(timeoutMs = 2 ** 31 - 1): Promise<void> {
    if (!this.#isPending) {
      const timer = setTimeout(this.notify, timeoutMs);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      clearTimeout(timer);
    }
    this.#isPending = false;
    this.#wake = null;
  }
}
