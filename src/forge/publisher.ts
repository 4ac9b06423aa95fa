// Pushes a run's branch and writes its pull request, for `--pr`. Whatever would prevent that is
// looked for before any agent starts.

import type { Settings } from "../config/settings.ts";
import { ignoring } from "../debug.ts";
import { Interrupted, messageOf, UserError } from "../errors.ts";
import { Branch } from "../git/branch.ts";
import { resolveCommit } from "../git/repository.ts";
import type { RunReport } from "../queries/report.ts";
import type { RunState } from "../rules/state.ts";
import type { RunStatus } from "../rules/status.ts";
import { count, short } from "../text/clip.ts";
import { tipStatus, WORKING } from "./commit-status.ts";
import { ForgeError, nullIf } from "./errors.ts";
import type { NewPullRequest } from "./forge.ts";
import { type ForgeRequest, openForge } from "./open.ts";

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
  /** Why the commit status could not be set. `says` includes it. */
  warning?: string | null;
}

/** Checks that the branch could be pushed and a pull request opened, and returns what does both. */
export async function publisherFor(
  request: ForgeRequest & { settings: Pick<Settings, "base"> },
  { pullRequestTitle, pullRequestBody }: PullRequestText,
) {
  const { repository, signal } = request;
  const { base } = request.settings;
  const { forge, remote } = await openForge(request).catch(
    withAdvice("--pr cannot reach this repository's forge.", "To push nothing, run with --no-pr."),
  );
  const cannotPush = withAdvice(
    `--pr cannot push to ${remote.name}.`,
    `Git must be able to push with no prompt; ${forge.name === "GitHub" ? "`gh auth setup-git`" : "an ssh key"} is one way.`,
  );
  const start = await resolveCommit(repository, base ?? "HEAD");
  if (start) await remote.tryPush(start).catch(cannotPush); // Without one, the run itself refuses.
  const heads = await remote.heads().catch(cannotPush);

  const { defaultBranch } = forge.repository;
  const isFork = forge.source.name !== forge.repository.name;
  const from = remote.nameFor(base ?? "HEAD");
  const into = !isFork && from && heads.has(from) ? from : defaultBranch;

  async function findOpenPull(branch: string) {
    const pull = await forge.findPull(branch);
    return pull?.state === "open" ? pull : null;
  }

  /** If the forge's answer is lost, the pull request may exist all the same. */
  async function open(pull: NewPullRequest) {
    try {
      return await forge.openPull(pull);
    } catch (error) {
      const isUncertain = error instanceof ForgeError && error.kind === "uncertain";
      const opened = isUncertain && (await findOpenPull(pull.branch));
      if (!opened) throw error;
      return opened;
    }
  }

  /** The write of the pending status. It must end first, or it could replace the final one. */
  let markingWork: Promise<unknown> = Promise.resolve();

  /** Resolves to a warning if the forge will not take the status, as from a fork. */
  async function setFinalStatus(status: RunStatus): Promise<string | null> {
    await markingWork;
    try {
      await forge.setStatus(status.tip, tipStatus(status));
      return null;
    } catch (error) {
      nullIf("forbidden", "not-found", "refused")(error);
      return `The status of ${short(status.tip)} could not be set: ${messageOf(error)}`;
    }
  }

  async function openOrUpdate(
    status: RunStatus,
    report: RunReport,
    mayOpen: boolean,
  ): Promise<Publication> {
    const { branch } = status;
    const isDraft = status.state !== "completed";
    const unpushed = withAdvice(`${branch} was not pushed, and is safe here.`, RETRY_ADVICE);
    const unopened = withAdvice(
      `${branch} is on ${remote.name}, but its pull request was not written.`,
      RETRY_ADVICE,
    );

    const pull = await findOpenPull(branch).catch(unpushed);
    if (!pull && !mayOpen) throw new UserError(`The pull request of ${branch} is no longer open.`);
    // Make the pull request a draft before pushing, so that unfinished work is never mergeable.
    if (pull && isDraft && !pull.isDraft)
      await forge.updatePull(pull.number, { isDraft }).catch(unpushed);
    await remote.push(status).catch(unpushed);
    const warning = await setFinalStatus(status).catch(unopened);

    const body = pullRequestBody(report, pull?.body ?? "");
    const title = pullRequestTitle(report);
    const { url } =
      pull ?? (await open({ branch, base: into, title, body, isDraft }).catch(unopened));
    const becomesReady = pull?.isDraft && !isDraft;
    if (pull)
      await forge
        .updatePull(pull.number, becomesReady ? { body, isDraft } : { body })
        .catch(unopened);
    const says = `${pull ? "Updated" : "Opened"} ${url}, ${isDraft ? "as a draft" : "ready for review"}.`;
    return { url, failed: false, says: warning ? `${says}\n! ${warning}` : says, warning };
  }

  return {
    /**
     * Throws if the run's branch could not safely be pushed. Call it before any agent starts.
     * Returns a warning for the person, or null.
     */
    checkBranch({ branch, base, tip }: RunState): string | null {
      if (branch === into || branch === defaultBranch)
        throw new UserError(
          `--pr would push straight to ${branch}; land on another branch with --branch.`,
        );
      // A person may have merged into the branch since the run last saw it.
      remote.requireSafePush({ branch, tip: new Branch(repository, branch).read() ?? tip }, heads);
      const unpushed = remote.countUnpushed(into, base);
      if (unpushed === 0) return null;
      return `The pull request will also hold ${count(unpushed, "commit")} of yours that ${remote.name}/${into} lacks.`;
    },

    /** Turns the status of an open pull request to pending, until `publish` sets it again. */
    markWorking({ branch }: RunState): void {
      const pushed = heads.get(branch);
      if (!pushed) return;
      markingWork = findOpenPull(branch)
        .then((pull) => pull && forge.setStatus(pushed, WORKING))
        .catch(ignoring("setting a pending status"));
    },

    /**
     * Pushes the branch and writes the pull request. Decisions use `status`, because masking
     * secrets may have changed any text in `report`.
     */
    async publish(
      status: RunStatus,
      report: RunReport,
      { mayOpen = true } = {},
    ): Promise<Publication> {
      const skipped = (why: string) => ({
        url: null,
        failed: false,
        says: `${why}, so nothing was pushed.`,
      });
      if (status.state === "interrupted" || signal.aborted)
        return skipped("The run was interrupted");
      if (status.tip === status.base) return skipped("Nothing has landed");
      try {
        return await openOrUpdate(status, report, mayOpen);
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
