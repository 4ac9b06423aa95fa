import path from "node:path";
import { ancestors, makeParentFolders, remove, replaceWithCopy } from "./files.ts";
import type { Originals } from "./originals.ts";
import { compare, everyStamp, restamp, type Stamps, stamp } from "./stamps.ts";

/**
 * With more changed files than this, copying their whole top folder from the install cache is
 * quicker than restoring each.
 */
const MAX_SINGLE_RESTORES = 300;

/**
 * The files that set-up put in one worktree, and the means to restore them after an agent or a
 * check has run there.
 */
export class ProvidedFiles {
  readonly #folder: string;
  readonly #stamps: Stamps;
  readonly #cached: Map<string, string>;
  readonly #originals: Originals;

  private constructor(
    folder: string,
    stamps: Stamps,
    cached: Map<string, string>,
    originals: Originals,
  ) {
    this.#folder = folder;
    this.#stamps = stamps;
    this.#cached = cached;
    this.#originals = originals;
  }

  /**
   * `cached` maps those of `paths` that came from the install cache to the folder that has them at
   * the same path. The rest are saved in `originals`, until `release` is called.
   */
  static async record(
    folder: string,
    paths: string[],
    cached: Map<string, string>,
    originals: Originals,
  ): Promise<ProvidedFiles> {
    const stamps = await stamp(folder, paths);
    const provided = new ProvidedFiles(folder, stamps, cached, originals);
    try {
      await originals.save(folder, new Map([...stamps].filter(([root]) => !cached.has(root))));
      // An installer may link files to its own store, through which an edit would reach every other
      // worktree. Those are marked as changed, and so replaced with copies.
      const linked = [...everyStamp(stamps)].filter(([, file]) => !file.children && file.links > 1);
      for (const [, file] of linked) file.changedAt = Number.NaN;
      if (linked.length > 0) await provided.restore();
      return provided;
    } catch (error) {
      provided.release();
      throw error;
    }
  }

  get paths(): string[] {
    return [...this.#stamps.keys()];
  }

  /** Undoes every change. Throws if an original has gone. */
  async restore(): Promise<void> {
    for (const root of this.paths) makeParentFolders(this.#folder, root);
    const { added, changed } = await compare(this.#folder, this.#stamps);
    for (const file of added) await remove(path.join(this.#folder, file));
    const restored = this.#widened(changed);
    for (const [file, known] of restored) {
      const cache = this.#cached.get(this.#rootOf(file));
      if (cache) await replaceWithCopy(path.join(cache, file), this.#folder, file);
      else {
        await remove(path.join(this.#folder, file));
        await this.#originals.restore(path.join(this.#folder, file), known);
      }
    }
    await restamp(this.#folder, restored);
  }

  release(): void {
    this.#originals.release(this.#stamps);
  }

  /** The paths to restore: those that changed, or if they are many, their cached top folders. */
  #widened(changed: Stamps): Stamps {
    if (changed.size <= MAX_SINGLE_RESTORES) return changed;
    return new Map(
      [...changed].map(([file, known]) => {
        const root = this.#rootOf(file);
        const whole = this.#cached.has(root) && this.#stamps.get(root);
        return whole ? [root, whole] : [file, known];
      }),
    );
  }

  #rootOf(file: string): string {
    return ancestors(file).find((folder) => this.#stamps.has(folder)) ?? file;
  }
}
