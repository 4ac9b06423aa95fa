import { chmodSync, type Dirent, lstatSync, readdirSync, unlinkSync } from "node:fs";
import { Memo } from "../git/memo.ts";
import type { Objects } from "../git/objects.ts";
import { removeFolder } from "./remove.ts";

const OWNER_RIGHTS = 0o700;
const REMEMBERED_CHARACTERS = 20_000_000;
const REMEMBERED_FOLDERS = 200_000;
const ATTRIBUTES = ".gitattributes";

/**
 * "littered": a folder holds more than it should. "broken": one is missing or is a link, or it holds attributes of its
 * own, which git obeys when it writes the files beside them.
 */
export type FolderCondition = "exact" | "littered" | "broken";

interface TreeListing {
  /** In one text, which takes far less memory than a set. */
  names: string;
  subfolders: [name: string, tree: string][];
  /** The id of its `.gitattributes`. */
  attributes: string | undefined;
}

/** The folders of one checkout that were found exact. Adding a file to one changes its ctime, which nobody can set. */
export type StatCache = Map<string, string>;

/** Whether the file system's clock has surely ticked since. Some count only whole seconds, or pairs of them. */
const isPast = (ms: number) => Date.now() - ms > (ms % 1000 === 0 ? 3000 : 50);

const joined = (names: string[]) => names.sort().join("/");

/** Walks the folders of a checkout beside those of its tree. A commit costs only the trees that are new in it. */
export class FolderScanner {
  readonly #objects: Objects;
  readonly #outlines = new Memo<TreeListing>(REMEMBERED_CHARACTERS, ({ names }) => names.length);
  readonly #attributes = new Memo<string>(REMEMBERED_FOLDERS);

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** Undoes what `git clean` overlooks: lost permissions, pipes and sockets, and a `.git` made inside a folder. */
  async repair(
    root: string,
    tree: string,
    expected: ReadonlySet<string>,
    sightings: StatCache,
  ): Promise<FolderCondition> {
    let finding: FolderCondition = "exact";
    for (let level = [{ prefix: "", tree }]; level.length > 0; ) {
      const outlined = level.map(async ({ prefix, tree }) => ({
        prefix,
        tree,
        ...(await this.#outlineOf(tree)),
      }));
      level = [];
      for (const { prefix, tree, names, subfolders, attributes } of await Promise.all(outlined)) {
        const folder = `${root}/${prefix}`.slice(0, -1);
        const stats = lstatSync(folder, { throwIfNoEntry: false });
        if (!stats?.isDirectory()) return "broken";
        if ((stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS)
          chmodSync(folder, stats.mode | OWNER_RIGHTS);
        const sighting = `${tree} ${stats.ino} ${stats.ctimeMs}`;
        if (sightings.get(prefix) !== sighting) {
          const found = readdirSync(folder, { withFileTypes: true }).filter(
            ({ name }) => !expected.has(prefix + name),
          );
          if (joined(found.map(({ name }) => name)) !== names) {
            if (!attributes && found.some(({ name }) => name === ATTRIBUTES)) return "broken";
            finding = "littered";
            await removeUnseenByGit(folder, found);
          } else if (isPast(stats.ctimeMs)) sightings.set(prefix, sighting);
        }
        for (const [name, id] of subfolders) level.push({ prefix: `${prefix}${name}/`, tree: id });
      }
    }
    return finding;
  }

  /** The same text for any two trees whose `.gitattributes` files are the same. */
  attributesOf(tree: string): Promise<string> {
    return this.#attributes.get(tree, async () => {
      const { attributes = "", subfolders } = await this.#outlineOf(tree);
      const below = await Promise.all(subfolders.map(([, id]) => this.attributesOf(id)));
      return (
        attributes +
        subfolders.map(([name], index) => below[index] && `/${name}/(${below[index]})`).join("")
      );
    });
  }

  #outlineOf(tree: string): Promise<TreeListing> {
    return this.#outlines.get(tree, async () => {
      const entries = await this.#objects.tree(tree);
      const subfolders = [...entries].filter(([, { type }]) => type === "tree");
      return {
        names: joined([...entries.keys()]),
        subfolders: subfolders.map(([name, { id }]) => [name, id]),
        attributes: entries.get(ATTRIBUTES)?.id,
      };
    });
  }
}

async function removeUnseenByGit(folder: string, entries: Dirent[]): Promise<void> {
  for (const entry of entries) {
    const file = `${folder}/${entry.name}`;
    if (entry.name === ".git" && entry.isDirectory()) await removeFolder(file);
    else if (entry.name === ".git" || entry.isFIFO() || entry.isSocket()) unlinkSync(file);
  }
}
