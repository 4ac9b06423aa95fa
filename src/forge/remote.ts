// The remote that a run's branch is pushed to.
import { logIgnored } from "../debug.ts";
import { UserError } from "../errors.ts";
import { configValue, type Repository } from "../git/repository.ts";
import { quote } from "../text/shell.ts";
import { parseRemote, type RemoteAddress } from "./address.ts";
import { ForgeError } from "./errors.ts";
import { type ForgeRepository, sameName } from "./forge.ts";
import { type CommandPlace, runCommand, runGit } from "./run-command.ts";

/** A remote's branches, each with the commit at its tip. */
export type Heads = Map<string, string>;

interface BranchTip {
  branch: string;
  tip: string;
}

export class Remote {
  readonly name: string;
  readonly #repository: Repository;
  readonly #place: CommandPlace;

  private constructor(repository: Repository, place: CommandPlace, name: string) {
    this.#place = place;
    this.#repository = repository;
    this.name = name;
  }

  static async of(repository: Repository, place: CommandPlace): Promise<Remote> {
    const names = (await repository.git.text(["remote"])).split("\n").filter(Boolean);
    if (names.length === 0)
      throw new UserError(
        "This repository has no remote; add one with `git remote add origin URL`.",
      );
    const choices = [
      configValue(repository, "remote.pushdefault"),
      "origin",
      names.length === 1 ? names[0] : "",
    ];
    const name = choices.find((choice) => choice && names.includes(choice));
    if (name) return new Remote(repository, place, name);
    throw new UserError(
      `Proctor could push to ${names.join(" or ")}; choose with \`git config remote.pushDefault NAME\`.`,
    );
  }

  /**
   * Where this remote, or another, is on a forge. Null if it is a local folder. The URL as written
   * counts too, since `insteadOf` may turn it into a path.
   */
  address(name = this.name): RemoteAddress | null {
    const setting = (key: string) => configValue(this.#repository, `remote.${name}.${key}`);
    const written = setting("pushurl") ?? setting("url");
    if (!written) return null;
    const rewritten = this.#tryGit("remote", "get-url", "--push", "--", name) ?? "";
    return parseRemote(rewritten) ?? parseRemote(written);
  }

  async heads(): Promise<Heads> {
    const url = await this.#repository.git.text(["remote", "get-url", "--push", "--", this.name]);
    const listed = await this.#git("ls-remote", "--heads", "--", url);
    return new Map(
      [...listed.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, tip = "", name = ""]) => [
        name,
        tip,
      ]),
    );
  }

  /** Asks for the right to push, and sends nothing. */
  async tryPush(commit: string): Promise<void> {
    await this.#git(
      "push",
      "--dry-run",
      "--no-verify",
      "--",
      this.name,
      `${commit}:refs/heads/proctor-dry-run`,
    );
  }

  /**
   * Throws if a push would overwrite someone else's commits. Replacing what proctor itself pushed
   * is allowed, as `sync` and `--fresh` need that.
   */
  requireSafePush({ branch, tip }: BranchTip, heads: Heads): void {
    const theirs = heads.get(branch);
    if (!theirs || this.lastPushed(branch) === theirs) return;
    if (this.#tryGit("merge-base", "--is-ancestor", theirs, tip) !== null) return;
    const [remote, name] = [quote(this.name), quote(branch)];
    throw new UserError(
      `${this.name}/${branch} has commits that proctor did not push from here. Merge them into ${branch}, ` +
        `delete them with \`git push ${remote} --delete ${name}\`, or start a run with another --branch.`,
    );
  }

  async push({ branch, tip }: BranchTip): Promise<void> {
    const heads = await this.heads();
    this.requireSafePush({ branch, tip }, heads);
    const lease = `--force-with-lease=refs/heads/${branch}:${heads.get(branch) ?? ""}`;
    await this.#git(
      "push",
      "--no-follow-tags",
      lease,
      "--",
      this.name,
      `${tip}:refs/heads/${branch}`,
    );
    await this.#repository.git.run(["update-ref", this.#lastPushedRef(branch), tip]);
  }

  /** The commit that proctor last pushed to `branch` from here, if any. */
  lastPushed(branch: string): string | null {
    return this.#tryGit("rev-parse", "--verify", this.#lastPushedRef(branch));
  }

  /** Updates the remote-tracking branch for a branch of this remote, or of its `upstream`. */
  async fetch(
    branch: string,
    upstream?: ForgeRepository,
  ): Promise<{ ref: string; commit: string }> {
    const { git } = this.#repository;
    const { name, url } = upstream
      ? await this.#remoteFor(upstream)
      : { name: this.name, url: await git.text(["remote", "get-url", "--push", "--", this.name]) };
    const ref = `refs/remotes/${name}/${branch}`;
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    const args = ["fetch", ...flags, "--", url, `+refs/heads/${branch}:${ref}`];
    const { failure } = await runCommand(this.#place, "git", args);
    if (failure !== null)
      throw new ForgeError("unavailable", `${name}/${branch} could not be fetched: ${failure}`);
    return { ref, commit: await git.text(["rev-parse", "--verify", ref]) };
  }

  async #remoteFor(repository: ForgeRepository): Promise<{ name: string; url: string }> {
    const names = (await this.#repository.git.text(["remote"])).split("\n");
    const name = names.find((one) =>
      sameName(this.address(one)?.repository ?? null, repository.name),
    );
    return name ? { name, url: name } : { name: repository.name, url: `${repository.url}.git` };
  }

  /** How many commits up to `commit` were missing from the remote's `branch` at the last fetch. */
  countUnpushed(branch: string, commit: string): number {
    return Number(
      this.#tryGit("rev-list", "--count", `refs/remotes/${this.name}/${branch}..${commit}`, "--"),
    );
  }

  /**
   * The remote's name for the branch that `revision` refers to. Undefined if it is not a branch.
   */
  nameFor(revision: string): string | undefined {
    const ref = this.#tryGit(
      "rev-parse",
      "--verify",
      "--symbolic-full-name",
      "--end-of-options",
      revision,
    );
    const prefix = ["refs/heads/", `refs/remotes/${this.name}/`].find((start) =>
      ref?.startsWith(start),
    );
    return prefix && ref?.slice(prefix.length);
  }

  #lastPushedRef(branch: string): string {
    return `refs/proctor/pushed/${this.name}/${branch}`;
  }

  #git(...args: string[]): Promise<string> {
    return runGit(this.#place, args);
  }

  /**
   * Git's output, or null if git fails. It is synchronous, so that the run can still be refused
   * before its first agent starts.
   */
  #tryGit(...args: string[]): string | null {
    try {
      return this.#repository.git.runSync(args);
    } catch (error) {
      logIgnored(`asking git ${args[0]}`, error);
      return null;
    }
  }
}
