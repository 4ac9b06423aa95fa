import { ignoring } from "../debug.ts";
import { sendSignal } from "../process/end.ts";
import { type Git, GitError } from "./git.ts";
import { Memo } from "./memo.ts";

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** The object's bytes. Empty if only its type and size were asked for. */
  content: Buffer;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** The author as git stores it: `NAME <EMAIL> SECONDS ZONE`. */
  author: string;
  message: string;
}

export interface TreeEntry {
  id: string;
  /** An entry of type `commit` is a submodule. */
  type: "blob" | "tree" | "commit";
  /** The bytes of a name that is not UTF-8, and so cannot be spelled as text. */
  rawName?: Buffer;
}

const ENTRY_TYPES: Record<string, TreeEntry["type"]> = { 40000: "tree", 160000: "commit" };

interface ObjectRequest {
  withContent: boolean;
  resolve(object: GitObject | null): void;
  reject(error: Error): void;
}

/** Blobs past this size are never read into memory. */
const MAX_TEXT_BYTES = 16 * 2 ** 20;

/** Cache sizes. Verifying a step reads the same few commits and folders many times over. */
const REMEMBERED_COMMITS = 100;
const REMEMBERED_INFOS = 1000;
const REMEMBERED_ENTRIES = 30_000;
const REMEMBERED_CHARACTERS = 1_000_000;
const OBJECT_ID = /^([\da-f]{40}|[\da-f]{64})$/;

/**
 * Reads a repository's objects through one long-lived `git cat-file`, so that a look-up starts no
 * process.
 */
