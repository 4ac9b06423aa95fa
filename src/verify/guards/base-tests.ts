import path from "node:path/posix";
import type { Objects } from "../../git/objects.ts";
import { type Language, languageOf, type Scope, testRole } from "./layout.ts";

/** Knows where the run's base has tests. It reads only as much of the tree as each question needs. */
export class BaseTests {
  readonly #objects: Objects;
  readonly #base: string;
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(objects: Objects, base: string) {
    this.#objects = objects;
    this.#base = base;
  }

  existIn({ folder, language }: Scope): Promise<boolean> {
    const key = `${language} ${folder}`;
    const answer = this.#answers.get(key) ?? this.#search(folder, language);
    this.#answers.set(key, answer);
    return answer;
  }

  async #search(folder: string, language: Language): Promise<boolean> {
    const top = await this.#objects.info(folder === "." ? `${this.#base}^{tree}` : `${this.#base}:${folder}`);
    const queue = top?.type === "tree" ? [{ folder, id: top.id }] : [];
    for (const next of queue) {
      for (const [name, { id, type }] of await this.#objects.tree(next.id)) {
        const file = path.join(next.folder, name);
        if (type === "tree" && name !== "node_modules") queue.push({ folder: file, id });
        if (type !== "blob" || languageOf(file) !== language || name === "__init__.py") continue;
        if (testRole(file) === "test") return true;
        if (language === "rust" && /#\[(\w+::)?test\b/.test((await this.#objects.text(id)) ?? "")) return true;
      }
    }
    return false;
  }
}
