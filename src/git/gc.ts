// `git gc --prune=now` deletes every object that no ref reaches, even one written a moment ago.
import { readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { logIgnored } from "../debug.ts";
import { processTable } from "../process/table.ts";
import type { Repository } from "./repository.ts";

const POLL_MS = 50;

/** Notices a `git gc` that overlaps some work. While none does, this starts no process. */
export class GcWatch {
  readonly #repository: Repository;
  readonly #wasRunning: boolean;
  readonly #before: string;

  constructor(repository: Repository) {
    this.#repository = repository;
    this.#before = this.#stamp();
    this.#wasRunning = this.#isRunning();
  }

  /** Whether a gc may have run since this watch began. */
  sawGc(): boolean {
    return this.#wasRunning || this.#isRunning() || this.#stamp() !== this.#before;
  }

  /** Waits until no gc is running, or `signal` aborts. */
  async settled(signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted && this.#isRunning()) await sleep(POLL_MS);
  }

  /**
   * Throws a `GitError` if a gc has deleted anything that `commit` adds to `base`. Call this once a
   * ref holds the commit: a later gc then keeps it, but one that began earlier may not.
   */
  async requireWhole(commit: string, base: string, signal?: AbortSignal): Promise<void> {
    if (!this.sawGc()) return;
    await this.settled(signal);
    await this.#repository.git.run(["rev-list", "--objects", "--quiet", commit, `^${base}`, "--"]);
  }

  #isRunning(): boolean {
    const file = path.join(this.#repository.gitDir, "gc.pid");
    const written = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    // Git itself takes a file of this age to be stale.
    if (!written || Date.now() - written > 12 * 3_600_000) return false;
    try {
      const [pid, host] = readFileSync(file, "utf8").trim().split(" ");
      return host === hostname() && Boolean(processTable.find(Number(pid)));
    } catch (error) {
      logIgnored("reading which process runs git gc", error);
      return false;
    }
  }

  /** Each gc rewrites the packed refs and the packs. */
  #stamp(): string {
    return ["packed-refs", "objects/pack"]
      .map((name) => statSync(path.join(this.#repository.gitDir, name), { throwIfNoEntry: false }))
      .map((stats) => `${stats?.ino} ${stats?.ctimeMs}`)
      .join();
  }
}
