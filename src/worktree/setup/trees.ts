import { Memo } from "../../git/memo.ts";
import type { Objects, TreeEntry } from "../../git/objects.ts";

export interface TrackedEntry extends TreeEntry {
  path: string;
}

const REMEMBERED_FOLDERS = 200_000;

/**
 * Questions about what a commit tracks. Each folder is read once, so a new commit costs only the
 * folders it changed.
 */
export class Trees {
  readonly #objects: Objects;

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /**
   * What is tracked at `path`, or the file, link or submodule that stands where one of its folders
   * would be.
   */
  async at(tree: string, path: string): Promise<TreeEntry | undefined> {
    let entry: TreeEntry | undefined = { id: tree, type: "tree" };
    for (const name of path.split("/")) {
      if (entry?.type !== "tree") break;
      if (name !== "." && name !== "") entry = (await this.#objects.tree(entry.id)).get(name);
    }
    return entry;
  }

  /** Returns a cached search of a tree for the files and submodules that pass `wanted`. */
  search(wanted: (entry: TrackedEntry) => boolean): (tree: string) => Promise<TrackedEntry[]> {
    const found = new Memo<TrackedEntry[]>(REMEMBERED_FOLDERS);
    const visit = (id: string, prefix: string): Promise<TrackedEntry[]> =>
      found.get(id + prefix, async () => {
        const entries = [...(await this.#objects.tree(id))].map(([name, entry]) => ({
          ...entry,
          path: prefix + name,
        }));
        const folders = entries.filter(({ type }) => type === "tree");
        const below = await Promise.all(
          folders.map((folder) => visit(folder.id, `${folder.path}/`)),
        );
        return [entries.filter((entry) => entry.type !== "tree" && wanted(entry)), ...below].flat();
      });
    return (tree) => visit(tree, "");
  }

  /** The files of `tree` that are new or changed since the tree `earlier`. */
  async changedFiles(tree: string, earlier: string | undefined, prefix = ""): Promise<string[]> {
    const before = earlier ? await this.#objects.tree(earlier) : undefined;
    const changed = [...(await this.#objects.tree(tree))].map(([name, { id, type }]) => {
      const old = before?.get(name);
      if (old?.id === id || type === "commit") return [];
      if (type === "blob") return [prefix + name];
      return this.changedFiles(id, old?.type === "tree" ? old.id : undefined, `${prefix}${name}/`);
    });
    return (await Promise.all(changed)).flat();
  }
}
