/** Wakes one waiter. A ring while nobody waits is kept for the next wait, so none is lost. */
export class Bell {
  #rung = false;
  #wake: (() => void) | null = null;

  get rung(): boolean {
    return this.#rung;
  }

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Resolves at the next ring, or after `timeoutMs`. */
  async wait(timeoutMs = 2 ** 31 - 1): Promise<void> {
    if (!this.#rung) {
      const timer = setTimeout(this.ring, timeoutMs);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      clearTimeout(timer);
    }
    this.#rung = false;
    this.#wake = null;
  }
}
