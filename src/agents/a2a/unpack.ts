// A peer's patch or bundle becomes a tree in quarantine. The worktree is touched only once that tree has been checked.
import { lstatSync } from "node:fs";
import path from "node:path";
import { diskFull } from "../../errors.ts";
import { GitError } from "../../git/git.ts";
import { count } from "../../text/clip.ts";
import { badAnswer } from "./failures.ts";
import type { Changes } from "./format.ts";
import { LIMITS, megabytes } from "./limits.ts";
import type { Quarantine } from "./quarantine.ts";

const TREE_MODE = "040000";
const MAX_HEADER_BYTES = 2 ** 16;

/** Makes `cwd`, which holds the files of `start`, hold the agent's. */
export async function unpackInto(
  cwd: string,
  quarantine: Quarantine,
  start: string,
  changes: Changes,
): Promise<void> {
  try {
    await quarantine.git(["read-tree", start]);
    const tree = await (changes.form === "patch" ? treeOfPatch : treeOfBundle)(
      quarantine,
      changes.bytes,
    );
    await checkGrowth(quarantine, start, tree);
    await checkAdditions(cwd, quarantine, start, tree);
    // Given both trees, git writes only what differs. It replaces a link in its way, and never follows one.
    await quarantine.git(["read-tree", start]);
    await quarantine.inWorktree(cwd, ["read-tree", "--reset", "-u", start, tree]);
  } catch (error) {
    if (!(error instanceof GitError) || diskFull(error)) throw error;
    const cause = error.message.replace(/^git \S+ failed: /, "");
    if (/attempting to allocate|out of memory/i.test(cause)) throw tooLarge();
    throw badAnswer(`its ${changes.form} does not apply: ${cause}`);
  }
}

async function treeOfPatch(quarantine: Quarantine, patch: Buffer): Promise<string> {
  await quarantine.unpack(["apply", "--cached", "--whitespace=nowarn"], patch);
  return quarantine.git(["write-tree"]);
}

/** `git fetch` checks a bundle's objects only since git 2.46, so its pack is indexed directly. */
async function treeOfBundle(quarantine: Quarantine, bundle: Buffer): Promise<string> {
  const end = bundle.subarray(0, MAX_HEADER_BYTES).indexOf("\n\n");
  const header = bundle.toString("latin1", 0, Math.max(end, 0));
  if (!/^# v[23] git bundle\n/.test(header)) throw badAnswer("its bundle is not a git bundle.");
  const [tip, ...others] = new Set(header.match(/^[0-9a-f]{40,64}(?= )/gm));
  if (!tip || others.length > 0) throw badAnswer("its bundle must name exactly one commit.");
  await quarantine.unpack(
    ["index-pack", "--stdin", "--fix-thin", "--strict", "--threads=1"],
    bundle.subarray(end + 2),
  );
  return quarantine.git(["rev-parse", "--verify", `${tip}^{commit}^{tree}`]);
}

/** A tree can name one subtree many times over, so it is listed only as far as the limit. */
async function checkGrowth(quarantine: Quarantine, start: string, tree: string): Promise<void> {
  const room = { bytes: LIMITS.growthBytes, entries: LIMITS.growthEntries };
  for (const [treeish, sign] of [
    [start, 1],
    [tree, -1],
  ] as const) {
    let unfinished = "";
    for await (const chunk of quarantine.stream(["ls-tree", "-r", "-t", "-l", "-z", treeish])) {
      const entries = (unfinished + chunk.toString("latin1")).split("\0");
      unfinished = entries.pop() ?? "";
      room.entries += sign * entries.length;
      room.bytes += sign * chunk.length;
      for (const entry of entries)
        room.bytes += sign * Number(entry.match(/^\d+ blob \w+ +(\d+)\t/)?.[1] ?? 0);
      if (room.bytes < 0 || room.entries < 0) throw tooLarge();
    }
  }
}

function tooLarge() {
  return badAnswer(
    `unpacked, it adds over ${megabytes(LIMITS.growthBytes)} or ${count(LIMITS.growthEntries, "path")}.`,
  );
}

/** What set-up put in the worktree outlives the attempt and passes no guard, so an answer may not write there. */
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
  // A file system may take two spellings for one name.
  const deleted = new Set(
    changes.flatMap(([, , status, file = ""]) => (status === "D" ? file.toLowerCase() : [])),
  );
  const vacant = new Set<string>();
  for (const [, mode, status, file = ""] of changes) {
    if (status === "D") continue;
    const free = vacant.has(path.dirname(file)) || deleted.has(file.toLowerCase());
    const found = free ? undefined : occupantOf(cwd, file);
    if (!found) vacant.add(file);
    else if (mode !== TREE_MODE || !found.isDirectory() || (await isIgnored(cwd, quarantine, file)))
      throw badAnswer(`it writes to ${file}, which is in the worktree and not in the repository.`);
  }
}

function occupantOf(cwd: string, file: string) {
  try {
    return lstatSync(path.join(cwd, file), { throwIfNoEntry: false });
  } catch {
    throw badAnswer(`this file system cannot hold the path ${file}.`);
  }
}

async function isIgnored(cwd: string, quarantine: Quarantine, folder: string): Promise<boolean> {
  return Boolean(
    await quarantine.inWorktree(cwd, ["check-ignore", "--no-index", "--", `./${folder}`], [1]),
  );
}
