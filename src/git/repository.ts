// Finds and opens the user's repository, and answers basic questions about its commits.
import { realpathSync } from "node:fs";
import { UserError } from "../errors.ts";
import { which } from "../process/which.ts";
import { Git } from "./git.ts";
import { Objects } from "./objects.ts";
import { SparseCheckout } from "./sparse.ts";
import { TreeDiffs } from "./tree-diffs.ts";

/** `git merge-tree --write-tree` came with this version. */
const OLDEST_GIT = [2, 38] as const;

/** The user's repository. */
export interface Repository {
  /** The top of the checkout that proctor was started in. */
  root: string;
  /**
   * The git folder that all of the repository's checkouts share. Proctor identifies a repository by
   * this path.
   */
  gitDir: string;
  git: Git;
  objects: Objects;
  diffs: TreeDiffs;
  /**
   * The repository's effective git configuration, in order. Section and key names are in lower
   * case.
   */
  config: [key: string, value: string][];
  /** Set if the user's checkout is sparse. */
  sparse?: SparseCheckout | null;
}

export async function gitVersion(env: NodeJS.ProcessEnv): Promise<string> {
  if (!which("git", env))
    throw new UserError(`git is not installed; install git ${OLDEST_GIT.join(".")} or newer.`);
  const version = (await new Git("/", env).text(["version"])).match(/\d+\.\d+\S*/)?.[0] ?? "0.0";
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major < OLDEST_GIT[0] || (major === OLDEST_GIT[0] && minor < OLDEST_GIT[1])) {
    throw new UserError(`git ${version} is too old; install git ${OLDEST_GIT.join(".")} or newer.`);
  }
  return version;
}

/** Opens the repository that `cwd` lies in, for as long as `work` takes. */
export async function withRepository<T>(
  cwd: string,
  env: NodeJS.ProcessEnv,
  work: (repository: Repository) => Promise<T> | T,
): Promise<T> {
  const repository = await openRepository(cwd, env);
  try {
    return await work(repository);
  } finally {
    repository.objects.close();
  }
}

/** Opens the repository that `cwd` lies in. The caller must close its `objects` when done. */
export async function openRepository(cwd: string, env: NodeJS.ProcessEnv): Promise<Repository> {
  const here = new Git(cwd, env);
  const [version, places, settings] = await Promise.allSettled([
    gitVersion(env),
    here.text(["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]),
    here.config(),
  ]);
  if (version.status === "rejected") throw version.reason;
  if (places.status === "rejected") {
    // Git exits with 128 for every fatal error, so only its text tells this one apart.
    if (!/not a git repository|must be run in a work tree/.test(places.reason.message))
      throw places.reason;
    if (env.GIT_DIR)
      throw new UserError(
        "Proctor goes by the current folder, not by GIT_DIR; go to the checkout first.",
        { cause: places.reason },
      );
    throw new UserError(
      "This folder is not in a git checkout; go to one, or make one with `git init` and a first commit.",
      { cause: places.reason },
    );
  }
  if (settings.status === "rejected") throw settings.reason;

  const [root = "", gitDir = ""] = places.value.split("\n").map((folder) => realpathSync(folder));
  const git = new Git(root, env, settings.value);
  const objects = new Objects(git);
  const diffs = new TreeDiffs(git, objects);
  const sparse = await SparseCheckout.read({ git, objects, diffs }, settings.value);
  return { root, gitDir, git, objects, diffs, config: settings.value, sparse };
}

export function configValue(repository: Repository, key: string): string | undefined {
  return repository.config.findLast(([name]) => name === key)?.[1];
}

/** The commit that a person means by `revision`, or null. */
export async function resolveCommit({ git }: Repository, revision: string): Promise<string | null> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  return (await git.text(args, { allow: [1, 128] })) || null;
}

/**
 * As `resolveCommit`, but also finds a branch that exists only as origin/NAME, as in a new clone.
 */
export async function resolveFetched(repository: Repository, name: string): Promise<string | null> {
  return (
    (await resolveCommit(repository, name)) ??
    resolveCommit(repository, `refs/remotes/origin/${name}`)
  );
}

/** The full name of the local or remote-tracking branch that `revision` names, if it names one. */
export async function branchNamed(
  { git }: Repository,
  revision: string,
): Promise<string | undefined> {
  const args = [
    "rev-parse",
    "--verify",
    "--quiet",
    "--symbolic-full-name",
    "--end-of-options",
    revision,
  ];
  return /^refs\/(heads|remotes)\/.*/.exec(await git.text(args, { allow: [1, 128] }))?.[0];
}

export async function isAncestor(
  { git }: Repository,
  ancestor: string,
  descendant: string,
): Promise<boolean> {
  return (
    (await git.run(["merge-base", "--is-ancestor", ancestor, descendant], { allow: [1, 128] }))
      .status === 0
  );
}

/** The commits that `to` has and `from` lacks, along its first parents, oldest first. */
export async function commitsBetween(
  { git }: Repository,
  from: string,
  to: string,
): Promise<string[]> {
  return (await git.text(["rev-list", "--first-parent", "--reverse", to, `^${from}`, "--"]))
    .split("\n")
    .filter(Boolean);
}
