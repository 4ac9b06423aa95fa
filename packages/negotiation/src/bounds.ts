/**
 * The size limits of all input, with lengths in characters. Proctor's docs/limits.md lists them.
 */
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
  weight: 1_000_000,
  facts: 200,
  queries: 10,
  queryWords: 32,
  candidates: 30,
  sessions: 100,
  quantity: 1000,
  /** How often one stalled deal may request a deal review with no turn taken in between. */
  stallWakes: 3,
  guestIntents: 100,
  /** A guest's intents at one host, including closed ones. */
  guestIntentsEver: 1000,
  /** The deals that one guest may have open at one host. */
  guestDeals: 1000,
  dealsPerPage: 25,
  /** How many of an agent's latest messages about one intent the inbox shows. */
  inboxMessages: 10,
} as const;
