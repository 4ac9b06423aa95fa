// Applies a remote agent's patch or bundle. It first becomes a git tree in the quarantine
// repository, and the worktree is changed only after that tree has been checked.
import { lstatSync } from "node:fs";
import path from "node:path";
import { diskFull } from "../../errors.ts";
import { GitError } from "../../git/git.ts";
import { count } from "../../text/clip.ts";
import { recordDeletions } from "../../worktree/sparse-index.ts";
import { MAX_COMMIT_BYTES } from "../own-commit.ts";
import { badAnswer } from "./failures.ts";
import type { RemoteChanges } from "./format.ts";
import { LIMITS, megabytes } from "./limits.ts";
import type { Quarantine } from "./quarantine.ts";

const TREE_MODE = "040000";
const MAX_HEADER_BYTES = 2 ** 16;

/**
 * Updates the worktree at `cwd` from the files of commit `start` to the agent's version. Returns
 * the agent's own last commit, raw, if it sent one.
 */
export async function unpackInto(
  cwd: string,
  quarantine: Quarantine,
  start: string,
  changes: RemoteChanges,
): Promise<string | null> {
  try {
    await quarantine.git(["read-tree", start]);
    const { form, bytes } = changes;
    const tip = form === "patch" ? null : await tipOfBundle(quarantine, bytes);
    const tree = await (tip
      ? quarantine.git(["rev-parse", "--verify", `${tip}^{tree}`])
      : treeOfPatch(quarantine, bytes));
    await checkGrowth(quarantine, start, tree);
    await checkAdditions(cwd, quarantine, start, tree);
    // Given both trees, git writes only what differs. It replaces a link in its way, and never
    // follows one.
    await quarantine.git(["read-tree", start]);
    await quarantine.inWorktree(cwd, ["read-tree", "--reset", "-u", start, tree]);
    if (quarantine.repository.sparse) {
      const deleted = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D"];
      recordDeletions(cwd, (await quarantine.git([...deleted, start, tree])).split("\0"));
    }
    if (!tip || tip === start) return null;
    const size = Number(await quarantine.git(["cat-file", "-s", tip]));
    return size > MAX_COMMIT_BYTES ? null : await quarantine.git(["cat-file", "commit", tip]);
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error)) throw error;
    const reason = error.message.replace(/^git \S+ failed: /, "");
    // Git has no exit code for running out of memory, so its message is matched.
    if (/attempting to allocate|out of memory/i.test(reason)) throw tooLarge({ cause: error });
    throw badAnswer(`its ${changes.form} does not apply: ${reason}`, { cause: error });
  }
}

async function treeOfPatch(quarantine: Quarantine, patch: Buffer): Promise<string> {
  await quarantine.unpack(["apply", "--cached", "--whitespace=nowarn"], patch);
  return quarantine.git(["write-tree"]);
}

/** `git fetch` checks a bundle's objects only since git 2.46, so its pack is indexed directly. */
async function tipOfBundle(quarantine: Quarantine, bundle: Buffer): Promise<string> {
  const end = bundle.subarray(0, MAX_HEADER_BYTES).indexOf("\n\n");
  const header = bundle.toString("latin1", 0, Math.max(end, 0));
  if (!/^# v[23] git bundle\n/.test(header)) throw badAnswer("its bundle is not a git bundle.");
  const [tip, ...others] = new Set(header.match(/^[0-9a-f]{40,64}(?= )/gm));
  if (!tip || others.length > 0) throw badAnswer("its bundle must name exactly one commit.");
  await quarantine.unpack(
    ["index-pack", "--stdin", "--fix-thin", "--strict", "--threads=1"],
    bundle.subarray(end + 2),
  );
  return quarantine.git(["rev-parse", "--verify", `${tip}^{commit}`]);
}

/**
 * Throws if `tree` is too much larger than `start`. A small tree can repeat one subtree many times,
 * so the listing stops as soon as the limit is passed.
 */
async function checkGrowth(quarantine: Quarantine, start: string, tree: string): Promise<void> {
  const remaining = { bytes: LIMITS.growthBytes, entries: LIMITS.growthEntries };
  for (const [treeish, sign] of [
    [start, 1],
    [tree, -1],
  ] as const) {
    let unfinished = "";
    for await (const chunk of quarantine.stream(["ls-tree", "-r", "-t", "-l", "-z", treeish])) {
      const entries = (unfinished + chunk.toString("latin1")).split("\0");
      unfinished = entries.pop() ?? "";
      remaining.entries += sign * entries.length;
      remaining.bytes += sign * chunk.length;
      for (const entry of entries)
        remaining.bytes += sign * Number(entry.match(/^\d+ blob \w+ +(\d+)\t/)?.[1] ?? 0);
      if (remaining.bytes < 0 || remaining.entries < 0) throw tooLarge();
    }
  }
}

function tooLarge(options?: ErrorOptions) {
  return badAnswer(
    `unpacked, it adds over ${megabytes(LIMITS.growthBytes)} or ${count(LIMITS.growthEntries, "path")}.`,
    options,
  );
}

/**
 * Throws if the answer writes to an untracked path that already exists, such as node_modules. Those
 * files outlive the attempt, and no guard inspects them.
 */
async function checkAdditions(
  cwd: string,
  quarantine: Quarantine,
  start: string,
  tree: string,
): Promise<void> {
  const listing = await quarantine.git([
    "diff-tree",
    "-r",
    "-t",
    "-z",
    "--no-renames",
    "--diff-filter=AD",
    start,
    tree,
  ]);
  const changes = [...listing.matchAll(/:\d+ (\d+) \w+ \w+ ([AD])\0([^\0]+)\0/g)];
  // Compare in lower case, because the file system may ignore case.
  const deleted = new Set(
    changes.flatMap(([, , status, file = ""]) => (status === "D" ? file.toLowerCase() : [])),
  );
  const newPaths = new Set<string>();
  for (const [, mode, status, file = ""] of changes) {
    if (status === "D") continue;
    const free = newPaths.has(path.dirname(file)) || deleted.has(file.toLowerCase());
    const found = free ? undefined : existingEntry(cwd, file);
    if (!found) newPaths.add(file);
    else if (mode !== TREE_MODE || !found.isDirectory() || (await isIgnored(cwd, quarantine, file)))
      throw badAnswer(`it writes to ${file}, which is in the worktree and not in the repository.`);
  }
}

function existingEntry(cwd: string, file: string) {
  try {
    return lstatSync(path.join(cwd, file), { throwIfNoEntry: false });
  } catch (cause) {
    throw badAnswer(`this file system cannot hold the path ${file}.`, { cause });
  }
}

async function isIgnored(cwd: string, quarantine: Quarantine, folder: string): Promise<boolean> {
  return Boolean(
    await quarantine.inWorktree(cwd, ["check-ignore", "--no-index", "--", `./${folder}`], [1]),
  );
}
