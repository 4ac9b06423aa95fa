import path from "node:path";
import { ancestors, makeParentFolders, remove, replaceWithCopy } from "./files.ts";
import { compare, everyStamp, type Stamps, stamp } from "./stamps.ts";

/**
 * With more changed files than this, copying their whole top folder again is quicker than restoring
 * each.
 */
const MAX_SINGLE_RESTORES = 300;

/**
 * The files that set-up put in one worktree, and the means to restore them after an agent or a
 * check has run there.
 */
export class ProvidedFiles {
  readonly #folder: string;
  readonly #originals: Map<string, string>;
  readonly #stamps: Stamps;

  private constructor(folder: string, originals: Map<string, string>, stamps: Stamps) {
    this.#folder = folder;
    this.#originals = originals;
    this.#stamps = stamps;
  }

  /**
   * `originals` maps each provided path to the folder that holds a pristine copy at the same path.
   */
  static async record(folder: string, originals: Map<string, string>): Promise<ProvidedFiles> {
    const provided = new ProvidedFiles(folder, originals, await stamp(folder, originals.keys()));
    // An installer may link files to its own store, through which an edit would reach every other
    // worktree. Those are marked as changed, and so replaced with copies.
    const linked = [...everyStamp(provided.#stamps)].filter(
      ([, file]) => !file.children && file.links > 1,
    );
    for (const [, file] of linked) file.changedAt = Number.NaN;
    if (linked.length > 0) await provided.restore();
    return provided;
  }

  get paths(): string[] {
    return [...this.#originals.keys()];
  }

  /** Undoes every change. Throws if a pristine copy has gone. */
  async restore(): Promise<void> {
    for (const root of this.paths) makeParentFolders(this.#folder, root);
    const { added, changed } = await compare(this.#folder, this.#stamps);
    for (const file of added) await remove(path.join(this.#folder, file));
    if (changed.length > MAX_SINGLE_RESTORES) {
      for (const root of new Set(changed.map((entry) => this.#rootOf(entry.path))))
        await this.#replace(root);
      return;
    }
    for (const entry of changed) await this.#copyBack(entry.path);
    const fresh = await stamp(
      this.#folder,
      changed.map((entry) => entry.path),
    );
    for (const { path: file, siblings, name } of changed) {
      const known = fresh.get(file);
      if (known) siblings.set(name, known);
    }
  }

  async #replace(root: string): Promise<void> {
    await this.#copyBack(root);
    for (const [name, known] of await stamp(this.#folder, [root])) this.#stamps.set(name, known);
  }

  #copyBack(file: string): Promise<void> {
    return replaceWithCopy(
      path.join(this.#originals.get(this.#rootOf(file)) ?? "", file),
      this.#folder,
      file,
    );
  }

  #rootOf(file: string): string {
    return ancestors(file).find((folder) => this.#originals.has(folder)) ?? file;
  }
}
