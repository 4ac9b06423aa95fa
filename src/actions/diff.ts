// `proctor diff`: what the latest run, or one of its steps, changed.
import { once } from "node:events";
import { loadSettings } from "../config/settings.ts";
import type { CommandContext } from "../context/command-context.ts";
import { latestRun, stepNamed } from "../context/select-run.ts";
import { UserError } from "../errors.ts";
import { GitError } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { changesBetween } from "../git/trees.ts";
import { Capture } from "../process/capture.ts";
import type { Work } from "../rules/facts.ts";
import { changedSomething, type RunState, recordOf, workToShow } from "../rules/state.ts";
import { oneLine, short } from "../text/clip.ts";
import { findLeaks } from "../verify/credentials/find.ts";
import { readKnownSecrets } from "../verify/credentials/known.ts";
import { withoutLeaks } from "../verify/gates/credentials.ts";

const MAX_PATCH_BYTES = 256 * 2 ** 20;

const FORMATS = {
  /** What `git apply` takes. */
  patch: ["--patch", "--binary"],
  /** For reading: a binary file is only named. */
  readable: ["--patch"],
  stat: ["--stat", "--summary"],
};

interface DiffRequest {
  /** Without a step, the change of the whole run. */
  step?: string;
  format: keyof typeof FORMATS;
}

interface Selection {
  /** In order. A step that was sent back after it landed has several. */
  changes: Work[];
  /** What a reader must know, such as that the change has not landed. */
  notices: string[];
}

/** The patch is bytes, since the files need not be UTF-8. */
export async function readDiff(
  context: CommandContext,
  { step, format }: DiffRequest,
): Promise<{ patch: Buffer; notices: string[] }> {
  const { repository } = context;
  const journal = latestRun(context);
  const { changes, notices } =
    step === undefined
      ? changeOfRun(journal.state)
      : await changeOfStep(repository, journal.state, stepNamed(journal, step).id);
  const patches: Buffer[] = [];
  for (const change of changes) patches.push(await patchOf(repository, change, FORMATS[format]));
  return { patch: Buffer.concat(patches), notices };
}

function changeOfRun({ base, tip, branch, landings }: RunState): Selection {
  if (base !== tip) return { changes: [{ base, commit: tip }], notices: [] };
  const since = landings.some(({ merged }) => merged) ? " since it was merged" : "";
  return { changes: [], notices: [`No change has landed on ${branch}${since}.`] };
}

async function changeOfStep(
  repository: Repository,
  state: RunState,
  step: string,
): Promise<Selection> {
  const record = recordOf(state, step);
  const landings = state.landings.filter((landing) => landing.step === step);
  if (landings.length > 0) {
    const changes: Work[] = [];
    for (const { commit } of landings.filter(changedSomething)) {
      await requireCommit(repository, commit);
      // After a rebase, the parent is no longer the one that the step was verified on.
      const [base = commit] = (await repository.objects.commit(commit)).parents;
      changes.push({ base, commit });
    }
    const notices = [
      ...(changes.length === 0 ? [`${step} completed without changing anything.`] : []),
      ...(record.reopened ? [`${step} was sent back. This is only what it has landed.`] : []),
    ];
    return { changes, notices };
  }

  const attempt = record.attempts.findLast(({ work }) => work);
  const work = attempt && workToShow(attempt);
  if (!work) return { changes: [], notices: [`${step} has not landed, and has no edits to show.`] };
  await requireCommit(repository, work.commit);
  // An attempt that crashed or asked a question has not been searched for credentials yet.
  const known = await readKnownSecrets(repository, loadSettings(repository.root).copy, process.env);
  const files = await changesBetween(repository, work.base, work.commit);
  const leaks = await findLeaks(repository, work.base, files, known);
  const shown = leaks.length > 0 ? await withoutLeaks(repository, work, leaks) : work;
  const notices = [
    `${step} has not landed. This is the unverified work of its attempt ${attempt.number}.`,
    ...(shown === attempt.work ? [] : ["The credentials in it are left out."]),
  ];
  return { changes: [shown], notices };
}

async function requireCommit({ objects }: Repository, commit: string): Promise<void> {
  if (await objects.info(commit)) return;
  throw new UserError(`Git has pruned the commit ${short(commit)}, so its change cannot be shown.`);
}

async function patchOf(repository: Repository, { base, commit }: Work, format: string[]) {
  for (const end of [base, commit]) await requireCommit(repository, end);
  const exact = ["--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
  const git = repository.git.start([
    "diff-tree",
    "-r",
    "-M",
    ...exact,
    ...format,
    base,
    commit,
    "--",
  ]);
  const [patch, errors] = [new Capture(MAX_PATCH_BYTES, 0), new Capture(2000, 0)];
  git.stdin.end();
  git.stderr.on("data", errors.write);
  git.stdout.on("data", (chunk) => {
    patch.write(chunk);
    if (!patch.whole) git.kill();
  });
  const [status] = await once(git, "close");
  if (!patch.whole)
    throw new UserError(
      `The patch is larger than ${MAX_PATCH_BYTES / 2 ** 20} MB; use --stat, or name a step.`,
    );
  if (status !== 0) throw new GitError(`git diff-tree failed: ${oneLine(errors.text())}`);
  return patch.bytes();
}
