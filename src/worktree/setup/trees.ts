import type { Objects, TreeEntry } from "../../git/objects.ts";
import { Memo } from "./memo.ts";

export interface Tracked extends TreeEntry {
  path: string;
}

const REMEMBERED_FOLDERS = 200_000;

/** Questions about what a commit tracks. Each folder is read once, so a new commit costs only the folders it changed. */
export class Trees {
  readonly #objects: Objects;
  readonly #listings = new Memo<Map<string, TreeEntry>>(REMEMBERED_FOLDERS);

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** What is tracked at `path`, or the file, link or submodule that stands where one of its folders would be. */
  async at(tree: string, path: string): Promise<TreeEntry | undefined> {
    let entry: TreeEntry | undefined = { id: tree, type: "tree" };
    for (const name of path.split("/")) {
      if (entry?.type !== "tree") break;
      if (name !== "." && name !== "") entry = (await this.#list(entry.id)).get(name);
    }
    return entry;
  }

  /** A search for the files and submodules that pass `wanted`. */
  search(wanted: (entry: Tracked) => boolean): (tree: string) => Promise<Tracked[]> {
    const found = new Memo<Tracked[]>(REMEMBERED_FOLDERS);
    const visit = (id: string, prefix: string): Promise<Tracked[]> =>
      found.get(id + prefix, async () => {
        const entries = [...(await this.#list(id))].map(([name, entry]) => ({ ...entry, path: prefix + name }));
        const folders = entries.filter(({ type }) => type === "tree");
        const below = await Promise.all(folders.map((folder) => visit(folder.id, `${folder.path}/`)));
        return [entries.filter((entry) => entry.type !== "tree" && wanted(entry)), ...below].flat();
      });
    return (tree) => visit(tree, "");
  }

  /** The files of `tree` that `earlier` lacks or has otherwise. */
  async changedFiles(tree: string, earlier: string | undefined, prefix = ""): Promise<string[]> {
    const before = earlier ? await this.#list(earlier) : undefined;
    const changed = [...(await this.#list(tree))].map(([name, { id, type }]) => {
      const old = before?.get(name);
      if (old?.id === id || type === "commit") return [];
      if (type === "blob") return [prefix + name];
      return this.changedFiles(id, old?.type === "tree" ? old.id : undefined, `${prefix}${name}/`);
    });
    return (await Promise.all(changed)).flat();
  }

  #list(id: string) {
    return this.#listings.get(id, () => this.#objects.tree(id));
  }
}
