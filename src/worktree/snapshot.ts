// Adds an agent's work to proctor's index of its worktree, and says what was left out.
import path from "node:path";
import { logIgnored } from "../debug.ts";
import { diskFull, UserError } from "../errors.ts";
import { GitError } from "../git/git.ts";
import type { IgnoredFile } from "../rules/facts.ts";
import { withFolders } from "./by-products.ts";
import { tooLarge, tooMany } from "./oversize.ts";
import type { Scan } from "./scan.ts";
import { lstatIfExists, remove } from "./setup/files.ts";
import { unlessTooLarge } from "./size-limit.ts";
import type { Worktree } from "./worktree.ts";

/** How many paths `git ls-files` is told to skip. It takes them only on its command line. */
const MAX_SKIPPED_ARGUMENTS = 500;

export interface Snapshot {
  tree: string;
  /** What proctor left out, though git does not ignore it. */
  leftOut: IgnoredFile[];
  /** The paths of all that proctor left out, ignored or not. Nothing need look inside them. */
  skipped: string[];
  /** True if git took every other new file, so that it need not be asked which it ignores. */
  ignoredNothing: boolean;
}

/** What every git command of one snapshot needs. */
interface Context {
  worktree: Worktree;
  /** Options that make git ignore what set-up provided. */
  ignores: string[];
  submodules: string[];
  /** The files are a person's, so a repository that they made among them must not be removed. */
  isPersons: boolean;
}

export async function addWork(context: Context, scan: Scan): Promise<Omit<Snapshot, "tree">> {
  const { worktree, submodules } = context;
  const ignored = await ignoredAmong(context, [...pathsOf(scan.leftOut), ...scan.scaffolds]);
  // Git would record a folder with a `.git` as a submodule, and lose its files.
  for (const folder of scan.scaffolds.filter((each) => !ignored.has(each))) {
    const gitDir = path.join(worktree.paths.path, folder, ".git");
    if (context.isPersons)
      throw new UserError(`Git cannot commit a nested repository; move ${gitDir} away first.`);
    await remove(gitDir);
  }

  const found = scan.leftOut.filter((each) => !ignored.has(each.path));
  // Pipes and sockets are gone by now. If one took a tracked file's place, that is a deletion.
  const isPresent = (file: string) => lstatIfExists(path.join(worktree.paths.path, file));
  const excluded = pathsOf(found).filter(isPresent);
  const { added, refused, oversize } = await addWithinLimits(context, scan, excluded);
  if (submodules.length > 0)
    await worktree.git([
      "update-index",
      "--add",
      "--remove",
      "--ignore-skip-worktree-entries",
      "--",
      ...submodules,
    ]);

  return {
    leftOut: [...oversize, ...refused, ...found.filter((each) => !scan.selfIgnored.has(each.path))],
    skipped: pathsOf([...oversize, ...scan.leftOut]),
    ignoredNothing: scan.newFiles?.every((file) => added.has(file)) ?? false,
  };
}

/** Runs `git ls-files` on `within`, less the paths in `skipped` and what set-up provided. */
export async function listFiles(
  worktree: Worktree,
  command: string[],
  skipped: string[],
  within: string[] = [],
): Promise<string[]> {
  const pathspecs = [
    ...within.map((file) => `:(literal)${file}`),
    ...skipped.slice(0, MAX_SKIPPED_ARGUMENTS).map(excluding),
  ];
  const output = await worktree.git([...command, "-z", "--exclude-standard", "--", ...pathspecs]);
  const isSkipped = coveredBy(skipped);
  return output
    .split("\0")
    .filter((file) => file && !worktree.isProvided(file) && !isSkipped(file));
}

