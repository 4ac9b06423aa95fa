import { HostLink, type Venue } from "./away/link.ts";
import { type Guest, receive } from "./away/receive.ts";
import { Principal } from "./host/principal.ts";
import { DealReviewRun } from "./host/reviews.ts";
import { TurnRun } from "./host/turns.ts";
import type { RunOptions } from "./run/options.ts";
import { Runner } from "./run/runner.ts";
import type { Database } from "./store/database.ts";
import { HOST, type PrincipalRecord, principals } from "./store/intents.ts";

/** Keeps the deals of one database, and checks every effect of every agent. It holds no state of its own. */
export class Host {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  principals(): PrincipalRecord[] {
    return principals(this.#db);
  }

  /** This is not authentication: whoever holds the database can be anyone in it. */
  as(principal: string): Principal {
    return new Principal(this.#db, principal);
  }

  /** Reviews, discovers, opens and takes turns until nothing can move. */
  run(options: RunOptions = {}): Promise<void> {
    return new Runner(this.#db, options).run();
  }

  /** For a runtime that does its own scheduling. Null unless that executor can take the deal's next turn now. */
  beginTurn(deal: string, executor = HOST): TurnRun | null {
    return TurnRun.begin(this.#db, deal, executor);
  }

  /** The same, for the review of an intent, by its id. */
  beginReview(intent: string, executor = HOST): DealReviewRun | null {
    return DealReviewRun.begin(this.#db, intent, executor);
  }

  /** Answers one request of a guest on another machine, whose credential the caller has checked. */
  receive(guest: Guest, request: unknown): object {
    return receive(this.#db, guest, request);
  }

  /** Exchanges news with another host once, taking no turn. */
  async sync(venue: Venue, signal?: AbortSignal): Promise<void> {
    await new HostLink(this.#db, venue).sync(signal);
  }
}
