// Makes commits directly from trees, with no checkout.
import { UserError } from "../errors.ts";
import type { Entry } from "../rules/verification.ts";
import { GitError } from "./git.ts";
import type { Commit } from "./objects.ts";
import { configValue, type Repository } from "./repository.ts";
import { treeWith } from "./trees.ts";

const SIGNING_TIMEOUT_MS = 20_000;

const FIXED_DATE = "2000-01-01T00:00:00Z";

export const PROCTOR_IDENTITY = {
  GIT_AUTHOR_NAME: "proctor",
  GIT_AUTHOR_EMAIL: "proctor@localhost",
  GIT_COMMITTER_NAME: "proctor",
  GIT_COMMITTER_EMAIL: "proctor@localhost",
};

/** A commit for proctor's own use, which never lands. */
export function scratchCommit(
  { git }: Repository,
  tree: string,
  parent: string,
  message: string,
): Promise<string> {
  return git.text(["commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree], {
    env: PROCTOR_IDENTITY,
  });
}

/**
 * A copy of `commit`, on the same parent, in which `files` are replaced or removed. Checks are run
 * on such copies, which never land.
 */
export async function variantOf(
  repository: Repository,
  commit: string,
  files: Map<string, Entry | null>,
): Promise<string> {
  const {
    tree: own,
    parents: [parent = commit],
  } = await repository.objects.commit(commit);
  const tree = files.size > 0 ? await treeWith(repository, commit, files) : own;
  if (tree === own) return commit;
  // A fixed date makes the same variant the same commit, whose results may already be known.
  const env = { ...PROCTOR_IDENTITY, GIT_AUTHOR_DATE: FIXED_DATE, GIT_COMMITTER_DATE: FIXED_DATE };
  return repository.git.text(["commit-tree", "--no-gpg-sign", "-p", parent, tree], {
    input: "Tests put back",
    env,
  });
}

export type Committer = (
  tree: string,
  parent: string,
  message: string,
  author?: Commit["author"],
  /** A second parent. */
  merged?: string,
) => Promise<string>;

/**
 * Returns a function that makes commits which may land: in the user's name if git knows it, and
 * signed if the user signs commits. The key is tried at once, so that one which cannot sign is
 * found before an agent is paid.
 */
export async function userCommitter(repository: Repository): Promise<Committer> {
  const { git } = repository;
  const signs = /^(true|yes|on|1)$/i.test(configValue(repository, "commit.gpgsign") ?? "");
  const named = configValue(repository, "user.name") && configValue(repository, "user.email");
  const known =
    named || (await git.run(["var", "GIT_COMMITTER_IDENT"], { allow: [128] })).status === 0;
  const commit = async (what: string[], input: string, author?: Commit["author"]) => {
    const [, GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE] =
      author?.match(/^([^<]*) <([^>]*)> (.*)$/) ?? [];
    const env = {
      ...(known ? {} : PROCTOR_IDENTITY),
      ...(GIT_AUTHOR_NAME && { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE }),
    };
    const args = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", ...what];
    if (!signs) return git.text(args, { input, env });
    try {
      return await git.text([...args, "-S"], { input, env, timeoutMs: SIGNING_TIMEOUT_MS });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const advice =
        "unlock your key so that signing needs no passphrase, or turn commit.gpgSign off";
      throw new UserError(`A commit could not be signed (${error.message}); ${advice}.`, {
        cause: error,
      });
    }
  };
  if (signs) await commit([await git.text(["mktree"])], "A trial of the signing key");
  return (tree, parent, message, author, merged) =>
    commit(["-p", parent, ...(merged ? ["-p", merged] : []), tree], message, author);
}