/** Adds all but `excluded`. Paths that take the change past its limits are left out as `oversize`. */
async function addWithinLimits(context: Context, scan: Scan, excluded: string[]) {
  if (!scan.mayBeTooLarge) {
    const addAll = (signal: AbortSignal) => add(context, "--all", excluded, signal);
    const whole = await unlessTooLarge(context.worktree, scan.newBytes, addAll);
    if (whole) return { ...whole, oversize: [] };
  }
  const { many, large } = await pastLimits(context, excluded);
  const oversize = [...large, ...many];
  const rest = await add(context, "--all", [...excluded, ...pathsOf(oversize)]);
  // A folder with too many new files may also hold edits to tracked ones.
  if (many.length > 0) await add(context, "--update", pathsOf(large));
  return { ...rest, oversize };
}

/** Runs `git add`, which adds all the paths that it does not refuse. */
async function add(
  context: Context,
  which: "--all" | "--update",
  excluded: string[],
  signal?: AbortSignal,
): Promise<{ added: Set<string>; refused: IgnoredFile[] }> {
  const { worktree, ignores, submodules } = context;
  // `git add` would run `git status` in each submodule, with whatever filters the agent has
  // configured there.
  const skipped = [...submodules, ...excluded];
  const run = async (options: string[], allow: number[]) => {
    const command = [...ignores, "-c", "core.safecrlf=false", "add", which, "--verbose"];
    const output = await worktree.git(
      [...command, ...options, "--pathspec-from-file=-", "--pathspec-file-nul"],
      { allow, input: terminated(skipped.map(excluding)), signal },
    );
    const added = [...output.matchAll(/^add '(.*?)\/?'$/gm)].map(([, file = ""]) => file);
    // A `.gitignore` can un-ignore what set-up provided.
    const leaked = added.filter((file) => worktree.isProvided(file));
    if (leaked.length > 0)
      await worktree.git(["update-index", "--force-remove", "-z", "--stdin"], {
        input: terminated(leaked),
      });
    return new Set(added);
  };
  try {
    return { added: await run([], []), refused: [] };
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error) || signal?.aborted) throw error;
    logIgnored("adding a worktree's files, before adding those that git accepts", error);
  }
  const added = await run(["--ignore-errors"], [1]);
  const remaining = [...ignores, "ls-files", "--others", "--modified"];
  const rule = "git refuses its name, or cannot read it";
  const files = await listFiles(worktree, remaining, skipped);
  return { added, refused: files.map((file) => ({ path: file, rule, cause: "unstorable" })) };
}

/** Measures the change by its files' names and sizes, before git reads any of them. */
async function pastLimits({ worktree, ignores, submodules }: Context, excluded: string[]) {
  const list = (which: string) =>
    listFiles(worktree, [...ignores, "ls-files", which], [...submodules, ...excluded]);
  const [added, edited] = await Promise.all([list("--others"), list("--modified")]);
  const many = tooMany(added);
  const isDropped = coveredBy(pathsOf(many));
  const weighed = [...added.filter((file) => !isDropped(file)), ...edited].map((file) => ({
    path: file,
    weight: lstatIfExists(path.join(worktree.paths.path, file))?.size ?? 0,
  }));
  return { many, large: tooLarge(weighed) };
}

async function ignoredAmong({ worktree, ignores }: Context, files: string[]): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  // Given a final slash, git would also read the folder's own .gitignore, which may be a pipe.
  const asGiven = (file: string) => `./${file.replace(/\/$/, "")}`;
  const command = [...ignores, "check-ignore", "--no-index", "-z", "--stdin"];
  const output = await worktree.git(command, { allow: [1], input: terminated(files.map(asGiven)) });
  const ignored = new Set(output.split("\0"));
  return new Set(files.filter((file) => ignored.has(asGiven(file))));
}

/** Whether a file is one of `paths`, or lies in one of them. */
function coveredBy(paths: string[]): (file: string) => boolean {
  const set = new Set(paths);
  return (file) => set.has("./") || withFolders(file).some((each) => set.has(each));
}

const pathsOf = (files: IgnoredFile[]) => files.map((file) => file.path);
const excluding = (file: string) => `:(exclude,literal)${file.replace(/\/$/, "")}`;
const terminated = (lines: string[]) => lines.map((line) => `${line}\0`).join("");
