/**
 * A cache of results that never change, such as facts about git objects. The cache is emptied when
 * the weights of its results reach `limit`.
 */
export class Memo<T> {
  readonly #limit: number;
  readonly #weigh: (answer: T) => number;
  readonly #answers = new Map<string, Promise<T>>();
  #weight = 0;

  constructor(limit: number, weigh = (_: T) => 1) {
    this.#limit = limit;
    this.#weigh = weigh;
  }

  /** The result for `key`, if it has been asked for. Undefined too if that fails. */
  async peek(key: string): Promise<T | undefined> {
    return this.#answers.get(key)?.catch(() => undefined);
  }

  /** Returns the cached result for `key`, or computes it. A failure is not cached. */
  get(key: string, compute: () => Promise<T>): Promise<T> {
    const known = this.#answers.get(key);
    if (known) return known;
    if (this.#weight >= this.#limit) {
      this.#answers.clear();
      this.#weight = 0;
    }
    const answer = compute();
    this.#answers.set(key, answer);
    answer.then(
      (value) => (this.#weight += this.#weigh(value)),
      () => this.#answers.delete(key),
    );
    return answer;
  }
}
