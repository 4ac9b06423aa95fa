// Keeps a guest's copy of other hosts' deals up to date for as long as a dashboard is open.
import type { DealContext } from "../actions/deal/context.ts";
import { SYNC_EVERY_MS, syncWithHosts, venuesOf } from "../deals/network/memberships.ts";

export class HostFollower {
  readonly #deals: DealContext;
  readonly #onFault: (error: unknown) => void;
  #pages = 0;
  #isLooping = false;

  constructor(deals: DealContext, onFault: (error: unknown) => void) {
    this.#deals = deals;
    this.#onFault = onFault;
  }

  /** Counts one more open page. Returns the function to call when that page has gone. */
  follow(): () => void {
    this.#pages++;
    if (!this.#isLooping) void this.#sync();
    return () => this.#pages--;
  }

  async #sync(): Promise<void> {
    this.#isLooping = this.#pages > 0;
    if (!this.#isLooping) return;
    try {
      // A host that is down needs no report, as each of its deals says when it was last heard from.
      await syncWithHosts(this.#deals.host, venuesOf(this.#deals.store));
    } catch (error) {
      // With no page left, the server may have closed the store under this sync.
      if (this.#pages > 0) this.#onFault(error);
    }
    setTimeout(() => this.#sync(), SYNC_EVERY_MS).unref();
  }
}
