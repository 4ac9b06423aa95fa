import type { Objects } from "../git/objects.ts";

/**
 * Finds the submodules of a git tree. Trees are cached, so a new commit costs only the folders that
 * it changed.
 */
export class Gitlinks {
  readonly #objects: Objects;
  readonly #byTree = new Map<string, string[]>();

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  async pathsIn(tree: string): Promise<string[]> {
    const known = this.#byTree.get(tree);
    if (known) return known;
    const found = [...(await this.#objects.tree(tree))].map(async ([name, { type, id }]) => {
      if (type === "tree") return (await this.pathsIn(id)).map((inner) => `${name}/${inner}`);
      return type === "commit" ? [name] : [];
    });
    const paths = (await Promise.all(found)).flat();
    this.#byTree.set(tree, paths);
    return paths;
  }
}
