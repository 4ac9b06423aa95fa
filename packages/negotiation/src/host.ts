import { HostLink, type Venue } from "./away/link.ts";
import { type Guest, receive } from "./away/receive.ts";
import { Principal } from "./host/principal.ts";
import { DealReviewRun } from "./host/reviews.ts";
import { TurnRun } from "./host/turns.ts";
import type { RunOptions } from "./run/options.ts";
import { Runner } from "./run/runner.ts";
import type { Database } from "./store/database.ts";
import { HOST, type PrincipalRecord, principals } from "./store/intents.ts";
import { lastSync } from "./store/syncs.ts";

/**
 * The library's entry point. It manages the deals in one database and checks everything that agents
 * do to them. All state is in the database.
 */
export class Host {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  principals(): PrincipalRecord[] {
    return principals(this.#db);
  }

  /**
   * Acts as the named principal. There is no authentication: whoever has the database can act as
   * anyone in it.
   */
  as(principal: string): Principal {
    return new Principal(this.#db, principal);
  }

  /** Runs deal reviews and takes turns until no deal can make progress. */
  run(options: RunOptions = {}): Promise<void> {
    return new Runner(this.#db, options).run();
  }

  /**
   * Begins a deal's next turn, for callers that do their own scheduling. Returns null unless
   * `executor` can take that turn now.
   */
  beginTurn(deal: string, executor = HOST): TurnRun | null {
    return TurnRun.begin(this.#db, deal, executor);
  }

  /**
   * Begins the deal review of the intent with this id. Returns null unless one is due from
   * `executor`.
   */
  beginReview(intent: string, executor = HOST): DealReviewRun | null {
    return DealReviewRun.begin(this.#db, intent, executor);
  }

  /** Answers one request of a guest on another machine, whose credential the caller has checked. */
  receive(guest: Guest, request: unknown): object {
    return receive(this.#db, guest, request);
  }

  /** Syncs once with a host on another machine, without taking any turn. */
  async sync(venue: Venue, signal?: AbortSignal): Promise<void> {
    await new HostLink(this.#db, venue).sync(signal);
  }

  /** When a host on another machine last answered, to within ten seconds. Null if unknown. */
  lastHeard({ name, principal }: Pick<Venue, "name" | "principal">): number | null {
    return lastSync(this.#db, name, principal);
  }
}
