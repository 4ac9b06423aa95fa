// Reads a pull request's present state from the forge and from git.
import { UserError } from "../../errors.ts";
import { isAncestor, type Repository } from "../../git/repository.ts";
import type { RunState } from "../../rules/state.ts";
import { STATUS_NAME } from "../commit-status.ts";
import { ForgeError } from "../errors.ts";
import { type Comment, type Forge, type PullRequest, sameName } from "../forge.ts";
import type { Remote } from "../remote.ts";
import { isBot, markerOf } from "./comments.ts";
import type { Snapshot } from "./snapshot.ts";

/** How long it is remembered that someone may not push, so that strangers cost few requests. */
const REFUSAL_KEPT_MS = 10 * 60_000;

interface ObserverTools {
  forge: Forge;
  remote: Remote;
  repository: Repository;
  /** The user whom the token belongs to. */
  login: string;
  warn(text: string): void;
}

export class Observer {
  readonly #tools: ObserverTools;
  readonly #number: number;
  readonly #refusedAt = new Map<string, number>();

  constructor(tools: ObserverTools, number: number) {
    this.#tools = tools;
    this.#number = number;
  }

  /** `tip` is where the run's branch is. `refs` names what was fetched, for a merge. */
  async look(state: RunState, tip: string) {
    const { forge, remote, repository } = this.#tools;
    const pull = await forge.pull(this.#number);
    // The base is fetched after a merge too, so that every command can see the work in it.
    const base = await this.#fetchBase(pull).catch((error) => {
      if (pull.state === "open" || !(error instanceof ForgeError)) throw error;
      this.#tools.warn(error.message);
      return null;
    });
    const branch = pull.state === "open" ? await remote.fetch(state.branch) : null;
    const head = branch?.commit ?? pull.head;
    const seen: Snapshot = {
      pull,
      head,
      byOthers: branch ? await this.#byOthers(state.branch, head, tip) : "nothing",
      hasConflict:
        branch !== null && base !== null && (await conflict(repository, tip, base.commit)),
      checks: (await forge.checks(head)).filter(({ name }) => name !== STATUS_NAME),
      comments: await this.#trusted(await forge.comments(pull.number), state),
    };
    return { seen, refs: { branch: branch?.ref, base: base?.ref } };
  }

  #fetchBase({ base }: PullRequest) {
    const { forge, remote } = this.#tools;
    const isFork = forge.source.name !== forge.repository.name;
    return remote.fetch(base, isFork ? forge.repository : undefined);
  }

  async #byOthers(branch: string, head: string, tip: string): Promise<Snapshot["byOthers"]> {
    const { remote, repository } = this.#tools;
    const pushed = remote.lastPushed(branch);
    if (head === tip || head === pushed) return "nothing";
    const holdsPushed = (commit: string) => pushed && isAncestor(repository, pushed, commit);
    if ((await holdsPushed(tip)) && !(await holdsPushed(head))) return "rewritten";
    return (await isAncestor(repository, head, tip)) ? "nothing" : "added";
  }

  async #trusted(comments: Comment[], { pull }: RunState): Promise<Comment[]> {
    const isOwn = (comment: Comment) => markerOf(comment, pull.logins) !== null;
    const authors = new Set(comments.filter((one) => !isOwn(one)).map(({ author }) => author));
    for (const author of authors)
      if (!author || isBot(author) || !(await this.#mayInstruct(author))) authors.delete(author);
    return comments.filter((comment) => isOwn(comment) || authors.has(comment.author));
  }

  async #mayInstruct(author: string): Promise<boolean> {
    const { forge, login, warn } = this.#tools;
    if (sameName(author, login)) return true;
    if (Date.now() - (this.#refusedAt.get(author) ?? 0) < REFUSAL_KEPT_MS) return false;
    let why = `${author} may not push to ${forge.repository.name}.`;
    try {
      if (await forge.mayPush(author)) return true;
    } catch (error) {
      const isUnknown =
        error instanceof ForgeError && ["forbidden", "refused", "unreadable"].includes(error.kind);
      if (!isUnknown) throw error;
      why = error.message;
    }
    if (!this.#refusedAt.has(author)) warn(`Ignoring the comments of ${author}. ${why}`);
    this.#refusedAt.set(author, Date.now());
    return false;
  }
}

/** Forges work this out late, and Gitea reports a conflict until it has, so git is asked. */
async function conflict({ git }: Repository, tip: string, base: string): Promise<boolean> {
  const args = ["merge-tree", "--write-tree", "--name-only", tip, base];
  const { status } = await git.run(args, { allow: [1, 128] });
  if (status !== 128) return status === 1;
  throw new UserError(
    "Git cannot merge the run's branch with its base; in a shallow clone, run `git fetch --unshallow`.",
  );
}
