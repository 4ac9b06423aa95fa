import { chmodSync, lstatSync, readdirSync } from "node:fs";
import { Memo } from "../git/memo.ts";
import type { Objects } from "../git/objects.ts";
import { removeFolder } from "./remove.ts";

const OWNER_RIGHTS = 0o700;
const REMEMBERED_CHARACTERS = 20_000_000;

/** "littered": a folder holds more than it should. "broken": one is missing, or is a link. */
export type Finding = "exact" | "littered" | "broken";

interface Outline {
  /** In one text, which takes far less memory than a set. */
  names: string;
  subfolders: [name: string, tree: string][];
}

/** The folders of one checkout that were found exact. Adding a file to one changes its ctime, which nobody can set. */
export type Sightings = Map<string, string>;

/** Whether the file system's clock has surely ticked since. Some count only whole seconds, or pairs of them. */
const isPast = (ms: number) => Date.now() - ms > (ms % 1000 === 0 ? 3000 : 50);

const joined = (names: string[]) => names.sort().join("/");

/** Walks the folders of a checkout beside those of its tree. A commit costs only the trees that are new in it. */
export class Folders {
  readonly #objects: Objects;
  readonly #outlines = new Memo<Outline>(REMEMBERED_CHARACTERS, ({ names }) => names.length);

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** Undoes what `git clean` overlooks: lost permissions, and a `.git` made inside a folder. */
  async mend(root: string, tree: string, expected: ReadonlySet<string>, sightings: Sightings): Promise<Finding> {
    let finding: Finding = "exact";
    for (let level = [{ prefix: "", tree }]; level.length > 0; ) {
      const outlined = level.map(async ({ prefix, tree }) => ({ prefix, tree, ...(await this.#outlineOf(tree)) }));
      level = [];
      for (const { prefix, tree, names, subfolders } of await Promise.all(outlined)) {
        const folder = `${root}/${prefix}`.slice(0, -1);
        const stats = lstatSync(folder, { throwIfNoEntry: false });
        if (!stats?.isDirectory()) return "broken";
        if ((stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS) chmodSync(folder, stats.mode | OWNER_RIGHTS);
        const sighting = `${tree} ${stats.ino} ${stats.ctimeMs}`;
        if (sightings.get(prefix) !== sighting) {
          if (joined(readdirSync(folder).filter((name) => !expected.has(prefix + name))) !== names) {
            finding = "littered";
            if (prefix) await removeFolder(`${folder}/.git`);
          } else if (isPast(stats.ctimeMs)) sightings.set(prefix, sighting);
        }
        for (const [name, id] of subfolders) level.push({ prefix: `${prefix}${name}/`, tree: id });
      }
    }
    return finding;
  }

  #outlineOf(tree: string): Promise<Outline> {
    return this.#outlines.get(tree, async () => {
      const entries = await this.#objects.tree(tree);
      const subfolders = [...entries].filter(([, { type }]) => type === "tree");
      return { names: joined([...entries.keys()]), subfolders: subfolders.map(([name, { id }]) => [name, id]) };
    });
  }
}
