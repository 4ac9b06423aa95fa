// Packs the starting files into a git bundle for a remote agent. They come from a commit, so no
// ignored file can be among them.
import { PROCTOR_IDENTITY } from "../../git/commits.ts";
import { GitError } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";
import type { Job, JobSource } from "../agent.ts";
import { AttemptError } from "./failures.ts";
import { LIMITS, megabytes } from "./limits.ts";
import type { Quarantine } from "./quarantine.ts";

const REF = "refs/heads/start";
const LS_REMOTE_TIMEOUT_MS = 20_000;
const MAX_TIPS = 1000;

export interface StartBundle {
  base: string;
  /** The bundle's one commit, which holds the starting files. */
  start: string;
  repository?: string;
  /** The commit to fetch from `repository` before the bundle can be read. */
  prerequisite?: string;
  bundle: Buffer;
}

export async function createStartBundle(
  quarantine: Quarantine,
  source: JobSource,
  repository: string | undefined,
  emit: Job["emit"],
): Promise<StartBundle> {
  const prerequisite = repository && (await sharedCommit(source, repository, emit));
  const parent = prerequisite ? ["-p", prerequisite] : [];
  const start = await quarantine.git(
    ["commit-tree", ...parent, "-m", "Start", `${source.start}^{tree}`],
    PROCTOR_IDENTITY,
  );
  await quarantine.git(["update-ref", REF, start]);

  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of quarantine.stream([
    "bundle",
    "create",
    "-",
    REF,
    ...(prerequisite ? [`^${prerequisite}`] : []),
  ])) {
    bytes += chunk.length;
    if (bytes > LIMITS.bundleBytes) {
      const advice = repository
        ? "push your branch to its repository"
        : "set its repository in proctor.toml";
      throw new AttemptError(
        "unusable",
        `The files to send to the agent are over ${megabytes(LIMITS.bundleBytes)}; ${advice}.`,
      );
    }
    chunks.push(chunk);
  }
  return { base: source.base, start, repository, prerequisite, bundle: Buffer.concat(chunks) };
}

/** The latest ancestor of the base that the repository at `url` is known to hold. */
async function sharedCommit(
  { repository, base }: JobSource,
  url: string,
  emit: Job["emit"],
): Promise<string | undefined> {
  const { git } = repository;
  const listed = await git
    .text(["ls-remote", "--heads", "--", url], { timeoutMs: LS_REMOTE_TIMEOUT_MS })
    .catch((error) => {
      if (!(error instanceof GitError)) throw error;
      emit({
        type: "output",
        data: `The agent's repository could not be listed: ${error.message}\n`,
      });
      return "";
    });
  // The remote's branches may have moved past what was fetched, so also consider the tips that the
  // last fetch saw.
  const input = `${(listed.match(/^\w+/gm) ?? []).join("\n")}\n${await lastFetched(repository, url)}\n`;
  const known = await git.text(["rev-list", "--no-walk", "--ignore-missing", "--stdin"], {
    input: input.replace(/^\n/gm, ""),
  });
  const tips = known.split("\n").filter(Boolean).slice(0, MAX_TIPS);
  return (
    (tips.length > 0 && (await git.text(["merge-base", base, ...tips], { allow: [1] }))) ||
    undefined
  );
}

async function lastFetched({ git, config }: Repository, url: string): Promise<string> {
  const remotes = config.flatMap(
    ([key, value]) => (value === url && key.match(/^remote\.(.+)\.url$/)?.[1]) || [],
  );
  if (remotes.length === 0) return "";
  return git.text([
    "for-each-ref",
    "--format=%(objectname)",
    ...remotes.map((name) => `refs/remotes/${name}`),
  ]);
}
