// Every run in the store, for a process that stays up to show them.
import type { RunStatus } from "../rules/status.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";

/** SQLite cannot tell one process of another's commit, and a death is no commit at all. A look costs microseconds. */
const LOOK_EVERY_MS = 200;
const JOURNALS_KEPT = 32;

export class Catalog {
  readonly #store: Store;
  /** The most recently used last. */
  readonly #journals = new Map<string, Journal>();
  readonly #statuses = new Map<string, { seq: number; status: RunStatus }>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** A run's journal, brought up to date. */
  journal(id: string): Journal | undefined {
    const run = this.#store.run(id);
    const journal = run && (this.#journals.get(id) ?? this.#store.journal(run));
    this.#journals.delete(id);
    if (!journal) return undefined;
    this.#journals.set(id, journal);
    const [oldest = ""] = this.#journals.keys();
    if (this.#journals.size > JOURNALS_KEPT) this.#journals.delete(oldest);
    journal.refresh();
    return journal;
  }

  /** The latest to start first. Only runs that are up, or that have changed, are worked out again. */
  statuses(): RunStatus[] {
    return this.#store.latestFacts().flatMap(({ id, seq }) => {
      const known = this.#statuses.get(id);
      if (known?.seq === seq && known.status.state !== "running") return known.status;
      const status = this.journal(id)?.status();
      if (status) this.#statuses.set(id, { seq, status });
      return status ?? [];
    });
  }

  /** Calls `listener` after each change to the store, and after the death of a run that was looked at, until stopped. */
  watch(listener: () => void): () => void {
    const look = () => {
      const live = [...this.#journals.values()].filter((journal) => journal.isLive());
      return `${this.#store.revision()} ${live.map(({ state }) => state.id).sort()}`;
    };
    let seen = look();
    const timer = setInterval(() => {
      const now = look();
      if (now === seen) return;
      seen = now;
      listener();
    }, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }
}
