// What `--pr` adds to a run. Whatever can be known to stand in its way is found before an agent is paid.
import { Interrupted, UserError } from "../../errors.ts";
import { Branch } from "../../git/branch.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { which } from "../../process/which.ts";
import type { RunReport } from "../../queries/report.ts";
import type { RunState } from "../../rules/state.ts";
import type { RunStatus } from "../../rules/status.ts";
import { count } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import { pullRequestBody, pullRequestTitle } from "../../views/report/markdown/pull-request.ts";
import { Gh, sameAccount } from "./gh.ts";
import { Remote } from "./remote.ts";

const AGAIN = "When that is put right, run the same command again: no landed step is redone.";

export async function publisherFor(
  repository: Repository,
  base: string | undefined,
  out: NodeJS.WriteStream,
) {
  if (!which("gh", process.env))
    throw new UserError(
      "--pr needs GitHub's gh, which is not on PATH; install it from https://cli.github.com, or run with --no-pr.",
    );
  const remote = await Remote.of(repository);
  const gh = new Gh(repository.root);
  const target = await gh
    .repository()
    .catch(
      advising(
        "--pr cannot see this repository on GitHub.",
        "Check `gh auth status` and `gh repo view`, or run with --no-pr.",
      ),
    );
  const shutOut = advising(
    `--pr cannot push to ${remote.name}.`,
    "Git must be able to push with no prompt; `gh auth setup-git` is one way.",
  );
  const start = await resolveCommit(repository, base ?? "HEAD");
  if (start) await remote.tryPush(start).catch(shutOut); // Without one, the run itself refuses.
  const heads = await remote.heads().catch(shutOut);

  const owner = remote.owner ?? target.owner.login;
  const isFork = !sameAccount(owner, target.owner.login);
  const from = remote.nameFor(base ?? "HEAD");
  const into = !isFork && from && heads.has(from) ? from : target.defaultBranchRef.name;
  const say = (text: string) => out.write(`${printable(text)}\n`);

  async function openOrUpdate(status: RunStatus, report: RunReport): Promise<string> {
    const { branch } = status;
    const isDraft = status.state !== "completed";
    const unpushed = advising(`${branch} was not pushed, and is safe here.`, AGAIN);
    const unopened = advising(
      `${branch} is on ${remote.name}, but its pull request was not written.`,
      AGAIN,
    );

    const pull = await gh.openPull(owner, branch).catch(unpushed);
    // Unfinished work must at no time stand in a pull request that could be merged.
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
    say(`\n${pull ? "Updated" : "Opened"} ${url}, ${isDraft ? "as a draft" : "ready for review"}.`);
    return url;
  }

  // These were given for the pull request, and would let an agent push or merge.
  const { GH_TOKEN, GH_ENTERPRISE_TOKEN, ...agentsEnv } = process.env;
  return {
    agentsEnv,

    /** For when the run has its branch, and has started no agent. */
    vet({ branch, base, tip }: RunState): void {
      if (branch === into || branch === target.defaultBranchRef.name)
        throw new UserError(
          `--pr would push straight to ${branch}; land on another branch with --branch.`,
        );
      // A person may have merged into the branch since the run last saw it.
      remote.vet({ branch, tip: new Branch(repository, branch).read() ?? tip }, heads);
      const unpushed = remote.lacks(into, base);
      if (unpushed > 0)
        say(
          `! The pull request will also hold ${count(unpushed, "commit")} of yours that ${remote.name}/${into} lacks.`,
        );
    },

    /** `report` is only for showing: masking may have changed any of its words. */
    async publish(
      status: RunStatus,
      report: RunReport,
    ): Promise<{ url: string | null; failed: boolean }> {
      try {
        if (status.state === "interrupted")
          say("\nThe run was interrupted, so nothing was pushed.");
        else if (status.tip === status.base) say("\nNothing has landed, so nothing was pushed.");
        else return { url: await openOrUpdate(status, report), failed: false };
        return { url: null, failed: false };
      } catch (error) {
        if (!isRefusal(error)) throw error;
        console.error(printable(`\n${error.message}`));
        return { url: null, failed: true };
      }
    },
  };
}

const isRefusal = (error: unknown): error is UserError =>
  error instanceof UserError && !(error instanceof Interrupted);

function advising(what: string, advice: string) {
  return (error: unknown): never => {
    throw isRefusal(error) ? new UserError(`${what}\n${error.message}\n${advice}`) : error;
  };
}
