/** Remembers answers about git's objects, which never change, until their weights add up to `limit`. */
export class Memo<T> {
  readonly #limit: number;
  readonly #weigh: (answer: T) => number;
  readonly #answers = new Map<string, Promise<T>>();
  #weight = 0;

  constructor(limit: number, weigh = (_: T) => 1) {
    this.#limit = limit;
    this.#weigh = weigh;
  }

  /** A failure is not remembered. */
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
