/** Lengths are in characters. Proctor's docs/reference/limits.md states them. */
export const BOUNDS = {
  turns: 12,
  message: 4000,
  refusals: 3,
  name: 64,
  intent: 2000,
  brief: 20_000,
  networks: 50,
  terms: 50,
  termValue: 500,
  options: 100,
  facts: 200,
  queries: 10,
  queryWords: 32,
  candidates: 30,
  sessions: 100,
  /** Times that one deal may wake a review with no turn taken in between. */
  stallWakes: 3,
  guestIntents: 100,
  /** With the closed ones. */
  guestIntentsEver: 1000,
  /** Open at once, for one guest at one host. */
  guestDeals: 1000,
  dealsPerPage: 25,
} as const;
