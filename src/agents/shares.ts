import type { Usage } from "../rules/claims.ts";

/**
 * Divides one invocation's running total among the attempts that it serves. No agent says what each subagent spent,
 * so one who leaves keeps the share that it had then, and those who stay split the rest evenly.
 */
export class Shares {
  #total: Usage = { tokens: null, costUsd: null };
  readonly #taken = { tokens: 0, costUsd: 0 };
  #holders: number;

  constructor(holders: number) {
    this.#holders = holders;
  }

  /** What each of those who stay has spent so far. */
  get each(): Usage {
    const share = (key: keyof Usage) => {
      const total = this.#total[key];
      return total === null ? null : Math.max(0, total - this.#taken[key]) / this.#holders;
    };
    return { tokens: share("tokens"), costUsd: share("costUsd") };
  }

  update({ tokens, costUsd }: Usage): void {
    this.#total = { tokens: tokens ?? this.#total.tokens, costUsd: costUsd ?? this.#total.costUsd };
  }

  /** One holder's final share. */
  take(): Usage {
    const share = this.each;
    this.#taken.tokens += share.tokens ?? 0;
    this.#taken.costUsd += share.costUsd ?? 0;
    this.#holders--;
    return share;
  }
}
