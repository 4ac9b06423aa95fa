// Pushes a run's branch and writes its pull request, for `--pr`. Whatever would prevent that is
// looked for before any agent starts.

import { Interrupted, UserError } from "../errors.ts";
import { Branch } from "../git/branch.ts";
import { type Repository, resolveCommit } from "../git/repository.ts";
import { which } from "../process/which.ts";
import type { RunReport } from "../queries/report.ts";
import type { RunState } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import { count } from "../text/clip.ts";
import { GitHub, sameAccount } from "./github.ts";
import { Remote } from "./remote.ts";
import { commandRunner } from "./run-command.ts";

const RETRY_ADVICE =
  "When that is put right, run the same command again: no landed step is redone.";

/** The wording of a pull request. It comes from views/, which is a layer above this one. */
export interface PullRequestText {
  pullRequestTitle(report: RunReport): string;
  /** `existing` is the pull request's current body, which may hold a person's own text. */
  pullRequestBody(report: RunReport, existing: string): string;
}

/** What became of the pull request. `url` is null if none was opened or updated. */
export interface Publication {
  url: string | null;
  failed: boolean;
  says: string;
}

/** Checks that the branch could be pushed and a pull request opened, and returns what does both. */
export async function publisherFor(
  repository: Repository,
  base: string | undefined,
  { pullRequestTitle, pullRequestBody }: PullRequestText,
  signal: AbortSignal,
) {
  if (!which("gh", process.env))
    throw new UserError(
      "--pr needs GitHub's gh, which is not on PATH; install it from https://cli.github.com, or run with --no-pr.",
    );
  const run = commandRunner(repository.root, signal);
  const remote = await Remote.of(repository, run);
  const gh = new GitHub(run);
  const target = await gh
    .repository()
    .catch(
      withAdvice(
        "--pr cannot see this repository on GitHub.",
        "Check `gh auth status` and `gh repo view`, or run with --no-pr.",
      ),
    );
  const cannotPush = withAdvice(
    `--pr cannot push to ${remote.name}.`,
    "Git must be able to push with no prompt; `gh auth setup-git` is one way.",
  );
  const start = await resolveCommit(repository, base ?? "HEAD");
  if (start) await remote.tryPush(start).catch(cannotPush); // Without one, the run itself refuses.
  const heads = await remote.heads().catch(cannotPush);

  const owner = remote.owner ?? target.owner.login;
  const isFork = !sameAccount(owner, target.owner.login);
  const from = remote.nameFor(base ?? "HEAD");
  const into = !isFork && from && heads.has(from) ? from : target.defaultBranchRef.name;

  async function openOrUpdate(status: RunStatus, report: RunReport): Promise<Publication> {
    const { branch } = status;
    const isDraft = status.state !== "completed";
    const unpushed = withAdvice(`${branch} was not pushed, and is safe here.`, RETRY_ADVICE);
    const unopened = withAdvice(
      `${branch} is on ${remote.name}, but its pull request was not written.`,
      RETRY_ADVICE,
    );

    const pull = await gh.openPull(owner, branch).catch(unpushed);
    // Make the pull request a draft before pushing, so that unfinished work is never mergeable.
    if (pull && isDraft && !pull.isDraft) await gh.setDraft(pull.url, true).catch(unpushed);
    await remote.push(status).catch(unpushed);

    const body = pullRequestBody(report, pull?.body ?? "");
    const head = isFork ? `${owner}:${branch}` : branch;
    const url =
      pull?.url ??
      (await gh
        .create({ head, base: into, title: pullRequestTitle(report), body, isDraft })
        .catch(unopened));
    if (pull) await gh.setBody(url, body).catch(unopened);
    if (pull?.isDraft && !isDraft) await gh.setDraft(url, false).catch(unopened);
    const says = `${pull ? "Updated" : "Opened"} ${url}, ${isDraft ? "as a draft" : "ready for review"}.`;
    return { url, failed: false, says };
  }

  // Keep GitHub's tokens from the agents, which could use them to push or merge.
  const { GH_TOKEN, GH_ENTERPRISE_TOKEN, ...agentsEnv } = process.env;
  return {
    agentsEnv,

    /**
     * Throws if the run's branch could not safely be pushed. Call it before any agent starts.
     * Returns a warning for the person, or null.
     */
    checkBranch({ branch, base, tip }: RunState): string | null {
      if (branch === into || branch === target.defaultBranchRef.name)
        throw new UserError(
          `--pr would push straight to ${branch}; land on another branch with --branch.`,
        );
      // A person may have merged into the branch since the run last saw it.
      remote.requireSafePush({ branch, tip: new Branch(repository, branch).read() ?? tip }, heads);
      const unpushed = remote.countUnpushed(into, base);
      if (unpushed === 0) return null;
      return `The pull request will also hold ${count(unpushed, "commit")} of yours that ${remote.name}/${into} lacks.`;
    },

    /**
     * Pushes the branch and writes the pull request. Decisions use `status`, because masking
     * secrets may have changed any text in `report`.
     */
    async publish(status: RunStatus, report: RunReport): Promise<Publication> {
      const skipped = (why: string) => ({
        url: null,
        failed: false,
        says: `${why}, so nothing was pushed.`,
      });
      if (status.state === "interrupted" || signal.aborted)
        return skipped("The run was interrupted");
      if (status.tip === status.base) return skipped("Nothing has landed");
      try {
        return await openOrUpdate(status, report);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return { url: null, failed: true, says: error.message };
      }
    },
  };
}

const isRefusal = (error: unknown): error is UserError =>
  error instanceof UserError && !(error instanceof Interrupted);

function withAdvice(what: string, advice: string) {
  return (error: unknown): never => {
    throw isRefusal(error)
      ? new UserError(`${what}\n${error.message}\n${advice}`, { cause: error })
      : error;
  };
}
