// A worker's cached clones, and the pooled worktrees on each.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { ignoring } from "../debug.ts";
import type { WorkspaceSettings } from "../fleet/format.ts";
import { GitRemote } from "../fleet/remote.ts";
import { Git } from "../git/git.ts";
import { openRepository, type Repository } from "../git/repository.ts";
import { endOrphans } from "../process/end.ts";
import { requireDiskSpace } from "../process/resources.ts";
import { which } from "../process/which.ts";
import type { Home } from "../store/home.ts";
import { Workspace } from "../workspace/workspace.ts";
import { ownerName, ownersIn } from "../worktree/owners.ts";
import { removeFolder } from "../worktree/remove.ts";
import { pendingStopsIn, runPendingStops } from "../worktree/services/pending-stops.ts";
import { KeptWork } from "./kept-work.ts";

const MAX_IDLE_WORKSPACES = 4;

export interface Clone {
  repository: Repository;
  remote: GitRemote;
}

export class CloneCache {
  readonly kept: KeptWork;
  readonly #home: Home;
  readonly #settings: Settings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #say: (text: string) => void;
  readonly #clones = new Map<string, Promise<Clone>>();
  /** The open workspaces, in order of use, with the most recent last. */
  readonly #workspaces = new Map<string, { workspace: Workspace; users: number }>();
  readonly #name = ownerName("worker");
  #made = 0;

  constructor(home: Home, settings: Settings, env: NodeJS.ProcessEnv, say: (text: string) => void) {
    this.#home = home;
    this.#settings = settings;
    this.#env = env;
    this.#say = say;
    this.kept = new KeptWork(home, this.#name);
  }

  /** Cleans up after workers that were killed: ends their agents and removes their worktrees. */
  async open(): Promise<void> {
    // Creating this folder is what lets `proctor clean` see that this worker is running.
    mkdirSync(this.#home.worktrees(this.#name), { recursive: true });
    for (const { name, kind, isLive } of this.#home.existingWorktrees().flatMap(ownersIn)) {
      if (kind !== "worker" || isLive()) continue;
      const stops = this.#home.existingWorktrees(name).flatMap((folder) => pendingStopsIn(folder));
      for (const warning of await runPendingStops(stops, this.#home.owner(name), this.#env))
        this.#say(warning);
      await endOrphans(this.#home.owner(name));
      for (const folder of this.#home.existingWorktrees(name))
        if (!this.kept.isIn(folder)) await removeFolder(folder);
    }
  }

  /** Throws if a disk that a job writes to is full. */
  requireRoom(): void {
    requireDiskSpace([this.#home.path, this.#home.worktrees(this.#name)]);
  }

  /** The cached clone of `url`. The length of `commit` shows whether it uses SHA-1 or SHA-256. */
  cloneOf(url: string, commit: string): Promise<Clone> {
    const clone =
      this.#clones.get(url) ?? this.#clone(url, commit.length === 64 ? "sha256" : "sha1");
    this.#clones.set(url, clone);
    // The caller gets the error. Forgetting the clone lets the next job try again.
    clone.catch(() => this.#clones.delete(url));
    return clone;
  }

  async use<T>(
    { repository }: Clone,
    workplace: WorkspaceSettings,
    work: (workspace: Workspace) => Promise<T>,
  ): Promise<T> {
    const key = JSON.stringify([repository.root, workplace]);
    const entry = this.#workspaces.get(key) ?? {
      workspace: this.#workspaceFor(repository, workplace),
      users: 0,
    };
    this.#workspaces.delete(key);
    this.#workspaces.set(key, entry);
    entry.users++;
    try {
      return await work(entry.workspace);
    } finally {
      entry.users--;
      await this.#closeIdle(MAX_IDLE_WORKSPACES);
    }
  }

  async close(): Promise<void> {
    try {
      await this.#closeIdle(0);
    } finally {
      // A `git cat-file` process left running would keep the worker from exiting.
      for (const clone of await Promise.allSettled(this.#clones.values()))
        if (clone.status === "fulfilled") clone.value.repository.objects.close();
    }
    const folder = this.#home.worktrees(this.#name);
    if (!this.kept.isIn(folder)) await removeFolder(folder);
  }

  async #clone(url: string, hash: string): Promise<Clone> {
    const name = /([\w-]+?)(\.git)?\/*$/.exec(url)?.[1] ?? "repository";
    const folder = path.join(this.#home.clones, digest(url), name);
    mkdirSync(folder, { recursive: true });
    if (!existsSync(path.join(folder, ".git/objects")))
      await new Git(folder, this.#env).run([
        "init",
        "--quiet",
        "--template=",
        `--object-format=${hash}`,
      ]);
    if (which("git-lfs", this.#env))
      await new Git(folder, this.#env)
        .run(["lfs", "install", "--local", "--skip-repo"])
        .catch(ignoring("setting up Git LFS"));
    const repository = await openRepository(folder, this.#env);
    return { repository, remote: new GitRemote(repository, url) };
  }

  #workspaceFor(repository: Repository, workplace: WorkspaceSettings): Workspace {
    return new Workspace({
      ...{ repository, home: this.#home, env: this.#env },
      settings: { ...this.#settings, ...workplace, copy: [] },
      run: this.#name,
      name: String(++this.#made),
      checkout: () => this.#checkoutOf(repository),
      onInstall: (command) => this.#say(`Setting up: ${command}`),
      onWarning: this.#say,
    });
  }

  /**
   * The checkout that the worker was started in, if it is of the same project, or else the clone. A
   * worker often inherits the active environment of such a checkout.
   */
  async #checkoutOf(clone: Repository): Promise<Git> {
    const here = new Git(process.cwd(), this.#env);
    const top = await here.text(["rev-parse", "--show-toplevel"], { allow: [128] });
    const first =
      top &&
      (await here.text(["rev-list", "--max-parents=0", "-1", "HEAD", "--"], { allow: [128] }));
    return first && (await clone.objects.info(first)) ? new Git(top, this.#env) : clone.git;
  }

  async #closeIdle(kept: number): Promise<void> {
    const idle = [...this.#workspaces].filter(([, { users }]) => users === 0);
    const surplus = idle.slice(0, Math.max(0, idle.length - kept));
    const keepAgents = this.kept.isIn(this.#home.worktrees(this.#name));
    for (const [key] of surplus) this.#workspaces.delete(key);
    await Promise.all(surplus.map(([, { workspace }]) => workspace.close({ keepAgents })));
  }
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);
