// `proctor run --pr`: the branch goes to a remote through git, and its report to a pull request through gh.
import * as z from "zod";
import { UserError } from "../errors.ts";
import { withoutGitLocation } from "../git/git.ts";
import { configValue, isAncestor, type Repository, resolveCommit } from "../git/repository.ts";
import { Capture } from "../process/capture.ts";
import { runProcess, succeeded } from "../process/run.ts";
import { which } from "../process/which.ts";
import type { RunReport } from "../queries/report.ts";
import { clip, count } from "../text/clip.ts";
import { quote } from "../text/shell.ts";
import { plainTitle } from "../views/report/inert.ts";
import { BODY_BYTES, markdownReport } from "../views/report/markdown.ts";

const [OPENS, CLOSES] = ["<!-- proctor's report: each run rewrites it -->", "<!-- end of proctor's report -->"];
const GITHUB_BODY_LIMIT = 65_536;
const LEAST_REPORT_BYTES = 16_000;
const TIMEOUT_MS = { gh: 2 * 60_000, git: 30 * 60_000 };

const account = z.object({ login: z.string() });
const repositorySchema = z.object({ owner: account, defaultBranchRef: z.object({ name: z.string() }) });
const pullsSchema = z.array(
  z.object({ url: z.string(), isDraft: z.boolean(), body: z.string(), headRepositoryOwner: account.nullable() }),
);

