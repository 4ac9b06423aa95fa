import { chmodSync, lstatSync } from "node:fs";
import path from "node:path";
import type { Objects } from "../git/objects.ts";
import { removeFolder } from "./remove.ts";

const OWNER_RIGHTS = 0o700;

/** Undoes what a reset and a clean overlook in a commit's folders: lost permissions, and a `.git` made inside one. */
export class FolderMender {
  readonly #objects: Objects;
  /** By tree, so that a commit costs only the trees that are new in it. */
  readonly #subfolders = new Map<string, [name: string, tree: string][]>();

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** Resolves to false if one of them is missing, or is not a real folder. */
  async mend(folder: string, tree: string): Promise<boolean> {
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return false;
    if ((stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS) chmodSync(folder, stats.mode | OWNER_RIGHTS);
    const mended = await Promise.all(
      (await this.#subfoldersOf(tree)).map(async ([name, subtree]) => {
        const sound = await this.mend(path.join(folder, name), subtree);
        if (sound) await removeFolder(path.join(folder, name, ".git"));
        return sound;
      }),
    );
    return mended.every(Boolean);
  }

  async #subfoldersOf(tree: string): Promise<[name: string, tree: string][]> {
    let subfolders = this.#subfolders.get(tree);
    if (!subfolders) {
      const entries = [...(await this.#objects.tree(tree))];
      subfolders = entries.filter(([, { type }]) => type === "tree").map(([name, { id }]) => [name, id]);
      this.#subfolders.set(tree, subfolders);
    }
    return subfolders;
  }
}
