// Marks the worktrees that hold finished work until it is handed in, so that they outlive their worker.
// A mark is an empty file, since a full disk usually still has room for one.
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import type { Home } from "../store/home.ts";
import { ownersIn } from "../worktree/owners.ts";

const PREFIX = "kept-";
const KEPT_MS = 7 * 24 * 3_600_000;

const markOf = (ref: string) => PREFIX + ref.replaceAll("/", "_");

export class KeptWork {
  readonly #home: Home;
  readonly #worker: string;

  constructor(home: Home, worker: string) {
    this.#home = home;
    this.#worker = worker;
  }

  /** Keeps this worker's worktrees until the work for `ref` has been handed in. */
  keep(ref: string): void {
    try {
      writeFileSync(path.join(this.#home.worktrees(this.#worker), markOf(ref)), "");
    } catch (error) {
      logIgnored("marking work as kept", error);
    }
  }

  release(ref: string): void {
    for (const folder of this.foldersWith(ref)) rmSync(path.join(folder, markOf(ref)));
  }

  /** The folders of the workers on this machine, living or dead, that keep the work for `ref`. */
  foldersWith(ref: string): string[] {
    return this.#home
      .existingWorktrees()
      .flatMap(ownersIn)
      .flatMap(({ name, kind }) => (kind === "worker" ? this.#home.existingWorktrees(name) : []))
      .filter((folder) => existsSync(path.join(folder, markOf(ref))));
  }

  /** Whether a worker's `folder` keeps any work that may still be asked for. */
  isIn(folder: string): boolean {
    return (existsSync(folder) ? readdirSync(folder) : []).some(
      (name) =>
        name.startsWith(PREFIX) && Date.now() - statSync(path.join(folder, name)).mtimeMs < KEPT_MS,
    );
  }
}