interface Place {
  repository: Repository;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export interface Destination {
  remote: string;
  /** Whose repository the remote is. */
  owner: string;
  /** The pull request goes to someone else's. */
  isFork: boolean;
  /** The branch that it asks to be merged into. */
  into: string;
  warning: string | null;
}

/** Finds out, before an agent is paid, all that can be known of whether a pull request could be opened. */
export async function findDestination(place: Place, base: string | undefined): Promise<Destination> {
  const { repository, env } = place;
  if (!which("gh", env))
    throw new UserError(
      "--pr needs GitHub's gh, which is not on PATH; install it from https://cli.github.com, or leave out --pr.",
    );
  const remote = await pushRemote(repository);
  const target = await ask(place, repositorySchema, ["repo", "view", "--json", "owner,defaultBranchRef"]).catch(
    advising(
      "--pr cannot see this repository on GitHub.",
      "Check `gh auth status` and `gh repo view`, or leave out --pr.",
    ),
  );
  const start = await resolveCommit(repository, base ?? "HEAD");
  // The run itself explains a base that is no commit.
  if (start)
    await call(place, "git", [
      "push",
      "--dry-run",
      "--no-verify",
      "--",
      remote,
      `${start}:refs/heads/proctor-dry-run`,
    ]).catch(
      advising(
        `--pr cannot push to ${remote}.`,
        "Git must be able to push with no prompt; `gh auth setup-git` is one way.",
      ),
    );

  const url = configValue(repository, `remote.${remote}.pushurl`) ?? configValue(repository, `remote.${remote}.url`);
  const owner = url?.match(/^(?:\w+:\/\/[^/]+\/|[^/:]+:)([^/]+)\/[^/]+\/?$/)?.[1] ?? target.owner.login;
  const isFork = !sameAccount(owner, target.owner.login);
  if (isFork || !start) return { remote, owner, isFork, into: target.defaultBranchRef.name, warning: null };

  const ref = await repository.git.text(["rev-parse", "--symbolic-full-name", base ?? "HEAD"]);
  const name = [`refs/heads/`, `refs/remotes/${remote}/`].flatMap((prefix) =>
    ref.startsWith(prefix) ? ref.slice(prefix.length) : [],
  )[0];
  const into = name && (await remoteTip(place, remote, name)) ? name : target.defaultBranchRef.name;
  const counted = ["rev-list", "--count", `refs/remotes/${remote}/${into}..${start}`, "--"];
  const unpushed = Number(await repository.git.text(counted, { allow: [128] }));
  const warning =
    unpushed > 0
      ? `The pull request will also hold ${count(unpushed, "commit")} of yours that ${remote}/${into} lacks.`
      : null;
  return { remote, owner, isFork, into, warning };
}

/** Returns the pull request's address, and what to tell the person. */
export async function publish(
  place: Place,
  destination: Destination,
  report: RunReport,
): Promise<{ url: string | null; says: string }> {
  const { remote, owner, isFork, into } = destination;
  const { branch, base, tip, plan } = report;
  if (tip === base) return { url: null, says: "Nothing has landed, so there is no pull request to open." };
  const isDraft = report.state !== "completed";
  const standing = isDraft ? "as a draft" : "ready for review";
  const again = "then run the same command again: no landed step is redone.";
  const unpushed = advising(`${branch} was not pushed, and is safe here.`, `Put that right, ${again}`);
  const unopened = advising(
    `${branch} is on ${remote}, but its pull request is not up to date.`,
    `Put that right, ${again}`,
  );

  const fields = "url,isDraft,body,headRepositoryOwner";
  const pulls = await ask(place, pullsSchema, [
    "pr",
    "list",
    `--head=${branch}`,
    "--state=open",
    "--json",
    fields,
  ]).catch(unpushed);
  // Anyone's fork may have a branch of the same name.
  const pull = pulls.find(({ headRepositoryOwner }) => sameAccount(headRepositoryOwner?.login ?? "", owner));
  // Unfinished work must at no time stand in a pull request that could be merged.
  if (pull && isDraft && !pull.isDraft) await call(place, "gh", ["pr", "ready", pull.url, "--undo"]).catch(unpushed);
  await push(place, remote, report).catch(unpushed);

  if (pull) {
    await call(place, "gh", ["pr", "edit", pull.url, "--body-file=-"], bodyWith(report, pull.body)).catch(unopened);
    if (pull.isDraft && !isDraft) await call(place, "gh", ["pr", "ready", pull.url]).catch(unopened);
    return { url: pull.url, says: `Updated ${pull.url}, ${standing}.` };
  }
  const title = plainTitle(report.title ?? `Carry out ${plan}`);
  const head = isFork ? `${owner}:${branch}` : branch;
  const flags = [
    `--head=${head}`,
    `--base=${into}`,
    `--title=${title}`,
    "--body-file=-",
    ...(isDraft ? ["--draft"] : []),
  ];
  const url = await call(place, "gh", ["pr", "create", ...flags], bodyWith(report, "")).catch(unopened);
  return { url, says: `Opened ${url}, ${standing}.` };
}

async function pushRemote(repository: Repository): Promise<string> {
  const remotes = (await repository.git.text(["remote"])).split("\n").filter(Boolean);
  if (remotes.length === 0)
    throw new UserError("--pr needs a remote to push to; add one with `git remote add origin URL`, or leave out --pr.");
  const choices = [configValue(repository, "remote.pushdefault"), "origin", remotes.length === 1 && remotes[0]];
  const remote = remotes.find((name) => name === choices.find((choice) => choice && remotes.includes(choice)));
  if (remote) return remote;
  throw new UserError(
    `--pr could push to ${remotes.join(" or ")}; choose with \`git config remote.pushDefault NAME\`.`,
  );
}

/** After `sync` or `--fresh` it replaces what it pushed before, but never what anyone else has. */
async function push(place: Place, remote: string, { branch, tip }: RunReport): Promise<void> {
  const { repository } = place;
  const record = `refs/proctor/pushed/${remote}/${branch}`;
  const [ours, theirs] = [await resolveCommit(repository, record), await remoteTip(place, remote, branch)];
  const isOurs = theirs !== null && theirs === ours;
  if (theirs && !isOurs && !(await isAncestor(repository, theirs, tip))) {
    const [from, name] = [quote(remote), quote(branch)];
    throw new UserError(
      `${remote} has commits on it that proctor did not push. Merge them into it, or drop them with \`git push --force ${from} ${name}\`.`,
    );
  }
  const lease = isOurs ? [`--force-with-lease=refs/heads/${branch}:${ours}`] : [];
  await call(place, "git", ["push", "--no-follow-tags", ...lease, "--", remote, `${tip}:refs/heads/${branch}`]);
  await repository.git.run(["update-ref", record, tip]);
}

async function remoteTip(place: Place, remote: string, branch: string): Promise<string | null> {
  const url = await place.repository.git.text(["remote", "get-url", "--push", "--", remote]);
  const listed = await call(place, "git", ["ls-remote", "--", url, `refs/heads/${branch}`]);
  return (
    listed
      .split("\n")
      .find((line) => line.endsWith(`\trefs/heads/${branch}`))
      ?.split("\t")[0] ?? null
  );
}

/** What people have written around the report stays. The outermost markers count, since the report may quote one. */
function bodyWith(report: RunReport, body: string): string {
  const [from, to] = [body.indexOf(OPENS), body.lastIndexOf(CLOSES)];
  const [before, after] =
    from >= 0 && to > from ? [body.slice(0, from), body.slice(to + CLOSES.length)] : [body && `${body}\n\n`, ""];
  const around = (text: string) => `${before}${OPENS}\n\n${text}\n${CLOSES}${after}`;
  const room = Math.min(BODY_BYTES, GITHUB_BODY_LIMIT - around("").length);
  return around(
    room < LEAST_REPORT_BYTES
      ? "There is no room here for the report; see `proctor report`.\n"
      : markdownReport(report, room),
  );
}

const sameAccount = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

function advising(what: string, advice: string) {
  return (error: unknown): never => {
    throw error instanceof UserError ? new UserError(`${what}\n${error.message}\n${advice}`) : error;
  };
}

async function ask<Answer>(place: Place, schema: z.ZodType<Answer>, args: string[]): Promise<Answer> {
  const printed = await call(place, "gh", args);
  try {
    return schema.parse(JSON.parse(printed));
  } catch {
    throw new UserError(
      `gh ${args.slice(0, 2).join(" ")} gave an answer that proctor cannot read: ${clip(printed, 200)}`,
    );
  }
}

/** Not through `Git`, which turns hooks off: a push must run the person's own, such as the one that uploads LFS files. */
async function call(
  { repository, env, signal }: Place,
  command: "gh" | "git",
  args: string[],
  input?: string,
): Promise<string> {
  const [stdout, stderr] = [new Capture(16 << 20, 0), new Capture(500, 1500)];
  const quiet = {
    GIT_TERMINAL_PROMPT: "0",
    GH_PROMPT_DISABLED: "1",
    GH_FORCE_TTY: undefined,
    CLICOLOR_FORCE: undefined,
  };
  const result = await runProcess({
    ...{ command, args, input, signal, cwd: repository.root, owner: "pull-request", timeoutMs: TIMEOUT_MS[command] },
    env: { ...withoutGitLocation(env), ...quiet },
    onStdout: stdout.write,
    onStderr: stderr.write,
  });
  if (succeeded(result)) return stdout.text().trim();
  const cause =
    result.stopped === "timeout" ? "it did not finish in time" : stderr.text().trim() || `exit ${result.exitCode}`;
  throw new UserError(`${command} ${args.slice(0, command === "gh" ? 2 : 1).join(" ")} failed: ${cause}`);
}
