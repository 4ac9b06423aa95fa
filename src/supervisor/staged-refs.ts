// Keeps the commits that are being verified safe from `git gc`, until the run ends.
import { deleteRefs, listRefs, setRef } from "../git/branch.ts";
import type { Committer } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";

/** The refs are reused in turn. A commit that loses its ref, and is then pruned, is made again. */
const REFS = 256;

export class StagedRefs {
  readonly #repository: Repository;
  readonly #prefix: string;
  /** The writes that are under way or have failed, by their commit. */
  readonly #writes = new Map<string, Promise<void>>();
  #made = 0;

  constructor(repository: Repository, run: string) {
    this.#repository = repository;
    this.#prefix = `refs/proctor/staged/${run}`;
  }

  /** As `commit`, and starts putting each commit under a ref. Its checks need not wait for that. */
  keeping(commit: Committer): Committer {
    return async (...args) => {
      const id = await commit(...args);
      const write = setRef(this.#repository, `${this.#prefix}/${this.#made++ % REFS}`, id);
      this.#writes.set(id, write);
      write.then(() => this.#writes.delete(id)).catch(() => {}); // `kept` throws the error.
      return id;
    };
  }

  /** Resolves once the ref of `commit` has been written. */
  async kept(commit: string): Promise<void> {
    await this.#writes.get(commit);
  }

  async release(): Promise<void> {
    await Promise.allSettled(this.#writes.values());
    await deleteRefs(this.#repository, await listRefs(this.#repository, this.#prefix));
  }
}
