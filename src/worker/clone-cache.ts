// A worker's cached clones, and the pooled worktrees on each.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import type { Workplace } from "../fleet/format.ts";
import { Remote } from "../fleet/remote.ts";
import { Git } from "../git/git.ts";
import { openRepository, type Repository } from "../git/repository.ts";
import { endOrphans } from "../process/end.ts";
import type { Home } from "../store/home.ts";
import { Workspace } from "../workspace/workspace.ts";
import { ownerName, ownersIn } from "../worktree/owners.ts";
import { removeFolder } from "../worktree/remove.ts";

const IDLE_WORKSHOPS = 4;

export interface Clone {
  repository: Repository;
  remote: Remote;
}

export class CloneCache {
  readonly #home: Home;
  readonly #settings: Settings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #say: (text: string) => void;
  readonly #clones = new Map<string, Promise<Clone>>();
  /** The most recently used last. */
  readonly #workshops = new Map<string, { workshop: Workspace; users: number }>();
  readonly #name = ownerName("worker");
  #made = 0;

  constructor(home: Home, settings: Settings, env: NodeJS.ProcessEnv, say: (text: string) => void) {
    this.#home = home;
    this.#settings = settings;
    this.#env = env;
    this.#say = say;
  }

  /** Ends the agents of this store's workers that were killed, and removes their worktrees. */
  async open(): Promise<void> {
    mkdirSync(this.#home.worktrees(this.#name), { recursive: true }); // From here on `proctor clean` sees this worker.
    for (const { name, kind, isLive } of ownersIn(this.#home.worktrees())) {
      if (kind !== "worker" || isLive()) continue;
      await endOrphans(this.#home.owner(name));
      await removeFolder(this.#home.worktrees(name));
    }
  }

  /** `commit` shows which kind of hash the repository uses. */
  cloneOf(url: string, commit: string): Promise<Clone> {
    const clone =
      this.#clones.get(url) ?? this.#clone(url, commit.length === 64 ? "sha256" : "sha1");
    this.#clones.set(url, clone);
    clone.catch(() => this.#clones.delete(url));
    return clone;
  }

  async use<T>(
    { repository }: Clone,
    workplace: Workplace,
    work: (workshop: Workspace) => Promise<T>,
  ): Promise<T> {
    const key = JSON.stringify([repository.root, workplace]);
    const entry = this.#workshops.get(key) ?? {
      workshop: this.#workshopFor(repository, workplace),
      users: 0,
    };
    this.#workshops.delete(key);
    this.#workshops.set(key, entry);
    entry.users++;
    try {
      return await work(entry.workshop);
    } finally {
      entry.users--;
      await this.#closeIdle(IDLE_WORKSHOPS);
    }
  }

  async close(): Promise<void> {
    try {
      await this.#closeIdle(0);
    } finally {
      // An open reader would keep the worker from exiting.
      for (const clone of await Promise.allSettled(this.#clones.values()))
        if (clone.status === "fulfilled") clone.value.repository.objects.close();
    }
    await removeFolder(this.#home.worktrees(this.#name));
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
    const repository = await openRepository(folder, this.#env);
    return { repository, remote: new Remote(repository, url) };
  }

  #workshopFor(repository: Repository, workplace: Workplace): Workspace {
    return new Workspace({
      ...{ repository, home: this.#home, env: this.#env },
      settings: { ...this.#settings, ...workplace, copy: [] },
      run: this.#name,
      name: String(++this.#made),
      checkout: () => this.#checkoutOf(repository),
      onInstall: (command) => this.#say(`Setting up: ${command}`),
    });
  }

  /** A worker is often started in a checkout of the project, with that checkout's environment active. */
  async #checkoutOf(clone: Repository): Promise<Git> {
    const here = new Git(process.cwd(), this.#env);
    const top = await here.text(["rev-parse", "--show-toplevel"], { allow: [128] });
    const first =
      top &&
      (await here.text(["rev-list", "--max-parents=0", "-1", "HEAD", "--"], { allow: [128] }));
    return first && (await clone.objects.info(first)) ? new Git(top, this.#env) : clone.git;
  }

  async #closeIdle(kept: number): Promise<void> {
    const idle = [...this.#workshops].filter(([, { users }]) => users === 0);
    const surplus = idle.slice(0, Math.max(0, idle.length - kept));
    for (const [key] of surplus) this.#workshops.delete(key);
    await Promise.all(surplus.map(([, { workshop }]) => workshop.close()));
  }
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);
