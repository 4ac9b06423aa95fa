// The git remote through which commits travel to and from workers. Workers can write to it, so
// everything read from it is checked.

import { existsSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../config/settings.ts";
import { UserError } from "../errors.ts";
import { scratchCommit } from "../git/commits.ts";
import { type Git, GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { withGrace } from "../process/abort.ts";
import { MAX_FILE_BYTES } from "./format.ts";
import { LfsContent } from "./lfs.ts";

export const TRANSFER_MS = 10 * 60_000;
/** The time limit for a git request that transfers no objects. */
const REQUEST_TIMEOUT_MS = 60_000;
/**
 * How long a transfer may continue after it is canceled, because it may be carrying the last of an
 * agent's work, or cleaning up.
 */
const GRACE_MS = 5000;
const PUSH = [
  "push",
  "--quiet",
  "--force",
  "--no-verify",
  "--no-signed",
  "--no-follow-tags",
  "--recurse-submodules=no",
];
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

export interface TransferLimits {
  signal?: AbortSignal | undefined;
  timeoutMs?: number;
}

export function requireGitRemote({ gitRemote }: Settings): string {
  if (gitRemote) return gitRemote;
  throw new UserError(
    "--temporal needs --git-remote: a repository that this machine and every worker can push to.",
  );
}

/**
 * Resolves `given` to the URL that workers are told. It may be a remote's name, a URL, or a path
 * relative to the current folder or to `root`.
 */
export async function addressOf(git: Git, root: string, given: string): Promise<string> {
  const url = await git.text(["ls-remote", "--get-url", "--", given]);
  return [path.resolve(url), path.resolve(root, url)].find((place) => existsSync(place)) ?? url;
}

export class GitRemote {
  readonly url: string;
  readonly lfs: LfsContent;
  readonly #repository: Repository;

  static async named(repository: Repository, given: string): Promise<GitRemote> {
    const url = await addressOf(repository.git, repository.root, given);
    if (/^(https?:\/\/[^/]*@|[\w+]+:\/\/[^/]*:[^/]*@)/i.test(url))
      throw new UserError(
        "The git remote's address is sent to workers, so it must hold no credentials; use a credential helper or SSH.",
      );
    return new GitRemote(repository, url);
  }

  constructor(repository: Repository, url: string) {
    this.#repository = repository;
    this.url = url;
    this.lfs = new LfsContent(repository, url, (args, limits) => this.#transfer(args, limits));
  }

  /** Pushes `files` as a commit on `parent`, and returns that commit. */
  async send(
    ref: string,
    parent: string,
    files: Record<string, string>,
    limits: TransferLimits,
  ): Promise<string> {
    const { git } = this.#repository;
    const entries = Object.entries(files).map(
      async ([name, input]) =>
        `100644 blob ${await git.text(["hash-object", "-w", "--stdin"], { input })}\t${name}\n`,
    );
    const tree = await git.text(["mktree"], { input: (await Promise.all(entries)).join("") });
    const commit = await scratchCommit(this.#repository, tree, parent, ref);
    await this.push(ref, commit, limits);
    return commit;
  }

  async push(ref: string, commit: string, limits: TransferLimits): Promise<void> {
    await this.#transfer([...PUSH, "--", this.url, `${commit}:${ref}`], limits);
  }

  /**
   * Fetches `commit` from `ref`, and its parent's LFS content. With `strict`, git refuses malformed objects, such as a tree that
   * holds `.git`.
   */
  async receive(
    ref: string,
    commit: string,
    { strict, ...limits }: TransferLimits & { strict: boolean },
  ) {
    const { objects } = this.#repository;
    const checks = strict ? ["-c", "fetch.fsckObjects=true", "-c", "maintenance.auto=false"] : [];
    await this.#transfer([...checks, ...FETCH, "--", this.url, ref], limits);
    const [parent] =
      (await objects.info(commit))?.type === "commit" ? (await objects.commit(commit)).parents : [];
    if (!parent) throw new GitError(`${ref} does not hold the commit that was promised`);
    await this.lfs.receive(parent, limits);
    return { parent, read: (name: string) => this.#read(`${commit}:${name}`) };
  }

  async refsUnder(prefix: string, signal?: AbortSignal): Promise<string[]> {
    const args = ["ls-remote", "--refs", "--", this.url, `${prefix}/*`];
    const lines = (await this.#transfer(args, { signal, timeoutMs: REQUEST_TIMEOUT_MS })).split(
      "\n",
    );
    return lines
      .map((line) => line.split("\t")[1] ?? "")
      .filter((ref) => ref.startsWith(`${prefix}/`));
  }

  async remove(refs: string[], signal?: AbortSignal): Promise<void> {
    for (let start = 0; start < refs.length; start += 200) {
      const deletions = refs.slice(start, start + 200).map((ref) => `:${ref}`);
      await this.#transfer([...PUSH, "--", this.url, ...deletions], {
        signal,
        timeoutMs: REQUEST_TIMEOUT_MS,
      });
    }
  }

  async #read(name: string): Promise<string> {
    const { objects, git } = this.#repository;
    const info = await objects.info(name);
    if (info?.type !== "blob" || info.size > MAX_FILE_BYTES)
      throw new GitError(`${name} is missing, or too large`);
    return (await git.run(["cat-file", "blob", info.id])).stdout;
  }

  async #transfer(
    args: string[],
    { signal, timeoutMs = TRANSFER_MS }: TransferLimits,
  ): Promise<string> {
    return withGrace(signal, GRACE_MS, (overdue) =>
      this.#repository.git.text(args, { timeoutMs, signal: overdue }),
    );
  }
}