export class Objects {
  readonly #git: Git;
  readonly #waiting: ObjectRequest[] = [];
  readonly #commits = new Memo<Commit>(REMEMBERED_COMMITS);
  readonly #trees = new Memo<ReadonlyMap<string, TreeEntry>>(
    REMEMBERED_ENTRIES,
    ({ size }) => size,
  );
  readonly #treeIds = new Memo<string>(REMEMBERED_COMMITS);
  readonly #texts = new Memo<string>(REMEMBERED_CHARACTERS, ({ length }) => length + 100);
  readonly #infos = new Memo<GitObject | null>(REMEMBERED_INFOS);
  #child: ReturnType<Git["start"]> | undefined;
  #unread: Buffer[] = [];
  #unreadBytes = 0;
  #neededBytes = 0;

  constructor(git: Git) {
    this.#git = git;
  }

  /**
   * Looks up an object by a name such as `COMMIT:path`. A symbolic link is followed, unless it
   * leads out of the tree.
   */
  info(name: string): Promise<GitObject | null> {
    return this.#ask("info", name);
  }

  /** As `info`, but an object that has been found by its id is not looked for again. */
  async cachedInfo(name: string): Promise<GitObject | null> {
    const known = OBJECT_ID.test(name) && (await this.#infos.get(name, () => this.info(name)));
    return known || this.info(name); // One that was missing may have been made since.
  }

  /**
   * A blob as text, or null if it is missing or too large. Callers must not take null to mean that
   * the file is harmless.
   */
  async text(name: string): Promise<string | null> {
    const found = await this.cachedInfo(name);
    if (found?.type !== "blob" || found.size > MAX_TEXT_BYTES) return null;
    return this.#texts.get(found.id, async () => {
      const blob = await this.#ask("contents", found.id);
      if (!blob) throw new GitError(`The blob ${found.id} is no longer in this repository.`);
      return blob.content.toString();
    });
  }

  /**
   * Counts the lines of a blob, of any size, that match `pattern`. Large blobs go through `git grep
   * -E`, so the pattern must mean the same there.
   */
  async countLines(id: string, pattern: RegExp): Promise<number> {
    const text = await this.text(id);
    if (text !== null)
      return new RegExp(pattern, "m").test(text)
        ? text.split("\n").filter((line) => pattern.test(line)).length
        : 0;
    const args = [
      "grep",
      "--no-color",
      "--text",
      "--count",
      "-h",
      "-E",
      "-e",
      pattern.source,
      id,
      "--",
    ];
    return Number(await this.#git.text(args, { allow: [1] }));
  }

  commit(name: string): Promise<Commit> {
    return OBJECT_ID.test(name)
      ? this.#commits.get(name, () => this.#readCommit(name))
      : this.#readCommit(name);
  }

  /** The entries of one folder, by name. */
  tree(id: string): Promise<ReadonlyMap<string, TreeEntry>> {
    return this.#trees.get(id, () => this.#readTree(id));
  }

  /** The id of a tree, or of a commit's tree. */
  async treeIdOf(name: string): Promise<string> {
    const read = async () => {
      const tree = await this.info(`${name}^{tree}`);
      if (!tree) throw new GitError(`git could not compare ${name}, which it does not have.`);
      return tree.id;
    };
    if (!OBJECT_ID.test(name)) return read();
    return (await this.#commits.peek(name))?.tree ?? this.#treeIds.get(name, read);
  }

  close(): void {
    this.#child?.stdin.end();
  }

  async #readCommit(name: string): Promise<Commit> {
    const object = await this.#ask("contents", `${name}^{commit}`);
    if (!object) throw new GitError(`The commit ${name} is not in this repository.`);
    const raw = object.content.toString();
    const end = raw.indexOf("\n\n");
    const field = (key: string) =>
      raw.slice(0, end).match(new RegExp(`(?<=^${key} )\\w+`, "gm")) ?? [];
    const author = raw.slice(0, end).match(/^author (.*)/m)?.[1] ?? "";
    return {
      id: object.id,
      author,
      tree: field("tree")[0] ?? "",
      parents: [...field("parent")],
      message: raw.slice(end + 2),
    };
  }

  async #readTree(id: string): Promise<Map<string, TreeEntry>> {
    const raw = (await this.#ask("contents", id))?.content;
    if (!raw) throw new GitError(`The tree ${id} is not in this repository.`);
    const entries = new Map<string, TreeEntry>();
    for (let at = 0; at < raw.length; ) {
      const space = raw.indexOf(" ", at);
      const nameEnd = raw.indexOf(0, space);
      const type = ENTRY_TYPES[Number(raw.toString("latin1", at, space))] ?? "blob";
      at = nameEnd + 1 + id.length / 2;
      const name = raw.toString("utf8", space + 1, nameEnd);
      entries.set(name, {
        ...(name.includes("\ufffd") && { rawName: Buffer.from(raw.subarray(space + 1, nameEnd)) }),
        id: raw.toString("hex", nameEnd + 1, at),
        type,
      });
    }
    return entries;
  }

  #ask(verb: "info" | "contents", name: string): Promise<GitObject | null> {
    if (/[\r\n\0]/.test(name)) return Promise.resolve(null);
    this.#child ??= this.#start();
    const { stdin, pid } = this.#child;
    stdin.write(`${verb} ${name}\n`);
    const answer = new Promise<GitObject | null>((resolve, reject) =>
      this.#waiting.push({ withContent: verb === "contents", resolve, reject }),
    );
    return this.#git.stopTimer.watch(answer, () => pid && sendSignal(-pid, "SIGKILL"));
  }

  #start() {
    const child = this.#git.start(["cat-file", "--batch-command", "--follow-symlinks"]);
    const ended = () => {
      this.#child = undefined;
      this.#keep(Buffer.alloc(0), 0);
      for (const request of this.#waiting.splice(0))
        request.reject(new GitError("git cat-file ended unexpectedly."));
    };
    child.on("error", ended).on("close", ended);
    child.stdin.on("error", ignoring("writing to a git cat-file that has ended"));
    child.stderr.resume();
    child.stdout.on("data", (chunk: Buffer) => {
      this.#unread.push(chunk);
      this.#unreadBytes += chunk.length;
      if (this.#unreadBytes >= this.#neededBytes) this.#answer(Buffer.concat(this.#unread));
    });
    return child;
  }

  #answer(data: Buffer): void {
    let rest = data;
    for (let request = this.#waiting[0]; request; request = this.#waiting[0]) {
      const lineEnd = rest.indexOf("\n");
      if (lineEnd < 0) break;
      const header = rest.toString("utf8", 0, lineEnd);
      const [, id, type = "", size] = header.match(/^([0-9a-f]{40,64}) (\w+) (\d+)$/) ?? [];
      // For a symbolic link that git cannot follow, it prints the link's target as a body, even in
      // answer to `info`.
      const linkSize = header.match(/^(?:symlink|dangling|loop|notdir) (\d+)$/)?.[1];
      const bodySize = linkSize ?? (request.withContent ? size : undefined);
      const end = lineEnd + 1 + (bodySize === undefined ? 0 : Number(bodySize) + 1);
      if (rest.length < end) {
        this.#keep(rest, end);
        return;
      }
      this.#waiting.shift();
      request.resolve(
        id ? { id, type, size: Number(size), content: rest.subarray(lineEnd + 1, end - 1) } : null,
      );
      rest = rest.subarray(end);
    }
    this.#keep(rest, 0);
  }

  #keep(rest: Buffer, neededBytes: number): void {
    this.#unread = [rest];
    this.#unreadBytes = rest.length;
    this.#neededBytes = neededBytes;
  }
}
