// Caches the journals and statuses of all runs, for `watch` and the server, which stay up.

import { existsSync } from "node:fs";
import { Git, GitError } from "../git/git.ts";
import { type Ref, readBranches } from "../git/placement.ts";
import type { RunIdentity } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import { StoreDamaged } from "../store/database.ts";
import type { Journal } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { sha256 } from "../text/hash.ts";
import { damagedStatus, statusOf } from "./status.ts";

/**
 * How often the store is polled. SQLite does not announce another process's commits, and a
 * supervisor's death commits nothing. One poll takes microseconds.
 */
const POLL_STORE_MS = 200;
/** Branches are polled less often, because reading them starts a git process. */
const POLL_BRANCHES_MS = 2000;
const JOURNALS_KEPT = 32;

/** A checkout's branches at one moment. Null if it cannot be read. */
type BranchSnapshot = { git: Git; branches: Ref[]; stamp: string } | null;

export class JournalCache {
  readonly #store: Store;
  /** The open journals by run id, with the most recently used last. */
  readonly #journals = new Map<string, Journal>();
  readonly #statuses = new Map<string, { stamp: string; status: RunStatus }>();
  readonly #gits = new Map<string, Git>();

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
    // The journal of a run that is up is kept, so that `watch` notices if its process dies.
    if (this.#journals.size > JOURNALS_KEPT) {
      const [oldest = ""] = [...this.#journals].find(([, one]) => !one.isLive()) ?? [];
      this.#journals.delete(oldest);
    }
    journal.refresh();
    return journal;
  }

  /** As `journal`, for a caller that goes on to other runs if this one's record is damaged. */
  journalOrDamage(run: RunIdentity): Journal | StoreDamaged {
    try {
      return this.journal(run.id) ?? this.#store.journal(run);
    } catch (error) {
      if (error instanceof StoreDamaged) return error;
      throw error;
    }
  }

  status(journal: Journal): RunStatus {
    return journal.isLive()
      ? journal.status()
      : this.#statusOf(journal.state, journal.seq, new Map());
  }

  /**
   * The status of each of `runs`: by default all, the most recently started first. A status is
   * recomputed only if the run is up, or its facts or branches have changed.
   */
  statuses(runs = this.#store.allRuns()): RunStatus[] {
    const snapshots = new Map<string, BranchSnapshot>();
    return runs.map((run) => {
      try {
        return this.#statusOf(run, this.#store.latestFact(run), snapshots);
      } catch (error) {
        if (!(error instanceof StoreDamaged)) throw error;
        return damagedStatus(run, error);
      }
    });
  }

  /**
   * Calls `listener` after each change to the store, and after a run that was looked at dies or its
   * branches move.
   */
  watch(listener: () => void): () => void {
    const stops = [
      poll(POLL_STORE_MS, listener, () => {
        const live = [...this.#journals.values()].filter((journal) => journal.isLive());
        return `${this.#store.revision()} ${live.map(({ state }) => state.id).sort()}`;
      }),
      poll(POLL_BRANCHES_MS, listener, () =>
        [...this.#gits.keys()].map((folder) => this.#read(folder)?.stamp).join(),
      ),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }

  #statusOf(run: RunIdentity, seq: number, snapshots: Map<string, BranchSnapshot>): RunStatus {
    const store = this.#store;
    const folder = existsSync(run.root) ? run.root : (store.repositoryOf(run) ?? run.root);
    if (!snapshots.has(folder)) snapshots.set(folder, this.#read(folder));
    const snapshot = snapshots.get(folder);
    const stamp = `${seq} ${store.isReplaced(run)} ${snapshot?.stamp}`;
    const known = this.#statuses.get(run.id);
    if (known?.stamp === stamp && known.status.state !== "running") return known.status;

    const journal = this.journal(run.id) ?? store.journal(run);
    const status = snapshot
      ? statusOf({ store, repository: snapshot }, journal, snapshot.branches)
      : journal.status();
    status.replaced = store.isReplaced(run);
    if (status.replaced) status.resumable = false;
    if (!snapshot)
      status.warnings = [
        ...status.warnings,
        `${run.root} cannot be read, so ${run.branch} may have changed since.`,
      ];
    this.#statuses.set(run.id, { stamp, status });
    return status;
  }

  #read(folder: string): BranchSnapshot {
    if (!existsSync(folder)) return null;
    const git = this.#gits.get(folder) ?? new Git(folder, process.env);
    this.#gits.set(folder, git);
    try {
      const branches = readBranches(git);
      return { git, branches, stamp: sha256(JSON.stringify(branches)) };
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
  }
}

function poll(everyMs: number, onChange: () => void, look: () => string): () => void {
  let seen = look();
  const timer = setInterval(() => {
    const now = look();
    if (now === seen) return;
    seen = now;
    onChange();
  }, everyMs);
  return () => clearInterval(timer);
}
