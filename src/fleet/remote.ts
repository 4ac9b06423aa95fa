// The git remote through which commits travel. Workers can write to it, so nothing read there is believed.
import { existsSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors.ts";
import { scratchCommit } from "../git/commits.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { MAX_FILE_BYTES } from "./format.ts";

const TRANSFER_MS = 10 * 60_000;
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

export class Remote {
  readonly url: string;
  readonly #repository: Repository;

  /** `given` is a remote's name, a path or a URL. */
  static async named(repository: Repository, given: string): Promise<Remote> {
    const url = await repository.git.text(["ls-remote", "--get-url", "--", given]);
    const folder = [path.resolve(url), path.resolve(repository.root, url)].find((place) => existsSync(place));
    if (/^(https?:\/\/[^/]*@|[\w+]+:\/\/[^/]*:[^/]*@)/i.test(url))
      throw new UserError(
        "The git remote's address is sent to workers, so it must hold no credentials; use a credential helper or SSH.",
      );
    return new Remote(repository, folder ?? url);
  }

  constructor(repository: Repository, url: string) {
    this.#repository = repository;
    this.url = url;
  }

  /** Pushes `files` as a commit on `parent`, and returns that commit. */
  async send(ref: string, parent: string, files: Record<string, string>): Promise<string> {
    const { git } = this.#repository;
    const entries = Object.entries(files).map(
      async ([name, input]) => `100644 blob ${await git.text(["hash-object", "-w", "--stdin"], { input })}\t${name}\n`,
    );
    const tree = await git.text(["mktree"], { input: (await Promise.all(entries)).join("") });
    const commit = await scratchCommit(this.#repository, tree, parent, ref);
    await this.push(ref, commit);
    return commit;
  }

  async push(ref: string, commit: string): Promise<void> {
    await this.#transfer([...PUSH, "--", this.url, `${commit}:${ref}`]);
  }

  /** Fetches `commit` from `ref`. With `strict`, git refuses malformed objects, such as a tree that holds `.git`. */
  async receive(ref: string, commit: string, { strict }: { strict: boolean }) {
    const { objects } = this.#repository;
    const checks = strict ? ["-c", "fetch.fsckObjects=true", "-c", "maintenance.auto=false"] : [];
    await this.#transfer([...checks, ...FETCH, "--", this.url, ref]);
    const [parent] = (await objects.info(commit))?.type === "commit" ? (await objects.commit(commit)).parents : [];
    if (!parent) throw new GitError(`${ref} does not hold the commit that was promised`);
    return { parent, read: (name: string) => this.#read(`${commit}:${name}`) };
  }

  async refsUnder(prefix: string): Promise<string[]> {
    const lines = (await this.#transfer(["ls-remote", "--refs", "--", this.url, `${prefix}/*`])).split("\n");
    return lines.map((line) => line.split("\t")[1] ?? "").filter((ref) => ref.startsWith(`${prefix}/`));
  }

  async remove(refs: string[]): Promise<void> {
    for (let start = 0; start < refs.length; start += 200)
      await this.#transfer([...PUSH, "--", this.url, ...refs.slice(start, start + 200).map((ref) => `:${ref}`)]);
  }

  async #read(name: string): Promise<string> {
    const { objects, git } = this.#repository;
    const info = await objects.info(name);
    if (info?.type !== "blob" || info.size > MAX_FILE_BYTES) throw new GitError(`${name} is missing, or too large`);
    return (await git.run(["cat-file", "blob", info.id])).stdout;
  }

  #transfer(args: string[]): Promise<string> {
    return this.#repository.git.text(args, { timeoutMs: TRANSFER_MS });
  }
}
