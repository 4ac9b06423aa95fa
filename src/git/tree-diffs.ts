import { randomUUID } from "node:crypto";
import { type Git, GitError } from "./git.ts";
import { Memo } from "./memo.ts";
import type { Objects } from "./objects.ts";

const REMEMBERED_CHARACTERS = 1_000_000;
/** Marks the end of one answer from git. Random, so that no file's name can imitate it. */
const END_OF_CHANGES = `-${randomUUID()}\n`;

/** Compares trees through one long-lived `git diff-tree`. Several gates ask about the same pair. */
export class TreeDiffs {
  readonly #git: Git;
  readonly #objects: Objects;
  readonly #answers = new Memo<string>(REMEMBERED_CHARACTERS, ({ length }) => length + 100);

  constructor(git: Git, objects: Objects) {
    this.#git = git;
    this.#objects = objects;
  }

  /** What `git diff-tree -r -z` prints for two commits or trees. */
  async between(from: string, to: string): Promise<string> {
    const trees = await Promise.all([from, to].map((name) => this.#objects.treeIdOf(name)));
    const pair = `${trees.join(" ")}\n`;
    return this.#answers.get(pair, async () => {
      const args = ["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
      // Git repeats each pair of trees before their changes, and passes on any line that names no
      // object.
      const answer = await this.#git.ask(args, pair + END_OF_CHANGES, END_OF_CHANGES);
      if (!answer.startsWith(pair)) throw new GitError(`git could not compare ${from} with ${to}.`);
      return answer.slice(pair.length);
    });
  }
}
