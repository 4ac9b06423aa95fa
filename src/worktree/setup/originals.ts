import { createHash } from "node:crypto";
import {
  chmodSync,
  constants,
  copyFileSync,
  createReadStream,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import { copy, LARGE_FILE_BYTES } from "./files.ts";
import { everyStamp, isSliceOver, type Stamp, type Stamps, yieldToEventLoop } from "./stamps.ts";

/** The stored bytes of a file. */
interface Content {
  hash: string;
  /** How many files, in all worktrees, have these bytes. */
  users: number;
  /** Undefined until the bytes are first written, and again if they turn out to be damaged. */
  written?: Promise<void> | undefined;
}

/** What it takes, beside its stamp, to make a file, link or folder again. */
export type Original = Content | { linkTarget: Buffer } | "folder";

/**
 * The files that set-up made, kept so that they can be put back. They are stored by content, so all
 * of a run's worktrees share one copy, even where a few files hold their worktree's own path. No
 * worktree is linked to that copy, and what is taken from it is checked against its hash.
 */
export class Originals {
  readonly #folder: string;
  readonly #contents = new Map<string, Content>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Stores the stamped files of `folder`, and gives each stamp its `original`. */
  async save(folder: string, stamps: Stamps): Promise<void> {
    if (stamps.size > 0) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const [name, known] of everyStamp(stamps)) {
      if (isSliceOver()) await yieldToEventLoop();
      const file = `${folder}/${name}`;
      const type = known.mode & constants.S_IFMT;
      if (type === constants.S_IFREG) await this.#saveFile(file, known);
      else if (type === constants.S_IFLNK)
        known.original = { linkTarget: readlinkSync(file, "buffer") };
      // A name that is not UTF-8 has no stamp, so its folder could not be made whole again.
      else if (known.children && known.children.size === readdirSync(file).length)
        known.original = "folder";
    }
  }

  /** Makes the free path `file` what it was when `known` was saved. Throws if that cannot be done. */
  async restore(file: string, known: Stamp): Promise<void> {
    if (isSliceOver()) await yieldToEventLoop();
    const { original, children = [], mode, modifiedAt } = known;
    if (!original) throw new Error(`No original of ${file} was kept.`);
    if (original === "folder") {
      mkdirSync(file);
      for (const [name, child] of children) await this.restore(`${file}/${name}`, child);
    } else if ("linkTarget" in original) symlinkSync(original.linkTarget, file);
    else await this.#restoreFile(file, original, known.size);
    if ((mode & constants.S_IFMT) !== constants.S_IFLNK) chmodSync(file, mode & 0o7777);
    // Build tools go by these times to decide what is out of date.
    lutimesSync(file, modifiedAt / 1000, modifiedAt / 1000);
  }

  /** Removes the stored bytes that only the files of `stamps` had. */
  release(stamps: Stamps): void {
    for (const [, { original }] of everyStamp(stamps)) {
      if (typeof original !== "object" || !("hash" in original) || --original.users > 0) continue;
      this.#contents.delete(original.hash);
      rmSync(this.#pathOf(original), { force: true });
    }
  }

  async #saveFile(file: string, known: Stamp): Promise<void> {
    const hash = await hashOf(file, known.size);
    const content = this.#contents.get(hash) ?? { hash, users: 0 };
    this.#contents.set(hash, content);
    content.users++;
    known.original = content;
    content.written ??= this.#write(file, content, known.size);
    await content.written.catch((error) => {
      content.written = undefined;
      throw error;
    });
  }

  async #write(file: string, content: Content, size: number): Promise<void> {
    rmSync(this.#pathOf(content), { force: true });
    await copyFile(file, this.#pathOf(content), size);
  }

  async #restoreFile(file: string, content: Content, size: number): Promise<void> {
    try {
      await copyFile(this.#pathOf(content), file, size);
      if ((await hashOf(file, size)) !== content.hash)
        throw new Error(`The original of ${file} has been changed.`);
    } catch (error) {
      content.written = undefined;
      throw error;
    }
  }

  #pathOf({ hash }: Content): string {
    return path.join(this.#folder, hash);
  }
}

// Most files are small, and for those a blocking call is several times faster.

async function hashOf(file: string, size: number): Promise<string> {
  const hash = createHash("sha256");
  if (size < LARGE_FILE_BYTES) hash.update(readFileSync(file));
  else
    for await (const chunk of createReadStream(file, { highWaterMark: LARGE_FILE_BYTES }))
      hash.update(chunk);
  return hash.digest("hex");
}

async function copyFile(from: string, to: string, size: number): Promise<void> {
  if (size >= LARGE_FILE_BYTES) return copy(from, to);
  copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}
