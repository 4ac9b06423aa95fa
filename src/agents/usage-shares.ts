import type { Usage } from "../rules/claims.ts";

/**
 * Divides one invocation's usage among the attempts that it serves. No agent says what each
 * subagent spent, so an attempt that finishes keeps its share at that moment, and the remaining
 * attempts split the rest evenly.
 */
export class UsageShares {
  #total: Usage = { tokens: null, costUsd: null };
  readonly #taken = { tokens: 0, costUsd: 0 };
  #attempts: number;

  constructor(attempts: number) {
    this.#attempts = attempts;
  }

  /** What each remaining attempt has spent so far. */
  get each(): Usage {
    const share = (key: keyof Usage) => {
      const total = this.#total[key];
      return total === null ? null : Math.max(0, total - this.#taken[key]) / this.#attempts;
    };
    return { tokens: share("tokens"), costUsd: share("costUsd") };
  }

  update({ tokens, costUsd }: Usage): void {
    this.#total = { tokens: tokens ?? this.#total.tokens, costUsd: costUsd ?? this.#total.costUsd };
  }

  /** Removes one attempt from the split, and returns its final share. */
  take(): Usage {
    const share = this.each;
    this.#taken.tokens += share.tokens ?? 0;
    this.#taken.costUsd += share.costUsd ?? 0;
    this.#attempts--;
    return share;
  }
}
