import { readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { codeOf } from "../errors.ts";
import { newMark } from "../process/marks.ts";
import type { GitOptions } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Reading or moving the branch is kept short, since `cancel` and signals may have to wait for it. */
const REF_TIMEOUT_MS = 8000;

/** A run's branch, and its refs under `refs/proctor/`, which keep work safe from `git gc`. */
export class Branch {
  readonly name: string;
  readonly #ref: string;
  readonly #repository: Repository;
  readonly #env: NodeJS.ProcessEnv;

  /**
   * `owner` marks the git process that moves the branch, so that a resumed run can end one that a
   * crash left behind.
   */
  constructor(repository: Repository, name: string, owner = "") {
    this.#env = { [newMark(owner).name]: owner };
    this.name = name;
    this.#ref = `refs/heads/${name}`;
    this.#repository = repository;
  }

  /**
   * The branch's commit, or null if the branch does not exist. Synchronous, so that it can be
   * called under the store's lock. Git is not run if the branch's file names `expected`.
   */
  read(expected?: string): string | null {
    if (expected && this.holds(expected)) return expected;
    const refs = this.#repository.git.runSync(
      ["for-each-ref", "--format=%(objectname) %(refname)", this.#ref],
      { timeoutMs: REF_TIMEOUT_MS },
    );
    return (
      refs
        .split("\n")
        .find((line) => line.endsWith(` ${this.#ref}`))
        ?.split(" ")[0] ?? null
    );
  }

  /** Whether the branch's own file names `commit`, as it does just after a move. Runs no git. */
  holds(commit: string): boolean {
    const file = path.join(this.#repository.gitDir, this.#ref);
    return unlessMissing(() => readFileSync(file, "utf8").trim()) === commit;
  }

  /**
   * An existing branch that prevents creating this one, as `a` prevents `a/b`: no ref may be both a
   * file and a folder.
   */
  conflictingBranch(): string | null {
    const [top] = this.name.split("/");
    const names = this.#repository.git.runSync([
      "for-each-ref",
      "--format=%(refname:lstrip=2)",
      `refs/heads/${top}`,
    ]);
    return (
      names
        .split("\n")
        .find((name) => name.startsWith(`${this.name}/`) || this.name.startsWith(`${name}/`)) ??
      null
    );
  }

  /**
   * Moves the branch to `to`. Throws unless the branch is at `from`, or does not exist if `from` is
   * null.
   */
  async move(from: string | null, to: string, why: string): Promise<void> {
    await this.#repository.git.run(...this.#moveCommand(from, to, why));
  }

  /** As `move`, for code that holds the store's lock. */
  moveSync(from: string | null, to: string, why: string): void {
    this.#repository.git.runSync(...this.#moveCommand(from, to, why));
  }

  #moveCommand(from: string | null, to: string, why: string): [string[], GitOptions] {
    return [
      ["update-ref", "--no-deref", "-m", `proctor: ${why}`, this.#ref, to, from ?? ""],
      { env: this.#env, timeoutMs: REF_TIMEOUT_MS },
    ];
  }

  delete(from: string): void {
    this.#repository.git.runSync(["update-ref", "--no-deref", "-d", this.#ref, from]);
  }

  /** Protects `commit` from `git gc` with a ref under `refs/proctor/`, and returns that ref. */
  keep(commit: string, label: "stray" | "old"): string {
    const ref = `refs/proctor/${label}/${commit.slice(0, 12)}`;
    this.#repository.git.runSync(["update-ref", ref, commit]);
    return ref;
  }

  /**
   * Whether any checkout of the repository is on this branch, or is rebasing it. Moving the branch
   * would then alter that checkout.
   */
  isCheckedOut(): boolean {
    const { gitDir, git, config } = this.#repository;
    if (config.some(([key, value]) => key === "extensions.refstorage" && value !== "files")) {
      return git
        .runSync(["worktree", "list", "--porcelain"])
        .split("\n")
        .includes(`branch ${this.#ref}`);
    }
    const linked = unlessMissing(() => readdirSync(path.join(gitDir, "worktrees"))) ?? [];
    return [gitDir, ...linked.map((name) => path.join(gitDir, "worktrees", name))].some((folder) =>
      ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"].some(
        (file) =>
          unlessMissing(() =>
            readFileSync(path.join(folder, file), "utf8").trim().replace("ref: ", ""),
          ) === this.#ref,
      ),
    );
  }

  /**
   * Whether the branch has gone on from `tip` by commits made in a checkout. Its reflog tells those
   * from a ref that was only pointed elsewhere.
   */
  wasCommittedOn(tip: string): boolean {
    const { git } = this.#repository;
    const actual = this.read(tip);
    if (!actual || actual === tip) return false;
    const last = ["--walk-reflogs", "--no-show-signature", "-1", "--format=%gs", this.#ref, "--"];
    return (
      /^(commit|cherry-pick|revert|merge|pull|am)\b/.test(git.runSync(["log", ...last])) &&
      git.runSync(["merge-base", tip, actual], { allow: [1] }) === tip
    );
  }

  /**
   * Removes the lock file that a killed git process left on the branch. Only the run's supervisor
   * may call this.
   */
  breakLock(): void {
    rmSync(path.join(this.#repository.gitDir, `${this.#ref}.lock`), { force: true });
  }
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) !== "ENOENT") logIgnored("finding where a branch is checked out", error);
    return undefined;
  }
}

export function attemptRef(run: string, serial: number): string {
  return `refs/proctor/attempts/${run}/${serial}`;
}

export async function setRef(
  { git }: Pick<Repository, "git">,
  ref: string,
  commit: string,
): Promise<void> {
  await git.ask(
    ["update-ref", "-z", "--stdin"],
    `start\0update ${ref}\0${commit}\0\0commit\0`,
    "commit: ok\n",
  );
}

export async function deleteRefs({ git }: Pick<Repository, "git">, refs: string[]): Promise<void> {
  if (refs.length > 0)
    await git.run(["update-ref", "--stdin"], {
      input: refs.map((ref) => `delete ${ref}\n`).join(""),
    });
}

export async function listRefs(
  { git }: Pick<Repository, "git">,
  prefix: string,
): Promise<string[]> {
  return (await git.text(["for-each-ref", "--format=%(refname)", prefix]))
    .split("\n")
    .filter(Boolean);
}
