import { chmodSync, type Dirent, lstatSync, readdirSync, type Stats, unlinkSync } from "node:fs";
import { Memo } from "../git/memo.ts";
import type { Objects } from "../git/objects.ts";
import { removeFolder } from "./remove.ts";
import { lstatIfExists } from "./setup/files.ts";

const OWNER_RIGHTS = 0o700;
const REMEMBERED_CHARACTERS = 20_000_000;
const ATTRIBUTES = ".gitattributes";

/**
 * The state of a checkout's folders. "extra-files": a folder's entries differ from the tree's, so
 * `git clean` is needed. "broken": a folder is missing, is a link, or has an untracked
 * .gitattributes, so a new checkout is needed.
 */
export type FolderCondition = "exact" | "extra-files" | "broken";

interface TreeListing {
  tree: string;
  /**
   * The entries' names, sorted and joined with slashes. One string takes far less memory than a
   * set.
   */
  names: string;
  subfolders: [name: string, listing: TreeListing, rawName?: Buffer][];
  hasAttributes: boolean;
  /** A fingerprint of the `.gitattributes` files in and below the folder. */
  attributes: string;
}

/**
 * The tree id, inode and ctime of each folder that was last seen to match its tree. Adding a file
 * to a folder changes its ctime, which no program can set back.
 */
export type StatCache = Map<string, string>;

/**
 * Whether the file system's clock has surely ticked since the time `ms`, so that a new change would
 * get a new time. Some file systems count only whole seconds, or pairs of them.
 */
const hasClockTickedSince = (ms: number) => Date.now() - ms > (ms % 1000 === 0 ? 3000 : 50);

const stampOf = ({ tree }: TreeListing, { ino, ctimeMs }: Stats) => `${tree} ${ino} ${ctimeMs}`;

const joined = (names: string[]) => names.sort().join("/");

/**
 * Compares the folders of a checkout with those of a git tree. Trees are cached, so a new commit
 * costs only the folders that it changed.
 */
export class FolderScanner {
  readonly #objects: Objects;
  readonly #isSparse: boolean;
  readonly #listings = new Memo<TreeListing>(REMEMBERED_CHARACTERS, ({ names }) => names.length);

  /** In a sparse checkout it is no fault that a folder is missing. */
  constructor(objects: Objects, isSparse = false) {
    this.#objects = objects;
    this.#isSparse = isSparse;
  }

  /**
   * Undoes what `git clean` overlooks: lost permissions, pipes and sockets, and a `.git` made
   * inside a folder.
   */
  async repair(
    root: string,
    tree: string,
    expected: ReadonlySet<string>,
    statCache: StatCache,
  ): Promise<FolderCondition> {
    let condition: FolderCondition = "exact";
    // `raw` is the path of a folder that cannot be spelled as text, since it is not UTF-8.
    const pending: { prefix: string; listing: TreeListing; raw?: Buffer }[] = [
      { prefix: "", listing: await this.#listingOf(tree) },
    ];
    for (const { prefix, listing, raw } of pending) {
      const folder = raw ?? `${root}/${prefix}`.slice(0, -1);
      const stats = lstatSync(folder, { throwIfNoEntry: false });
      if (!stats && this.#isSparse) continue;
      if (!stats?.isDirectory()) return "broken";
      if ((stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS)
        chmodSync(folder, stats.mode | OWNER_RIGHTS);
      const stamp = stampOf(listing, stats);
      if (statCache.get(prefix) !== stamp) {
        const found = readdirSync(folder, { withFileTypes: true }).filter(
          ({ name }) => !expected.has(prefix + name),
        );
        if (joined(found.map(({ name }) => name)) !== listing.names) {
          if (!listing.hasAttributes && found.some(({ name }) => name === ATTRIBUTES))
            return "broken";
          condition = "extra-files";
          if (typeof folder !== "string") return "broken";
          await removeUnseenByGit(folder, found);
        } else if (hasClockTickedSince(stats.ctimeMs)) statCache.set(prefix, stamp);
      }
      for (const [name, inner, rawName] of listing.subfolders) {
        const parts = (raw || rawName) && [folder, "/", rawName ?? name];
        const bytes = parts && Buffer.concat(parts.map((part) => Buffer.from(part)));
        pending.push({ prefix: `${prefix}${name}/`, listing: inner, raw: bytes });
      }
    }
    return condition;
  }

  /**
   * The folders, by their paths with a final slash, in and below which no entry has been added,
   * removed or replaced since `repair` saw them match `tree`.
   */
  async untouchedIn(root: string, tree: string, statCache: StatCache): Promise<Set<string>> {
    const untouched = new Set<string>();
    const visit = (prefix: string, listing: TreeListing): boolean => {
      const below = listing.subfolders.map(([name, inner]) => visit(`${prefix}${name}/`, inner));
      const stats = below.every(Boolean) && lstatIfExists(`${root}/${prefix}`.slice(0, -1));
      if (stats && statCache.get(prefix) === stampOf(listing, stats)) untouched.add(prefix);
      return untouched.has(prefix);
    };
    if (statCache.size > 0) visit("", await this.#listingOf(tree));
    return untouched;
  }

  /** A fingerprint of all the `.gitattributes` files in a tree. */
  async attributesOf(tree: string): Promise<string> {
    return (await this.#listingOf(tree)).attributes;
  }

  #listingOf(tree: string): Promise<TreeListing> {
    return this.#listings.get(tree, async () => {
      const entries = await this.#objects.tree(tree);
      const subfolders: TreeListing["subfolders"] = await Promise.all(
        [...entries]
          .filter(([, { type }]) => type === "tree")
          .map(async ([name, { id, rawName }]) => [name, await this.#listingOf(id), rawName]),
      );
      const below = subfolders.map(
        ([name, { attributes }]) => attributes && `/${name}/(${attributes})`,
      );
      return {
        tree,
        names: joined([...entries.keys()]),
        subfolders,
        hasAttributes: entries.has(ATTRIBUTES),
        attributes: (entries.get(ATTRIBUTES)?.id ?? "") + below.join(""),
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
