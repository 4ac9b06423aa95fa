import path from "node:path/posix";
import type { Objects } from "../../git/objects.ts";
import { isNamedLikeTest, languageOf, type TestSet, testRole } from "./layout.ts";

type IsTest = (file: string, id: string) => Promise<boolean>;

/**
 * Answers whether a folder had tests at the run's base commit. It reads only as much of the tree as
 * each question needs.
 */
export class BaseTests {
  readonly #objects: Objects;
  readonly #base: string;
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(objects: Objects, base: string) {
    this.#objects = objects;
    this.#base = base;
  }

  existIn({ folder, language }: TestSet): Promise<boolean> {
    return this.#ask(`${language} ${folder}`, folder, async (file, id) => {
      if (languageOf(file) !== language || file.endsWith("__init__.py")) return false;
      if (testRole(file) === "test") return true;
      return language === "rust" && /#\[(\w+::)?test\b/.test((await this.#objects.text(id)) ?? "");
    });
  }

  /** Whether any file in or below the folder is named like a test. */
  namedIn(folder: string): Promise<boolean> {
    return this.#ask(`named ${folder}`, folder, async (file) => isNamedLikeTest(file));
  }

  #ask(key: string, folder: string, isTest: IsTest): Promise<boolean> {
    const answer = this.#answers.get(key) ?? this.#search(folder, isTest);
    this.#answers.set(key, answer);
    return answer;
  }

  async #search(folder: string, isTest: IsTest): Promise<boolean> {
    const top = await this.#objects.info(
      folder === "." ? `${this.#base}^{tree}` : `${this.#base}:${folder}`,
    );
    const queue = top?.type === "tree" ? [{ folder, id: top.id }] : [];
    for (const next of queue) {
      for (const [name, { id, type }] of await this.#objects.tree(next.id)) {
        const file = path.join(next.folder, name);
        if (type === "tree" && name !== "node_modules") queue.push({ folder: file, id });
        if (type === "blob" && (await isTest(file, id))) return true;
      }
    }
    return false;
  }
}
