import path from "node:path";
import type { Repository } from "../git/repository.ts";
import type { ProcessResult, ProcessSpec } from "../process/run.ts";
import { innerTemplate, type Template } from "./inner-repository.ts";
import { type Provisioner, SetupError, type WorktreePaths } from "./provisioner.ts";
import type { SandboxAccess } from "./sandbox/policy.ts";
import { Shelf } from "./shelf.ts";
import { treeReaders, Worktree } from "./worktree.ts";

/** Starts a process that is to work in `sites`, and only there. */
export type Launcher = (
  spec: Omit<ProcessSpec, "owner"> & { needs?: SandboxAccess },
  ...sites: WorktreePaths[]
) => Promise<ProcessResult>;

export interface Checkout {
  commit: string;
  /** The commit that `commit` is to appear as uncommitted edits to. */
  head?: string;
  signal: AbortSignal;
  /** Where it must lie, under a `newFolder`. Such a worktree is not reused. */
  at?: string;
}

/** Reuses worktrees, since a reset is many times cheaper than a new checkout. Agents and checks never share a pool. */
export class WorktreePool {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #role: WorktreePaths["role"];
  readonly #provisioner: Provisioner;
  readonly #readers: ReturnType<typeof treeReaders>;
  readonly #shelf = new Shelf<Worktree>();
  readonly #coming = new Set<Promise<unknown>>();
  #template: Promise<Template> | undefined;
  #made = 0;
  /** How long the latest new checkout took, and the latest borrower's work. */
  #checkoutMs = 0;
  #workMs = 0;

  constructor(
    repository: Repository,
    folder: string,
    role: WorktreePaths["role"],
    provisioner: Provisioner,
  ) {
    this.#repository = repository;
    this.#folder = folder;
    this.#role = role;
    this.#provisioner = provisioner;
    this.#readers = treeReaders(repository);
  }

  /** Lends `work` a worktree that holds the commit and what set-up makes for it, and nothing else. */
  async use<T>(
    { commit, head = commit, signal, at }: Checkout,
    work: (worktree: Worktree) => Promise<T>,
  ): Promise<T> {
    const used = at ? undefined : await this.#take();
    const worktree = used ?? this.#newWorktree(at);
    const began = performance.now();
    let workBegan = began;
    try {
      const template = await this.#innerTemplate();
      try {
        await worktree.reset(commit, head, template);
        if (!used) this.#checkoutMs = performance.now() - began;
        await worktree.provide(this.#provisioner, commit, signal);
      } catch (error) {
        if (!(error instanceof SetupError) || head === commit) throw error;
        // The edits broke set-up, and only an agent can mend them. It gets the dependencies from before.
        await worktree.reset(head, head, template);
        await worktree.provide(this.#provisioner, head, signal);
        await worktree.reset(commit, head, template);
      }
      workBegan = performance.now();
      return await work(worktree);
    } finally {
      this.#workMs = performance.now() - workBegan;
      if (!at) this.#shelf.put(worktree);
    }
  }

  /** Checks `commit` out ahead of need, without set-up. A fault is left to be met again by the next borrower. */
  stock(commit: string): void {
    const worktree = this.#newWorktree();
    this.#prepare(
      worktree,
      this.#innerTemplate().then((template) => worktree.reset(commit, commit, template)),
    );
  }

  /** Starts to bring an idle worktree to `tree`, which is likely to be asked for. Its borrower still gets a reset. */
  anticipate(tree: string): void {
    const worktree = this.#shelf.takeIdle();
    if (worktree) this.#prepare(worktree, worktree.approach(tree));
  }

  /** Resolves once nothing is being prepared. */
  async settled(): Promise<void> {
    await Promise.all(this.#coming);
  }

  /** The path of an unused folder that goes when the pool does. */
  newFolder(name: string): string {
    return path.join(this.#folder, `${name}-${++this.#made}`);
  }

  #prepare(worktree: Worktree, work: Promise<unknown>): void {
    const ready: Promise<unknown> = work
      .catch(() => {})
      .then(() => {
        this.#coming.delete(ready);
        this.#shelf.put(worktree);
      });
    this.#coming.add(ready);
  }

  async #take(): Promise<Worktree | undefined> {
    if (this.#coming.size > 0) await Promise.race(this.#coming);
    while (this.#shelf.isEmpty && this.#coming.size > 0) await Promise.race(this.#coming);
    // While borrowers are quick, one of them will be done before another checkout would be.
    return this.#shelf.take(this.#workMs < this.#checkoutMs / 2 ? this.#checkoutMs : 0);
  }

  #newWorktree(at?: string): Worktree {
    return new Worktree(
      this.#repository,
      this.newFolder(this.#role),
      this.#role,
      at,
      this.#readers,
    );
  }

  #innerTemplate(): Promise<Template> {
    this.#template ??= innerTemplate(this.#repository);
    return this.#template;
  }
}
