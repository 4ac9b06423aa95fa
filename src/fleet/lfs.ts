// Moves the content of Git LFS files through the git remote. A push of proctor's runs no hook, so
// the content would otherwise stay behind.
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { ignoring } from "../debug.ts";
import type { Repository } from "../git/repository.ts";
import type { TransferLimits } from "./remote.ts";

const REMOTE = "proctor-fleet";
const OBJECTS_PER_PUSH = 500;

type Transfer = (args: string[], limits: TransferLimits) => Promise<unknown>;

export class LfsContent {
  readonly #repository: Repository;
  readonly #transfer: Transfer;
  readonly #command: string[];
  /** The ids of the objects that this process has sent. */
  readonly #sent = new Set<string>();

  constructor(repository: Repository, url: string, transfer: Transfer) {
    this.#repository = repository;
    this.#transfer = transfer;
    const address = path.isAbsolute(url) ? pathToFileURL(url).href : url;
    const server = /^https?:/.test(url)
      ? `${url.replace(/(\.git)?\/*$/, ".git")}/info/lfs`
      : address;
    // The project's own LFS server is overridden, since unverified work must not reach it.
    const settings = [
      `remote.${REMOTE}.url=${address}`,
      `lfs.url=${server}`,
      `lfs.pushurl=${server}`,
    ];
    this.#command = [...settings.flatMap((setting) => ["-c", setting]), "lfs"];
  }

  /** Sends the content of `commit` that this machine has, less that of `base`. */
  async send(commit: string, limits: TransferLimits, base?: string): Promise<void> {
    if (!(await this.#isUsedIn(commit))) return;
    const known = new Set(base ? await this.#objectsIn(base) : this.#sent);
    const unsent = (await this.#objectsIn(commit)).filter((id) => !known.has(id));
    if (unsent.length === 0) return;
    const settings = await this.#repository.git.text(["lfs", "env"]);
    const store = /^LocalMediaDir=(.*)$/m.exec(settings)?.[1] ?? "";
    const present = unsent.filter((id) =>
      existsSync(path.join(store, id.slice(0, 2), id.slice(2, 4), id)),
    );
    for (let start = 0; start < present.length; start += OBJECTS_PER_PUSH) {
      const ids = present.slice(start, start + OBJECTS_PER_PUSH);
      await this.#transfer([...this.#command, "push", "--object-id", REMOTE, ...ids], limits);
      for (const id of ids) this.#sent.add(id);
    }
  }

  /** Fetches what it can. Set-up refuses a worktree whose content is still missing. */
  async receive(commit: string, limits: TransferLimits): Promise<void> {
    if (await this.#isUsedIn(commit))
      await this.#transfer([...this.#command, "fetch", REMOTE, commit], limits).catch(
        ignoring("fetching LFS content"),
      );
  }

  async #isUsedIn(commit: string): Promise<boolean> {
    const search = ["grep", "--quiet", "-F", "filter=lfs", commit, "--", "*.gitattributes"];
    return (await this.#repository.git.run(search, { allow: [1] })).status === 0;
  }

  async #objectsIn(commit: string): Promise<string[]> {
    const files = await this.#repository.git.text(["lfs", "ls-files", "--long", commit]);
    return [...new Set(files.match(/^[\da-f]{64}/gm))];
  }
}
