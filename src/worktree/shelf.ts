/** Things that are not in use, and those who wait for one. */
export class Shelf<T> {
  readonly #idle: T[] = [];
  readonly #waiting = new Set<(thing?: T) => void>();

  get isEmpty(): boolean {
    return this.#idle.length === 0;
  }

  put(thing: T): void {
    const [first] = this.#waiting;
    if (first) first(thing);
    else this.#idle.push(thing);
  }

  takeIdle(): T | undefined {
    return this.#idle.pop();
  }

  /** The one that was put back last, or the next to be within `patienceMs`. */
  take(patienceMs: number): Promise<T | undefined> {
    if (!this.isEmpty || patienceMs === 0) return Promise.resolve(this.#idle.pop());
    return new Promise((resolve) => {
      const serve = (thing?: T) => {
        clearTimeout(timer);
        this.#waiting.delete(serve);
        resolve(thing);
      };
      const timer = setTimeout(serve, patienceMs);
      this.#waiting.add(serve);
    });
  }
}
