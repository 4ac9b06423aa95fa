import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { GitError } from "../../git/git.ts";
import { configValue, type Repository } from "../../git/repository.ts";
import { LIMITS } from "./limits.ts";

/** Makes git refuse every path that macOS or Windows would treat as `.git`, on any system. */
const PROTECT_DOT_GIT = ["-c", "core.protectHFS=true", "-c", "core.protectNTFS=true"];

/** A git alias that runs git under `ulimit`, to cap its memory on systems that allow it. */
const MEMORY_LIMITED_ALIAS = `alias.unpack=!ulimit -d ${LIMITS.unpackMemoryBytes / 1024} 2>/dev/null; exec git <input`;

/**
 * A temporary bare repository in which a remote agent's answer is unpacked and checked. It can read
 * the user's git objects, but nothing in it is written to the user's repository.
 */
export class Quarantine {
  readonly repository: Repository;
  readonly #folder: string;

  private constructor(repository: Repository, folder: string) {
    this.repository = repository;
    this.#folder = folder;
  }

  static async create(repository: Repository, folder: string): Promise<Quarantine> {
    const quarantine = new Quarantine(repository, folder);
    const format = configValue(repository, "extensions.objectformat") ?? "sha1";
    mkdirSync(folder);
    await quarantine.git(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
    writeFileSync(
      path.join(folder, "objects/info/alternates"),
      `${path.join(repository.gitDir, "objects")}\n`,
    );
    const shallow = path.join(repository.gitDir, "shallow");
    if (existsSync(shallow)) copyFileSync(shallow, path.join(folder, "shallow"));
    return quarantine;
  }

  /** Runs git in the quarantine repository, with none of the user's settings. */
  git(args: string[], env: NodeJS.ProcessEnv = {}, timeoutMs?: number): Promise<string> {
    const own = { GIT_DIR: this.#folder, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    return this.repository.git.text([...PROTECT_DOT_GIT, ...args], {
      cwd: this.#folder,
      env: { ...own, ...env },
      timeoutMs,
    });
  }

  /**
   * Runs git on bytes from the remote agent, with limits on memory and time, because a few
   * kilobytes can unpack to gigabytes.
   */
  unpack(args: string[], input: Buffer): Promise<string> {
    writeFileSync(path.join(this.#folder, "input"), input);
    const env = { GIT_ALLOC_LIMIT: String(LIMITS.growthBytes) };
    return this.git(["-c", MEMORY_LIMITED_ALIAS, "unpack", ...args], env, LIMITS.unpackMs);
  }

  /** Runs git and yields its output in chunks. Git is ended if the reader stops early. */
  async *stream(args: string[]): AsyncGenerator<Buffer> {
    const child = this.repository.git.start([`--git-dir=${this.#folder}`, ...args]);
    const closed = once(child, "close");
    try {
      child.stdin.end();
      yield* child.stdout;
      const [status] = await closed;
      if (status !== 0) throw new GitError(`git ${args[0]} failed: exit ${status}`);
    } finally {
      child.kill();
      await closed;
    }
  }

  /**
   * Runs git on a worktree with the quarantine's objects and index. The user's settings apply,
   * because they decide how files are checked out (line endings, filters).
   */
  inWorktree(cwd: string, args: string[], allow?: number[]): Promise<string> {
    const env = {
      GIT_DIR: this.repository.gitDir,
      GIT_WORK_TREE: cwd,
      GIT_INDEX_FILE: path.join(this.#folder, "index"),
      GIT_OBJECT_DIRECTORY: path.join(this.#folder, "objects"),
    };
    return this.repository.git.text([...PROTECT_DOT_GIT, ...args], { cwd, env, allow });
  }
}
